"""Ranks and the prior from a guided `PartialWPU`, for rows that have P's columns."""

from typing import NamedTuple, NoReturn

import numpy as np

from skpuot._utils import FloatArray, Matrix, stack_rows
from skpuot.pu._gw._input import GWSettings, TwoSources
from skpuot.pu._partial_w import PartialWPU

# The ends of an estimate's 90% interval differ by at most this factor.
_VAGUE = 6


class Ranked(NamedTuple):
    """A model, the rows' held-out chances, and the precision of those that it flags."""

    model: PartialWPU
    chances: FloatArray
    precision: float

    @property
    def pins_prior(self) -> bool:
        """Whether the prior is given, or estimated well enough to count by."""
        low, high = self.model.prior_interval_
        return bool(high <= _VAGUE * low)


def rank(
    settings: GWSettings,
    positives: Matrix,
    rows: Matrix,
    weights: FloatArray,
    seed: int,
) -> Ranked:
    """Rank rows by how like the positives they are. `weights` are those of both."""
    model = PartialWPU(
        settings.prior or "auto",
        guide="auto",
        alpha=settings.alpha,
        n_jobs=settings.n_jobs,
        random_state=seed,
        verbose=settings.verbose,
    )
    is_pool = np.arange(len(weights)) >= positives.shape[0]
    model.fit(stack_rows([positives, rows]), 1 - is_pool, weights)
    chances = model.held_out_proba_[is_pool]
    flagged = (model.transduction_ * weights)[is_pool] + 1e-12
    return Ranked(model, chances, float(np.average(chances, weights=flagged)))


def estimate_stacked_prior(sources: TwoSources) -> float:
    """Return the prior that holds if P is a random sample of the pool's positives."""
    U, P, settings = sources.unlabeled, sources.positives, sources.settings
    if settings.metric in ("precomputed", "nan_euclidean"):
        ask_for_prior(f"no ranking can be learned with metric={settings.metric!r}")
    tables = P.space.X[P.rows], U.space.X[U.rows]
    ranked = rank(settings, *tables, np.append(P.counts, U.counts), sources.seed)
    if not ranked.pins_prior:
        ask_for_prior("the columns do not set the positives apart well enough")
    return ranked.model.prior_


def ask_for_prior(cause: str) -> NoReturn:
    """Refuse to guess."""
    raise ValueError(
        f"The prior cannot be estimated, because {cause}. Pass the share of positives "
        "in the pool, as in PartialGWPU(prior=0.05). The share among some rows that "
        "were drawn at random and checked will do."
    )
