"""The methods of each suite. Each returns a task's figures."""

from collections.abc import Callable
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
    PartialGWPU,
    PartialWPU,
    Review,
    TableEncoder,
    make_pu_pipeline,
)

N_REVIEWS, BATCH = (5, 10, 20), 5
N_BASELINE_DRAWS = 10


def _judge(model: PartialGWPU, draw: Draw, X: np.ndarray) -> dict[str, float]:
    """The F1, which is also the precision, and the flagged rows' mean probability."""
    is_flagged = model.transduction_[-len(draw.y_true) :] == 1
    return {
        "f1": draw.y_true[is_flagged].mean(),
        "probability": model.predict_proba(X[is_flagged])[:, 1].mean(),
    }


def stacked(task: Task, draw: Draw) -> dict[str, float]:
    """`PartialGWPU` on P above U."""
    model = PartialGWPU(draw.prior).fit(draw.X, draw.y)
    return _judge(model, draw, draw.unlabeled)


def partial_w(task: Task, draw: Draw, guide: str | None) -> dict[str, float]:
    """`PartialWPU` on P above U."""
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
    """`Review` with no bridge, on distances, which make its refits fast."""
    P, U = (euclidean_distances(rows) for rows in (draw.positives, draw.unlabeled))
    model = PartialGWPU(draw.prior, positives=P, metric="precomputed")
    return _search(Review(model, U), replace(draw, unlabeled=U))


def _search(review: Review, draw: Draw) -> dict[str, float]:
    figures = _judge(review.model_, draw, draw.unlabeled)
    for n_reviews in range(BATCH, max(N_REVIEWS) + 1, BATCH):
        review.record({row: draw.y_true[row] for row in review.suggest(BATCH)})
        if n_reviews in N_REVIEWS:
            judged = _judge(review.model_, draw, draw.unlabeled)
            figures |= {f"{name}_{n_reviews}": value for name, value in judged.items()}
    return figures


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


def bridged_model(draw: BridgedDraw) -> PartialGWPU:
    """`PartialGWPU` with whatever bridge the draw has."""
    return PartialGWPU(
        draw.prior,
        positives=draw.positives,
        source=draw.source,
        shared=draw.shared,
        encoder=TableEncoder() if draw.shared else None,
    )


def bridged(task: Task, draw: BridgedDraw) -> dict[str, float]:
    """One fit of that model."""
    model = bridged_model(draw).fit(draw.unlabeled, pairs=draw.pairs)
    scores = model.decision_function(draw.unlabeled)
    return _judge(model, draw, draw.unlabeled) | {
        "ap": average_precision_score(draw.y_true, scores),
    }


def paired_peer(task: Task, draw: BridgedDraw, peer: Callable) -> dict[str, float]:
    """A plain method that gets the same source and pairs."""
    return {"f1": peers.f1_of_best(peer(draw), draw.y_true)}


def on_shared_columns(task: Task, draw: BridgedDraw) -> dict[str, float]:
    """The guided `PartialWPU` on the shared columns alone."""
    X = pd.concat([draw.positives, draw.unlabeled], ignore_index=True)[draw.shared]
    scores = make_pu_pipeline(draw.prior).fit(X, draw.y).decision_function(X)
    return {"ap": average_precision_score(draw.y_true, scores[draw.y == 0])}


def stacked_tables(task: Task, draw: BridgedDraw) -> dict[str, float]:
    """`PartialGWPU` on one raw frame of P above U."""
    X = pd.concat([draw.positives, draw.unlabeled], ignore_index=True)
    model = PartialGWPU(draw.prior, encoder=TableEncoder()).fit(X, draw.y)
    return _judge(model, draw, draw.unlabeled)


def reviewed_tables(task: Task, draw: BridgedDraw) -> dict[str, float]:
    """`Review` on two raw frames with no bridge."""
    draw = replace(draw, unlabeled=draw.unlabeled.reset_index(drop=True))
    options = {"positives": draw.positives, "encoder": TableEncoder(), "rescale": True}
    review = Review(PartialGWPU(draw.prior, **options), draw.unlabeled)
    return _search(review, draw)


def estimated(task: Task, draw: Draw, is_bridged: bool) -> dict[str, float]:
    """The estimated prior over the true one, unless `fit` asks for the prior."""
    if is_bridged:
        model, given = bridged_model(draw), {"X": draw.unlabeled, "pairs": draw.pairs}
    elif isinstance(draw.positives, pd.DataFrame):
        model = PartialGWPU(encoder=TableEncoder())
        given = {"X": pd.concat([draw.positives, draw.unlabeled]), "y": draw.y}
    else:
        model, given = PartialGWPU(), {"X": draw.X, "y": draw.y}
    try:  # The starts have no part in the estimate.
        model.set_params(prior="auto", n_init=1).fit(**given)
    except ValueError as error:
        if "prior cannot be estimated" not in str(error):
            raise
        return {"ratio": np.nan}
    return {"ratio": model.prior_ / draw.prior}


_STACKED_PRIOR = {"prior": partial(estimated, is_bridged=False)}
_BRIDGED_PRIOR = {"prior": partial(estimated, is_bridged=True)}
_PAIRED = {
    "bridge": bridged,
    "ridge_map": partial(paired_peer, peer=peers.ridge_map),
    "cca": partial(paired_peer, peer=peers.cca),
}
METHODS: dict[str, dict[str, Callable[..., dict[str, float]]]] = {
    "same": {
        "gw": stacked,
        "w": partial(partial_w, guide=None),
        "w_guided": partial(partial_w, guide="auto"),
        "logistic": logistic,
        "coral": partial(adapted, adapter="coral", full=False),
        "subspace": partial(adapted, adapter="subspace", full=False),
        "coral_full": partial(adapted, adapter="coral", full=True),
        "subspace_full": partial(adapted, adapter="subspace", full=True),
        **_STACKED_PRIOR,
    },
    "different": {
        "review_images": reviewed,
        "random": partial(spread, by_clusters=False),
        "clusters": partial(spread, by_clusters=True),
    },
    **dict.fromkeys(PAIRED_SUITES, _PAIRED),
    "30 pairs": _PAIRED | _BRIDGED_PRIOR,
    "30 pairs, unequal shares": _PAIRED | _BRIDGED_PRIOR,
    "no pairs": {"bridge": bridged},
    "shared": {"bridge": bridged, "guided": on_shared_columns} | _BRIDGED_PRIOR,
    "segments": {"gw_tables": stacked_tables} | _STACKED_PRIOR,
    "other columns": {"review_tables": reviewed_tables},
}
