"""The checked parameters of `PartialGWPU`, and the mode that they ask for."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from skpuot._utils import Seed, check_choice, check_flag, check_integer, check_real
from skpuot.pu._gw._search import START_KINDS


class Mode(Enum):
    """What P and U have in common."""

    STACKED = "all columns"
    APART = "at most their shape"
    BRIDGED = "some columns, or the rest of P's source"


@dataclass(frozen=True)
class GWSettings:
    """The parameters, as they apply in their `mode`. A `prior` of None is estimated."""

    mode: Mode
    prior: float | None
    positives: Any
    source: Any
    shared: Any
    encoder: BaseEstimator | None
    alpha: float
    group_constraints: bool
    metric: Any
    metric_params: dict[str, Any] | None
    init: Any
    n_init: int
    selection: str
    fuse: float
    rescale: bool
    max_samples: int
    max_iter: int
    tol: float
    pos_label: object
    n_jobs: int | None
    random_state: Seed
    verbose: int

    @classmethod
    def read(cls, params: dict[str, Any]) -> Self:
        """Refuse bad values, and settings that would leave another one unused."""
        for name, high in ("alpha", 1), ("tol", np.inf):
            check_real(params[name], name, low=0, high=high)
        for name, low in ("n_init", 1), ("max_iter", 1), ("max_samples", 2):
            check_integer(params[name], name, low=low)
        for name in "group_constraints", "rescale":
            check_flag(params[name], name)
        check_choice(params["selection"], "selection", ("auto", "criterion", "loss"))
        if isinstance(params["init"], str):
            check_choice(params["init"], "init", ("auto", *START_KINDS))
        prior = _read_share(params["prior"], "prior", closed="right")
        fuse = _read_share(params["fuse"], "fuse", closed="both")
        mode = Mode.APART
        settled: dict[str, Any] = params | {"prior": prior, "fuse": fuse or 0.0}
        has_shared = params["shared"] is not None and np.size(params["shared"]) > 0
        if has_shared or params["source"] is not None:
            mode = Mode.BRIDGED
            # The two sides' own columns have unrelated units.
            settled |= {"fuse": 0.5 if fuse is None else fuse, "rescale": True}
        elif params["positives"] is None or fuse or _is(params["init"], "partial_w"):
            mode = Mode.STACKED
        return cls(mode, **settled)

    def __post_init__(self) -> None:
        if self.positives is not None and self.pos_label not in (None, 1):
            raise ValueError(
                f"With positives, pos_label can only be 1; got {self.pos_label!r}."
            )
        if self.encoder is not None:
            self._check_encoder(self.encoder)
        if self.mode is Mode.BRIDGED:
            self._check_bridge()

    @property
    def is_free(self) -> bool:
        """Whether rows may be chosen by anything but the starts that were asked for."""
        return self.selection == "auto" and _is(self.init, "auto")

    def _check_encoder(self, encoder: BaseEstimator) -> None:
        if not hasattr(encoder, "transform"):
            raise TypeError(
                f"encoder must be a transformer like TableEncoder(); got {encoder!r}."
            )
        if self.metric == "precomputed":
            raise ValueError(
                "encoder needs columns, so metric cannot be 'precomputed'."
            )
        if self.positives is not None and self.mode is Mode.STACKED:
            raise ValueError(
                "fuse and init='partial_w' compare rows of X with rows of positives, "
                "but encoder scales each side alone. Name the common columns in shared."
            )

    def _check_bridge(self) -> None:
        if self.positives is None:
            raise ValueError(
                "source and shared link positives to X, but positives is None. Pass "
                "the known positives there, and the pool alone as X."
            )
        if self.metric == "precomputed":
            raise ValueError("With source or shared, metric cannot be 'precomputed'.")
        if not self.is_free:
            raise ValueError(
                "With source or shared, init and selection must be 'auto'."
            )


def _is(value: object, word: str) -> bool:
    return isinstance(value, str) and value == word


def _read_share(value: Any, name: str, closed: Any) -> float | None:
    if _is(value, "auto"):
        return None
    return check_real(value, f'{name}, unless "auto",', low=0, high=1, closed=closed)
