"""The first round: learners tell P from U, and their held-out scores are blended.

Each row gets two scores. The *held-out* one averages all models that did not see the
row, and ranks best. But a positive is unseen by fewer models than a row of U. So the
*fair* one uses only the models of the row's own fold, and treats P and U alike.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from sklearn import config_context
from sklearn.utils import Bunch
from tqdm.auto import tqdm

from skpuot._utils import FloatArray, Workers
from skpuot.pu._inference import share_below
from skpuot.pu._learning._bags import Bags
from skpuot.pu._learning._blend import apply_scale, fit_scale, fit_weights
from skpuot.pu._learning._kernel import KernelLearner, nearness
from skpuot.pu._learning._learners import fit_members, member_scores
from skpuot.pu._learning._rows import MAX_RANKED_COLUMNS, Folds, Sample, Views

# With fewer positives, boosting adds nothing to the trees.
_MIN_BOOSTED = 50
# Usual weights where X has more columns than the trees get; otherwise all are one.
_USUAL_IF_WIDE = {"centroid": 10.0, "kernel": 2.0}
# A learner with less weight is not worth its time on new rows.
_MIN_WEIGHT = 0.015
_NEARNESS_WEIGHT, _MAX_NEAR = 0.7, 100

# For each learner: its member, and each row's sum and number of unseen scores.
_FoldResult = dict[str, tuple[Bunch, FloatArray, FloatArray]]


@dataclass(frozen=True)
class Stack:
    """The learners for new rows, the sample's two scores, and the kernel's alone.

    The kernel's merit falls from one to zero as it clearly trails the blend.
    """

    learners: list[Bunch]
    held_out: FloatArray
    fair: FloatArray
    by_kernel: FloatArray
    kernel_merit: float


def fit_stack(
    sample: Sample,
    views: Views,
    folds: Folds,
    kernel: KernelLearner,
    *,
    seed: int,
    n_jobs: int | None,
    verbose: int,
) -> Stack:
    """Fit every learner in every fold, and blend them."""
    learners = _cross_fit(sample, views, folds, seed, n_jobs, verbose)
    learners.append(_fit_kernel(sample, kernel))
    stack = _blend(learners, sample, folds, views.given.shape[1] > MAX_RANKED_COLUMNS)
    return _mark_down_strangers(stack, sample, views, folds)


def _blend(learners: list[Bunch], sample: Sample, folds: Folds, is_wide: bool) -> Stack:
    """Put the learners on one scale and weigh them."""
    pool = sample.pool
    for learner in learners:
        learner.scale = fit_scale(learner.held_out, pool)
    held_out = np.column_stack([apply_scale(x.held_out, x.scale) for x in learners])
    fair = np.column_stack(
        [apply_scale(x.fair, fit_scale(x.fair, pool)) for x in learners]
    )
    usual = np.array([_USUAL_IF_WIDE.get(x.name, 1.0) ** is_wide for x in learners])
    usual /= usual.sum()

    # The weights have seen the positives too, so they are cross-fitted as well.
    taught = np.where(folds.of_row >= 0, sample.positive, 0)
    weights = fit_weights(fair, taught, pool, usual)
    fair_blend = fair @ weights
    for fold in range(folds.n_folds):
        is_out = folds.of_row == fold
        without = fit_weights(fair, taught * ~is_out, pool, usual)
        fair_blend[is_out] = fair[is_out] @ without

    weights[weights < _MIN_WEIGHT] = 0
    weights /= weights.sum()
    kept = [
        Bunch(name=x.name, members=x.members, scale=x.scale, weight=weight, top=np.inf)
        for x, weight in zip(learners, weights, strict=True)
        if weight
    ]
    by_kernel = learners[-1].fair
    merit = np.interp(_lag(by_kernel, fair_blend, sample), (2, 5), (1, 0))
    return Stack(kept, held_out @ weights, fair_blend, by_kernel, float(merit))


def _lag(scores: FloatArray, rival: FloatArray, sample: Sample) -> float:
    """Return by how many standard errors the scores rank P lower than a rival's do."""
    rows = np.flatnonzero(sample.positive)
    own, other = (
        share_below(x[rows], x, sample.pool) for x in (scores.round(6), rival.round(6))
    )
    lag, weights = other - own, sample.positive[rows]
    spread = weights @ (lag - np.average(lag, weights=weights)) ** 2
    return float(weights @ lag / np.sqrt(spread + 1e-3))


def _mark_down_strangers(
    stack: Stack, sample: Sample, views: Views, folds: Folds
) -> Stack:
    """Lower the rows that are further from the positives than half of U is.

    The other learners set P against U, and so learn any bias in where P was sought.
    This one sees P alone. The likelihood cannot tell its worth, so its weight is fixed,
    unless distances say little about P, as among many idle columns.
    """
    rows = np.flatnonzero(sample.positive)[:_MAX_NEAR]
    positives = views.scaled[rows].astype(np.float64)
    scores = nearness(
        views.scaled, positives, folds.groups[:, None] == folds.groups[rows]
    )
    scale = fit_scale(scores, sample.pool)
    ranks = apply_scale(scores, scale)
    merit = ranks @ sample.positive / max(float(stack.fair @ sample.positive), 1e-9)
    weight = float(np.interp(merit, (0.3, 0.6), (0, _NEARNESS_WEIGHT)))
    if not weight or len(rows) < 2:
        return stack
    member = Bunch(learner="nearness", positives=positives)
    learner = Bunch(
        name="nearness", members=[member], scale=scale, weight=weight, top=0
    )
    penalty = weight * ranks.clip(max=0)
    return replace(
        stack,
        learners=[*stack.learners, learner],
        held_out=stack.held_out + penalty,
        fair=stack.fair + penalty,
    )


def stack_scores(learners: list[Bunch], views: Views) -> FloatArray:
    """Score new rows by the blend."""
    total = np.zeros(len(views))
    for learner in learners:
        scores = [s for member in learner.members for s in member_scores(member, views)]
        ranks = apply_scale(np.mean(scores, axis=0), learner.scale)
        total += learner.weight * ranks.clip(max=learner.top)
    return total


def _cross_fit(
    sample: Sample,
    views: Views,
    folds: Folds,
    seed: int,
    n_jobs: int | None,
    verbose: int,
) -> list[Bunch]:
    """Return each learner's name, its members and its two scores."""
    workers = Workers(_fit_fold, n_jobs, sample=sample, views=views, folds=folds)
    seeds = np.random.RandomState(seed).randint(2**31 - 1, size=folds.n_folds)
    results = workers.map(enumerate(seeds))
    by_learner = defaultdict(list)
    for result in tqdm(results, "Learning", len(seeds), disable=not verbose):
        for name, parts in result.items():
            by_learner[name].append(parts)

    learners, own_fold = [], (folds.of_row, np.arange(len(views)))
    for name, parts in by_learner.items():
        members, sums, counts = zip(*parts, strict=True)
        held_out = sum(sums) / sum(counts)
        fair = np.array(sums)[own_fold] / np.array(counts)[own_fold]
        learners.append(
            Bunch(name=name, members=list(members), held_out=held_out, fair=fair)
        )
    return learners


def _fit_fold(
    fold: int, seed: int, *, sample: Sample, views: Views, folds: Folds
) -> _FoldResult:
    bags = Bags(sample, folds.of_row != fold, seed)
    boost = bool(np.count_nonzero(sample.positive) >= _MIN_BOOSTED)
    result: _FoldResult = {}
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for member, learned in fit_members(views, bags, boost=boost):
            # A row that no model could leave out still gets a score.
            trust = np.array([folds.is_unseen(rows) + 1e-12 for rows in learned])
            sums = np.einsum("ij,ij->j", trust, member_scores(member, views))
            result[member.learner] = member, sums, trust.sum(axis=0)
    return result


def _fit_kernel(sample: Sample, kernel: KernelLearner) -> Bunch:
    # P and U weigh the same, so few positives get a strongly smoothed model.
    sides = sample.positive[kernel.rows], sample.negative[kernel.rows]
    total = min(side.sum() for side in sides)
    as_p, as_u = (side * (total / side.sum()) for side in sides)
    slopes, scores = kernel.fit(
        kernel.ridge(as_p + as_u), (as_p - as_u) / (as_p + as_u)
    )
    member = Bunch(learner="kernel", landmarks=kernel.landmarks, slopes=slopes)
    return Bunch(name="kernel", members=[member], held_out=scores, fair=scores)
