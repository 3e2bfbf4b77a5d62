"""Check the parameters of `PartialGWPU`, and tell which kind of fit they ask for."""

from typing import Any

import numpy as np

from skpuot._utils import check_choice, check_flag, check_integer, check_real
from skpuot.pu._gw._search import START_KINDS


def check_parameters(model: Any) -> None:
    """Refuse bad values, and settings that would leave another one unused."""
    check_real(model.prior, "prior", low=0, high=1, closed="right")
    for name, high in ("alpha", 1), ("fuse", 1), ("tol", np.inf):
        check_real(getattr(model, name), name, low=0, high=high)
    for name, low in ("n_init", 1), ("max_iter", 1), ("max_samples", 2):
        check_integer(getattr(model, name), name, low=low)
    for name in "group_constraints", "rescale":
        check_flag(getattr(model, name), name)
    check_choice(model.selection, "selection", ("auto", "criterion", "loss"))
    if isinstance(model.init, str):
        check_choice(model.init, "init", ("auto", *START_KINDS))
    if model.positives is not None and model.pos_label not in (None, 1):
        raise ValueError(
            f"With positives, pos_label can only be 1; got {model.pos_label!r}."
        )
    if model.encoder is not None:
        _check_encoder(model)
    if has_bridge(model):
        _check_bridge(model)


def _check_encoder(model: Any) -> None:
    if not hasattr(model.encoder, "transform"):
        raise TypeError(
            f"encoder must be a transformer like TableEncoder(); got {model.encoder!r}."
        )
    if model.metric == "precomputed":
        raise ValueError("encoder needs columns, so metric cannot be 'precomputed'.")
    if model.positives is not None and compares_rows(model):
        raise ValueError(
            "fuse and init='partial_w' compare rows of X with rows of positives, but "
            "encoder scales each side alone. Name the common columns in shared."
        )


def _check_bridge(model: Any) -> None:
    if model.positives is None:
        raise ValueError(
            "source and shared link positives to X, but positives is None. Pass the "
            "known positives there, and the pool alone as X."
        )
    if model.metric == "precomputed":
        raise ValueError("With source or shared, metric cannot be 'precomputed'.")
    if model.selection != "auto" or not init_is(model, "auto"):
        raise ValueError("With source or shared, init and selection must be 'auto'.")


def has_bridge(model: Any) -> bool:
    """Tell whether anything but shape links `positives` to X."""
    has_shared = model.shared is not None and np.size(model.shared) > 0
    return has_shared or model.source is not None


def compares_rows(model: Any) -> bool:
    """Tell whether rows of `positives` are compared with those of X as they are."""
    return not has_bridge(model) and (model.fuse > 0 or init_is(model, "partial_w"))


def init_is(model: Any, kind: str) -> bool:
    """Tell whether `init`, which may be a plan, names this kind of start."""
    return isinstance(model.init, str) and model.init == kind
