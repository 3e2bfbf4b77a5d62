"""What users store: estimators, results, scorers and displays, and what each gives."""

import dataclasses
import inspect
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import skpuot
from skpuot import decomposition, features, generative, metrics, plot, solvers
from skpuot.datasets import (
    make_pu_blobs,
    make_pu_table,
    make_pu_two_spaces,
)

OUTPUTS = (
    "predict",
    "decision_function",
    "predict_proba",
    "transform",
    "score_samples",
)
SCORERS = ("g", "lee_liu", "recall", "precision", "f1", "accuracy", "roc_auc")


def cases():
    """Yield a name, an estimator, and its training data."""
    seed = {"random_state": 0}
    X, y, _ = make_pu_blobs(12, 40, **seed)
    yield "PartialWPU", skpuot.PartialWPU(0.3, guide=None), X, y
    yield (
        "PartialWPU-sparse",
        skpuot.PartialWPU(0.3, guide=None),
        sparse.csr_array(X),
        y,
    )
    yield "PartialWPU-guided", skpuot.PartialWPU(guide="auto", **seed), X, y
    yield "StackedRanker", skpuot.StackedRanker([("own", LogisticRegression())]), X, y
    kinds = np.where(y == 1, np.arange(len(y)) % 2, -1)
    yield "MultiPartialWPU", skpuot.MultiPartialWPU(), X, kinds
    yield "PartialGWPU", skpuot.PartialGWPU(0.3, n_init=3, **seed), X, y
    P, U, _ = make_pu_two_spaces(12, 40, **seed)
    across = skpuot.PartialGWPU(0.3, positives=P, n_init=3, **seed)
    yield "PartialGWPU-positives", across, U, None
    yield "PartialTransportFeatures", features.PartialTransportFeatures(**seed), X, y
    yield from variants(X, y)
    frame, marks, _ = make_pu_table(20, 80, prior=0.2, **seed)
    frame = frame.set_index("customer_id")
    yield "TableEncoder", skpuot.TableEncoder(), frame, None
    yield "make_pu_pipeline", skpuot.make_pu_pipeline(0.2, **seed), frame, marks
    yield from linked_and_larger(frame, marks)

    histograms, grid = np.random.default_rng(0).random((12, 9)), (3, 3)
    for model in [
        features.WassersteinFeatures(grid, n_references=3, **seed),
        features.LinearOTEmbedding(grid, n_points=4, **seed),
        decomposition.WassersteinPCA(grid, **seed),
        decomposition.WassersteinDictionaryLearning(grid, **seed),
        generative.MinimumKantorovich(grid, **seed),
        generative.WassersteinRBM(3, max_iter=5, **seed),
    ]:
        yield type(model).__name__, model, histograms, None
    for name, model in {
        "classes": features.WassersteinFeatures(grid, references="classes", **seed),
        "entropic": features.WassersteinFeatures(grid, reg=1, debias=True, **seed),
        "tangent": decomposition.WassersteinPCA(grid, method="tangent", **seed),
    }.items():
        yield f"{type(model).__name__}-{name}", model, histograms, np.arange(12) % 2

    vectors = {"cat": [0.0, 1.0], "dog": [0.2, 1.0], "car": [3.0, 0], "bus": [3.0, 0.5]}
    texts = ["cat dog", "dog dog car", "bus car", "cat bus bus"]
    for model in [
        features.WordMoversFeatures(vectors, n_references=2, **seed),
        features.WordMoversNeighbors(vectors, n_neighbors=2),
    ]:
        yield type(model).__name__, model, texts, None


def variants(X, y):
    """The settings that change what a fitted PU estimator stores."""
    w = partial(skpuot.PartialWPU, 0.3, guide=None, random_state=0)
    gw = partial(skpuot.PartialGWPU, 0.3, n_init=3, random_state=0)
    margins = partial(features.PartialTransportFeatures, cv=2, random_state=0)
    yield "PartialWPU-own-guide", w(guide=LogisticRegression()), X, y
    yield "PartialWPU-guided-sparse", w(guide="auto"), sparse.csr_array(X), y
    yield "PartialWPU-slack", w(alpha=0.1, group_constraints=False), X, y
    yield "PartialWPU-population", w(population="all"), X, y
    yield "PartialWPU-pos-label", w(pos_label=0), X, 1 - y
    yield "PartialGWPU-fused", gw(fuse=0.5, rescale=True), X, y
    yield "PartialGWPU-landmarks", gw(max_samples=20), X, y
    for make in w, gw:
        name = make.func.__name__
        for metric in "cosine", "seuclidean", "mahalanobis":
            yield f"{name}-{metric}", make(metric=metric), X, y
        yield f"{name}-precomputed", make(metric="precomputed"), cdist(X, X), y
    yield "PartialTransportFeatures-sparse", margins(), sparse.csr_array(X), y
    yield "PartialTransportFeatures-cityblock", margins(metric="cityblock"), X, y


def linked_and_larger(frame, marks):
    """Bridges, and the learners that only many positives or many words bring in."""
    gw = partial(skpuot.PartialGWPU, 0.2, n_init=3, random_state=0)
    known, pool = frame.loc[marks == 1, ["calls", "plan", "joined"]], frame[marks == 0]
    shared = gw(
        positives=known, shared=["calls", "plan"], encoder=skpuot.TableEncoder()
    )
    yield "PartialGWPU-shared", shared, pool.drop(columns="joined"), None
    X, y, _ = make_pu_blobs(60, 120, prior=0.2, random_state=0)
    yield "PartialGWPU-source", gw(positives=X[y == 1], source=-X), X[y == 0], None
    yield "PartialWPU-boosted", skpuot.PartialWPU(0.2, guide="auto"), X, y
    words = np.random.default_rng(0).integers(600, size=(len(marks), 40))
    texts = [" ".join(f"word{n}" for n in row) for row in words]
    papers = frame[[]].assign(title=[text[:30] for text in texts], abstract=texts)
    yield "make_pu_pipeline-text", skpuot.make_pu_pipeline(0.2), papers, marks


def queries(X):
    """The training rows, and new ones where they are easily made."""
    return np.vstack([X, X**2 / (1 + X**2)]) if isinstance(X, np.ndarray) else X


def outputs(model, X):
    results = {
        name: getattr(model, name)(X) for name in OUTPUTS if hasattr(model, name)
    }
    if hasattr(model, "inverse_transform"):
        results["inverse_transform"] = model.inverse_transform(results["transform"])
    return {k: v.toarray() if sparse.issparse(v) else v for k, v in results.items()}


def table():
    """Overlapping classes, with labels that sort the wrong way round."""
    X, y, _ = make_pu_blobs(12, 40, separation=2, random_state=0)
    return X, np.where(y == 1, "positive", "unlabeled")


def objects():
    """Yield a name and a stored object that is not a bare estimator."""
    X, y = table()
    rng, grid = np.random.default_rng(0), (3, 3)
    rows, cost = rng.dirichlet(np.ones(9), 3), cdist(X[:9], X[:9])
    a, b, _ = rows
    path = skpuot.prior_path(skpuot.PartialWPU(guide=None), X, y, [0.2, 0.5])
    estimate = skpuot.estimate_prior(X, y)
    plan = skpuot.PartialWPU(0.3, guide=None).fit(X, y).plan_
    bounds = {"recalls": [0.2, 0.6, 1.0], "bounds": b[:3] + 0.1}
    for item in [
        path,
        estimate,
        skpuot.quantify(skpuot.PartialWPU(0.3).fit(X, y), X),
        solvers.partial_wasserstein(a, b, cost, mass=0.5),
        solvers.partial_gromov_wasserstein(a, b, cost, cost, mass=0.5),
        solvers.sinkhorn(a, b, cost, reg=0.5),
        solvers.sinkhorn_divergence(a, b, cost, reg=0.5),
        solvers.barycenter(rows, support=grid, reg=0.5),
        solvers.free_support_barycenter([X[:5], X[5:9]], random_state=0),
        solvers.jko_step(a, support=grid, step=0.5),
        # Without their figures, which only the same matplotlib could open.
        plot.BarycenterDisplay(mean=a, barycenter=b, support=grid),
        plot.BatchDisplay(tops=[0.5], observed=a[:2], positives=b[:2], negatives=a[:2]),
        plot.ComponentsDisplay(rows[None], support=grid),
        plot.PriorPathDisplay(priors=path.priors, costs=path.costs, estimate=estimate),
        plot.PriorEvidenceDisplay(
            **bounds, low=b[:3], high=1 + b[:3], estimate=estimate
        ),
        plot.ReliabilityDisplay(predicted=a, observed=b, low=b / 2, high=b + 0.1),
        plot.TransportPlanDisplay(
            plan=plan, unlabeled=X[y != "positive"], positives=X[y == "positive"]
        ),
    ]:
        yield type(item).__name__, item
    points = solvers.partial_wasserstein_points(X[:9], X[9:18], a, b, mass=0.5)
    yield "TransportResult-points", points
    yield "SinkhornResult-batch", solvers.sinkhorn(a, rows, cost, reg=0.5, mass=0.5)
    for name in SCORERS:
        yield f"scorer-{name}", metrics.make_pu_scorer(name, prior=0.3)
    yield "scorer-pos-label", metrics.make_pu_scorer(pos_label="unlabeled")
    search = GridSearchCV(
        skpuot.PartialWPU(guide=None),
        {"prior": [0.2, 0.4]},
        scoring=metrics.make_pu_scorer(),
    )
    yield "GridSearchCV", search.fit(X, y)
    for name, review in reviews():
        yield name, review
    labels, total = review.labels_.to_numpy(), review.estimate()
    yield "CountEstimate", total
    yield "ReviewReport", review.report()
    yield "ReviewDisplay", plot.ReviewDisplay(labels=labels, estimate=total)


def reviews():
    """Yield searches that are under way: some answers, a fit, and an open draw."""
    frame, marks, truth = make_pu_table(20, 80, prior=0.2, random_state=0)
    frame = frame.set_index("customer_id")
    table = skpuot.Review(skpuot.make_pu_pipeline(0.2), frame, marks)
    P, U, hidden = make_pu_two_spaces(12, 40, random_state=0)
    across = skpuot.Review(skpuot.PartialGWPU(0.3, positives=P, n_init=3), U)
    shared = skpuot.Review(
        skpuot.PartialWPU(0.3, guide=None), U[:30], np.arange(30) < 6, error_rate=0.05
    )
    shared.add(U[30:])
    shared.record({shared.suggest(3, reviewer="Ana")[0]: "maybe"}, reviewer="Ana")
    for name, review, answers in [
        ("Review-shared", shared, hidden),
        ("Review-two-spaces", across, hidden),
        ("Review", table, dict(zip(frame.index, truth, strict=True))),
    ]:
        review.record({row: answers[row] for row in review.suggest(8)})
        drawn = review.suggest(12, aim="count")
        review.record({row: answers[row] for row in drawn[:6]})
        review.shortlist(5)
        yield name, review


def resume(review):
    """Read a search, and go on with it. A new fit or count may differ by release."""
    labels, top, total = review.labels_, review.shortlist(5), review.estimate()
    seen = {
        "rows": labels.index.to_numpy(),
        "labels": labels.to_numpy(),
        "top": top.index.to_numpy(),
        "probability": top["probability"].to_numpy(),
        "open draw": review.suggest(6, aim="count").to_numpy(),
        "found": total.found,
        "is_ordered": total.found <= total.low <= total.count <= total.high,
        "can_stop": review.can_stop(),
    }
    review.record(dict.fromkeys(top.index, True))
    return seen | {"n_left": len(review.shortlist(reasons=1))}


def observe(item):
    """Return, by name, all that a user can read from a stored object."""
    X, y = table()
    if isinstance(item, skpuot.Review):
        return resume(item)
    if isinstance(item, GridSearchCV):
        return outputs(item, X) | {"score": item.score(X, y)}
    if callable(item):
        model = LogisticRegression(class_weight="balanced", tol=1e-10).fit(X, y)
        weights = 1 + np.arange(len(y)) % 3
        return {"score": item(model, X, y), "weighted": item(model, X, y, weights)}
    values = {
        name: value.toarray() if sparse.issparse(value) else value
        for name, value in inspect.getmembers(item)
        if name[0] != "_" and not callable(value)
        if value is not None and not dataclasses.is_dataclass(value)
    }
    if hasattr(item, "plot"):
        values["n_axes"] = len(item.plot().figure_.axes)
        plt.close(item.figure_)
    return values
