"""The methods of each suite. Each returns a task's figures."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import average_precision_score, euclidean_distances

from experiments.domains import peers
from experiments.domains.bridges import PAIRED_SUITES, BridgedDraw
from experiments.domains.suites import Task
from experiments.tasks import Draw
from skpuot import (
    AmbiguousMatchWarning,
    PartialGWPU,
    PartialWPU,
    Review,
    TableEncoder,
    make_pu_pipeline,
)

N_REVIEWS = (5, 10, 20)
N_BASELINE_DRAWS = 10


def _judge(model: PartialGWPU, draw: Draw, X: np.ndarray) -> dict[str, float]:
    """The F1, which is also the precision, and the flagged rows' mean probability."""
    is_flagged = model.transduction_[-len(draw.y_true) :] == 1
    return {
        "f1": draw.y_true[is_flagged].mean(),
        "probability": model.predict_proba(X[is_flagged])[:, 1].mean(),
    }


def stacked(task: Task, draw: Draw, selection: str = "auto") -> dict[str, float]:
    """`PartialGWPU` on P above U."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AmbiguousMatchWarning)
        model = PartialGWPU(draw.prior, selection=selection).fit(draw.X, draw.y)
    return _judge(model, draw, draw.unlabeled) | {"warned": _has_doubt(caught)}


def partial_w(task: Task, draw: Draw, guide: str | None) -> dict[str, float]:
    """`PartialWPU` on P above U."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = PartialWPU(draw.prior, guide=guide).fit_predict(draw.X, draw.y)
    return {"f1": peers.f1_of_best(found[draw.y == 0], draw.y_true)}


def logistic(task: Task, draw: Draw) -> dict[str, float]:
    """Logistic regression of P against U."""
    scores = peers.logistic(draw.X, draw.y, draw.unlabeled)
    return {"f1": peers.f1_of_best(scores, draw.y_true)}


def adapted(task: Task, draw: Draw, adapter: str, full: bool) -> dict[str, float]:
    """One of skada's adapters; if `full`, it also gets the source's other classes."""
    scores = peers.adapted(draw, adapter, task.negatives() if full else None)
    return {"f1": peers.f1_of_best(scores, draw.y_true)}


def reviewed(task: Task, draw: Draw) -> dict[str, float]:
    """`Review` with one answer at a time, and in batches of five."""
    draw = _as_distances(draw)
    review = _start_review(draw)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AmbiguousMatchWarning)
        model = review.model_
    starts = model.starts_
    precisions = starts["selection"] @ draw.y_true / draw.y_true.sum()
    figures = _judge(model, draw, draw.unlabeled) | {
        "warned": _has_doubt(caught),
        "by_criterion": precisions[starts["criterion"].argmin()],
        "hindsight": precisions.max(),
    }
    batched = _search(deepcopy(review), draw, 5)
    figures |= {f"batch_{name}": batched[name] for name in batched if "f1" in name}
    return figures | _search(review, draw, 1)


def reviewed_without_p(task: Task, draw: Draw) -> dict[str, float]:
    """The same search in batches of five, with noise in the place of P."""
    noise = np.random.default_rng(0).normal(size=(len(draw.positives), 20))
    draw = _as_distances(replace(draw, positives=noise))
    review = _start_review(draw)
    with warnings.catch_warnings(action="ignore", category=AmbiguousMatchWarning):
        figures = _judge(review.model_, draw, draw.unlabeled)
    return figures | _search(review, draw, 5)


def _as_distances(draw: Draw) -> Draw:
    """The same task, in which each of the many refits saves most of its time."""
    P, U = (euclidean_distances(rows) for rows in (draw.positives, draw.unlabeled))
    return replace(draw, positives=P, unlabeled=U)


def _start_review(draw: Draw) -> Review:
    model = PartialGWPU(draw.prior, positives=draw.positives, metric="precomputed")
    return Review(model, draw.unlabeled)


def _search(review: Review, draw: Draw, batch: int) -> dict[str, float]:
    figures = {}
    for n_reviews in range(batch, max(N_REVIEWS) + 1, batch):
        review.record({row: draw.y_true[row] for row in review.suggest(batch)})
        if n_reviews in N_REVIEWS:
            judged = _judge(review.model_, draw, draw.unlabeled)
            figures |= {f"{name}_{n_reviews}": value for name, value in judged.items()}
    return figures


def _has_doubt(caught: list[warnings.WarningMessage]) -> bool:
    return any(warning.category is AmbiguousMatchWarning for warning in caught)


def spread(task: Task, draw: Draw, by_clusters: bool) -> dict[str, float]:
    """Reviews of random rows, or of cluster centres, spread over U's graph."""
    U, figures = draw.unlabeled, {}
    kernel, rng = peers.spreading_kernel(U), np.random.default_rng(0)
    if by_clusters:
        U = PCA(50, random_state=0).fit_transform(U)
    for n in N_REVIEWS:
        picks = (
            peers.cluster_centres(U, n, seed)
            if by_clusters
            else rng.choice(len(U), n, replace=False)
            for seed in range(N_BASELINE_DRAWS)
        )
        scores = (peers.spread_labels(kernel, rows, draw) for rows in picks)
        figures[f"f1_{n}"] = np.mean([peers.f1_of_best(s, draw.y_true) for s in scores])
    return figures


def bridged(task: Task, draw: BridgedDraw, noise: bool = False) -> dict[str, float]:
    """`PartialGWPU` with whatever bridge the draw has, and P or noise."""
    model = PartialGWPU(
        draw.prior,
        positives=draw.noise if noise else draw.positives,
        source=draw.source,
        shared=draw.shared,
        encoder=TableEncoder() if draw.shared else None,
    )
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.fit(draw.unlabeled, pairs=draw.pairs)
    scores = model.decision_function(draw.unlabeled)
    return _judge(model, draw, draw.unlabeled) | {
        "ap": average_precision_score(draw.y_true, scores),
        "warned": _has_doubt(caught),
    }


def paired_peer(task: Task, draw: BridgedDraw, peer: Callable) -> dict[str, float]:
    """A plain method that gets the same source and pairs."""
    return {"f1": peers.f1_of_best(peer(draw), draw.y_true)}


def on_shared_columns(task: Task, draw: BridgedDraw) -> dict[str, float]:
    """The guided `PartialWPU` on the shared columns alone."""
    X = pd.concat([draw.positives, draw.unlabeled], ignore_index=True)[draw.shared]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        scores = make_pu_pipeline(draw.prior).fit(X, draw.y).decision_function(X)
    return {"ap": average_precision_score(draw.y_true, scores[draw.y == 0])}


def stacked_tables(task: Task, draw: BridgedDraw) -> dict[str, float]:
    """`PartialGWPU` on one raw frame of P above U."""
    X = pd.concat([draw.positives, draw.unlabeled], ignore_index=True)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = PartialGWPU(draw.prior, encoder=TableEncoder()).fit(X, draw.y)
    return _judge(model, draw, draw.unlabeled) | {"warned": _has_doubt(caught)}


def reviewed_tables(task: Task, draw: BridgedDraw) -> dict[str, float]:
    """`Review` on two raw frames with no bridge, in batches of five."""
    draw = replace(draw, unlabeled=draw.unlabeled.reset_index(drop=True))
    options = {"positives": draw.positives, "encoder": TableEncoder(), "rescale": True}
    review = Review(PartialGWPU(draw.prior, **options), draw.unlabeled)
    with warnings.catch_warnings(record=True, action="always") as caught:
        figures = _judge(review.model_, draw, draw.unlabeled)
        return figures | {"warned": _has_doubt(caught)} | _search(review, draw, 5)


_PAIRED = {
    "bridge": bridged,
    "ridge_map": partial(paired_peer, peer=peers.ridge_map),
    "cca": partial(paired_peer, peer=peers.cca),
}
_NOISE = {"bridge_noise": partial(bridged, noise=True)}
METHODS: dict[str, dict[str, Callable[..., dict[str, float]]]] = {
    "same": {
        "gw": stacked,
        "gw_criterion": partial(stacked, selection="criterion"),
        "w": partial(partial_w, guide=None),
        "w_guided": partial(partial_w, guide="auto"),
        "logistic": logistic,
        "coral": partial(adapted, adapter="coral", full=False),
        "subspace": partial(adapted, adapter="subspace", full=False),
        "coral_full": partial(adapted, adapter="coral", full=True),
        "subspace_full": partial(adapted, adapter="subspace", full=True),
    },
    "different": {
        "review": reviewed,
        "review_noise": reviewed_without_p,
        "random": partial(spread, by_clusters=False),
        "clusters": partial(spread, by_clusters=True),
    },
    **dict.fromkeys(PAIRED_SUITES, _PAIRED),
    "30 pairs": _PAIRED | _NOISE,
    "no pairs": {"bridge": bridged},
    "shared": {"bridge": bridged, "guided": on_shared_columns},
    "shared, noise": _NOISE,
    "segments": {"gw_tables": stacked_tables},
    "other columns": {"review_tables": reviewed_tables},
}
