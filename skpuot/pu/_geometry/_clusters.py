"""Whether the positives are a cluster of the graph, and what that says of their count.

The hottest nodes are cut off at every size. A cut is believed as far as it is cleaner
than those around it, holds the ties of P, and is like P in its centre and its scores.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d
from sklearn.utils.extmath import row_norms

from skpuot._utils import FloatArray, IndexArray, share_below
from skpuot.pu._geometry._diffusion import Diffusion
from skpuot.pu._geometry._pool import PoolGraph
from skpuot.ranking import TrainingSet

# Sizes are tried in these steps of their logarithm. A cut is compared with so many
# steps on each side, which is a factor of two.
_STEP, _WINDOW = 0.04, 17
_MIN_SIZE, _MAX_SHARE = 4, 0.9
# Conductances below this are all as good.
_CLEAN = 0.02
# The odds of a cut rise with this power of its dip in conductance, up to a limit.
_DIP_POWER, _MAX_ODDS = 7.0, 3000.0
# A graph with no clusters has dips too, whose odds reach about this.
_CHANCE_ODDS = 10.0
# They fall with these powers of the share of P's ties that it holds, and of the share
# of positives among the reviewed rows.
_TIES_POWER, _REVIEWS_POWER = 3.5, 2.0
# A class strays from the size of its cut by so many steps.
_BLUR = 2.5
# How fast the odds fall with P's squared offset, if P is among the rows and if beside.
_AMONG, _BESIDE = 2.4, 5.4
# If P lies beside its kind, about so many rows of U still rank with it.
_LOOK_ALIKES = 7.0
# P may also lie beside rows that are no cluster, with these odds.
_NO_CLUSTER = 5.0
# The odds of a cut with no dip, on a graph that held-out positives fully vouch for.
# They fade beyond so few examples, since the held-out scores then count better.
_TRUSTED_ODDS, _FEW = 30.0, 5
# No cut is so clean that the held-out scores count for less than this, with which a 90%
# interval always reaches their own estimate.
_DOUBT = 0.1


class PriorPosterior(NamedTuple):
    """A posterior of the prior; the chance that a cut explains it, and one beside P."""

    priors: FloatArray
    chances: FloatArray
    is_cluster: float = 0.0
    is_beside: float = 0.0

    @property
    def median(self) -> float:
        """The middle of the posterior."""
        return float(self.priors[self.chances.cumsum().searchsorted(0.5)])


def weigh_cuts(
    count: PriorPosterior,
    pool: PoolGraph,
    diffusion: Diffusion,
    training: TrainingSet,
    trust: float,
) -> PriorPosterior:
    """Revise the count that the held-out scores gave.

    If P is a sample of a cluster, the scores must allow its size. If P lies beside the
    cluster, it outranks nearly all of U, and the scores only say that the count is not
    lower than theirs. `trust` is the weight that held-out positives give the graph.
    """
    priors, chances = count.priors, count.chances
    shares, odds = _odds_of_cuts(pool, diffusion, trust)
    confirmed, refuted = training.sample.totals[2:]
    odds *= ((1 + confirmed) / (1 + confirmed + refuted)) ** _REVIEWS_POWER
    among, beside = (np.interp(priors, shares, x, left=0, right=0) for x in odds)
    unfound = (priors - priors[0]) * training.sample.observed_pool.sum()
    collapsed = (chances / (1 + (unfound / _LOOK_ALIKES) ** 4)).cumsum()
    beside *= collapsed * np.gradient(np.log(priors.clip(min=1e-300)))
    revised = chances * (1 + among) + beside
    total = revised.sum()
    mixed = (1 - _DOUBT) * revised / total + _DOUBT * chances
    return PriorPosterior(priors, mixed, 1 - 1 / total, beside.sum() / total)


def _odds_of_cuts(
    pool: PoolGraph, diffusion: Diffusion, trust: float
) -> tuple[FloatArray, FloatArray]:
    """Return some shares of U, and their odds with P among those rows and beside."""
    order = np.lexsort((-diffusion.by_stack, -diffusion.by_graph))
    sizes = np.exp(np.arange(np.log(len(order)), 0, -_STEP))[::-1]
    starts = sizes.round().astype(np.intp) - 1
    conductances = np.log(pool.graph.sweep(order) + _CLEAN)
    least = np.minimum.reduceat(conductances, starts)
    walls = sliding_window_view(np.pad(least, _WINDOW, "edge"), _WINDOW + 1).max(axis=1)
    dips = np.minimum(walls[:-_WINDOW], walls[_WINDOW:]) - least
    clean = 1 / (np.exp(-_DIP_POWER * dips) + 1 / _MAX_ODDS)

    last = (sizes * np.exp(_STEP / 2)).round().astype(np.intp).clip(max=len(order)) - 1
    held = diffusion.seeds[order].cumsum()[last] / diffusion.seeds.sum()
    is_tried = (sizes > _MIN_SIZE) & (sizes < _MAX_SHARE * len(order))
    fit = is_tried * held**_TIES_POWER
    centre = np.average(pool.known_points, axis=0, weights=diffusion.examples)
    offsets = _squared_offsets(pool.points[order], centre)[last]
    vouched = trust * _TRUSTED_ODDS * min(1, _FEW / diffusion.examples.sum()) ** 2
    among = (
        ((clean - _CHANCE_ODDS).clip(min=0) + vouched)
        * fit
        * np.exp(-_AMONG * offsets)
        * _likeness(diffusion, order)[last]
    )
    beside = (clean + _NO_CLUSTER) * fit * np.exp(-_BESIDE * offsets)
    return pool.shares[order].cumsum()[last], gaussian_filter1d([among, beside], _BLUR)


def _likeness(diffusion: Diffusion, order: IndexArray) -> FloatArray:
    """Say how well P passes for a sample of the first node, the first two, and so on.

    If it is one, the stack ranks it above half of them, as in Mann and Whitney's test.
    """
    sizes, examples = np.arange(1, len(order) + 1), diffusion.examples
    below = share_below(diffusion.by_stack[order], diffusion.known_by_stack, examples)
    lead = (0.5 - below.cumsum() / sizes).clip(min=0)
    variance = (1 / examples.sum() + 1 / sizes) / 12
    return np.exp(-(lead**2) / (2 * variance))


def _squared_offsets(points: FloatArray, centre: FloatArray) -> FloatArray:
    """Say how far `centre` is from that of the first point, the first two, and so on.

    The unit is their distance from the pool's centre, or their diameter if less.
    """
    sizes = np.arange(1, len(points) + 1)
    centres = points.cumsum(axis=0) / sizes[:, None]
    apart = row_norms(centres, squared=True)
    radii = row_norms(points, squared=True).cumsum() / sizes - apart
    unit = np.minimum(apart, 4 * radii).clip(min=1e-12)
    return row_norms(centres - centre, squared=True) / unit
