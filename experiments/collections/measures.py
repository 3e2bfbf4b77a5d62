"""One draw of one method. The two ablations patch private names."""

from contextlib import AbstractContextManager, nullcontext, suppress
from unittest.mock import patch

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from experiments import field
from experiments.collections import peers
from experiments.collections.suite import UNLABELED, Draw, Task, draw_table
from experiments.common import Record, timed_in_turns, with_peak_memory
from skpuot import MultiPartialWPU, PartialWPU, Review, TableEncoder, make_pu_pipeline
from skpuot.datasets import make_pu_blobs

DEFAULT, DIFFUSION, NO_GRAPH = "skpuot", "Diffusion alone", "No graph"
SPREADING, FOREST, LOGISTIC = "Label spreading", "Forest", "Logistic"
N_ROUNDS = 3


def variant(method: str) -> AbstractContextManager:
    if method == NO_GRAPH:
        return patch("skpuot.pu._geometry._geometry.link_pool", lambda *_: None)
    return nullcontext()


def diffusion_alone(draw: Draw) -> np.ndarray:
    """Each kind's scores before any transport. These pools fit in the graph whole."""
    stop = patch.object(MultiPartialWPU, "_settle_priors", side_effect=InterruptedError)
    with stop as next_step, suppress(InterruptedError):
        MultiPartialWPU().fit(draw.X, draw.y)
    guide = next_step.call_args.args[1]
    geometry, sample = guide.geometry, guide.common.training.sample
    scores = np.zeros((len(draw.priors), len(sample.rows)))
    for of_kind, diffusion in zip(scores, geometry.diffusions, strict=True):
        of_kind[geometry.pool.nodes] = diffusion.mix(geometry.weight)[1]
    return np.column_stack([*map(sample.spread, scores)])


SCORERS = {SPREADING: peers.label_spreading, DIFFUSION: diffusion_alone}


def one_kind(task: Task, n_examples: int, method: str, seed: int) -> Record:
    draw = task.draw(n_examples, seed, several=False)
    pool, [prior] = draw.in_pool, draw.priors.values()
    truth, of_new = draw.y_true[pool] != UNLABELED, draw.y_new != UNLABELED
    if method in SCORERS:
        scores = SCORERS[method](draw)[pool, 0]
        return {"precision": average_precision_score(truth, scores)}
    with variant(method):
        model = PartialWPU().fit(draw.X, ~pool)
    (low, high), new = model.prior_interval_, model.decision_function(draw.X_new)
    return {
        "precision": average_precision_score(truth, model.held_out_proba_[pool]),
        "new": average_precision_score(of_new, new) if of_new.any() else None,
        "f1": f1_score(truth, model.transduction_[pool]),
        "off": abs(np.log(model.prior_ / prior)),
        "holds": float(low <= prior <= high),
    }


def first_rounds(task: Task, n_examples: int, method: str, seed: int) -> Record:
    """The share of the hidden positives found by reading as many rows as there are."""
    draw = task.draw(n_examples, seed, several=False)
    truth = draw.y_true != UNLABELED
    n_hidden, n_found = int(truth[draw.in_pool].sum()), 0
    with variant(method):
        review = Review(PartialWPU(), draw.X, ~draw.in_pool)
        for size in np.diff(np.linspace(0, n_hidden, N_ROUNDS + 1).round()):
            rows = review.suggest(int(size))
            review.record(dict(zip(rows, truth[rows], strict=True)))
            n_found += truth[rows].sum()
    return {"recall": n_found / n_hidden}


def several_kinds(task: Task, n_examples: int, method: str, seed: int) -> Record:
    draw = task.draw(n_examples, seed, several=True)
    if method in SCORERS:
        return {"given": _best_rows_f1(draw, SCORERS[method](draw))}
    return _by_transport(draw, draw.X)


def absent_kind(task: Task, n_examples: int, method: str, seed: int) -> Record:
    """The estimated share of a kind whose rows were all taken out of the pool."""
    draw = task.draw(n_examples, seed, several=True)
    kind = min(draw.priors)
    is_kept = ~draw.in_pool | (draw.y_true != kind)
    model = MultiPartialWPU().fit(draw.X[is_kept], draw.y[is_kept])
    return {"share": model.priors_[kind]}


def rare_kinds(name: str, n_examples: int, method: str, seed: int) -> Record:
    draw = draw_table(name, n_examples, seed)
    if method == DEFAULT:
        return _by_transport(draw, TableEncoder().fit_transform(draw.X, draw.y))
    chances = (peers.forest if method == FOREST else peers.logistic)(draw)
    likeliest = np.array([UNLABELED, *draw.priors])[chances.argmax(axis=1)]
    given = _best_rows_f1(draw, chances[:, 1:])
    return {"given": given, "estimated": _mean_f1(draw, likeliest)}


def _by_transport(draw: Draw, X: np.ndarray) -> Record:
    shares = {kind: max(share, 1e-9) for kind, share in draw.priors.items()}
    given, auto = (MultiPartialWPU(x).fit(X, draw.y) for x in (shares, "auto"))
    priors = [*shares.values()]
    low, high = np.transpose([*auto.prior_intervals_.values()])
    return {
        "given": _mean_f1(draw, given.transduction_),
        "estimated": _mean_f1(draw, auto.transduction_),
        "holds": np.mean((low <= priors) & (priors <= high)),
    }


def _mean_f1(draw: Draw, labels: np.ndarray) -> float:
    truth, found = draw.y_true[draw.in_pool], labels[draw.in_pool]
    return f1_score(truth, found, labels=list(draw.priors), average="macro")


def _best_rows_f1(draw: Draw, scores: np.ndarray) -> float:
    """The mean F1 if each kind takes as many of its best rows as the pool holds."""
    truth, hits = draw.y_true[draw.in_pool], []
    for kind, column in zip(draw.priors, scores[draw.in_pool].T, strict=True):
        best = np.argsort(-column, kind="stable")[: max(np.sum(truth == kind), 1)]
        hits.append(np.mean(truth[best] == kind))
    return float(np.mean(hits))


def other_suites(task: field.Task, seed: int) -> Record:
    """The default pipeline on a field task, with the graph and without."""
    draw, figures = task.draw(seed), {}
    for method, suffix in (DEFAULT, ""), (NO_GRAPH, "_without"):
        with variant(method):
            model = make_pu_pipeline(random_state=seed).fit(draw.X, draw.y)
        if task.suite == "species":
            scores = model.decision_function(draw.X_test)
            figures[f"score{suffix}"] = roc_auc_score(draw.y_test, scores)
        else:
            low, high = model["pu"].prior_interval_
            scores = model["pu"].held_out_proba_
            figures[f"score{suffix}"] = draw.average_precision(scores)
            figures[f"off{suffix}"] = abs(np.log(model["pu"].prior_ / draw.prior))
            figures[f"holds{suffix}"] = float(low <= draw.prior <= high)
    return figures


def _clusters(n_rows: int, n_kinds: int) -> tuple[np.ndarray, np.ndarray]:
    """Ten clusters that touch, in 64 columns, with 20 examples of each kind."""
    X, labels = make_blobs(n_rows, 64, centers=10, cluster_std=9, random_state=0)
    y = np.full(n_rows, UNLABELED)
    for kind in range(n_kinds):
        y[np.flatnonzero(labels == kind)[:20]] = kind
    return X, y


def _fit_five(n_rows: int) -> Record:
    MultiPartialWPU().fit(*_clusters(n_rows, 5))
    return {}


def _fit_one(method: str, X: np.ndarray, y: np.ndarray) -> None:
    with variant(method):
        PartialWPU().fit(X, y)


def speed(n_rows: int) -> Record:
    """CPU seconds. Rare positives in a narrow table give the graph its largest part."""
    (X, one), (_, five) = _clusters(n_rows, 1), _clusters(n_rows, 5)
    rare = make_pu_blobs(100, n_rows, prior=0.01, random_state=0)[:2]
    fits = {
        "clusters": lambda: _fit_one(DEFAULT, X, one + 1),
        "clusters_without": lambda: _fit_one(NO_GRAPH, X, one + 1),
        "rare": lambda: _fit_one(DEFAULT, *rare),
        "rare_without": lambda: _fit_one(NO_GRAPH, *rare),
        "one_kind": lambda: MultiPartialWPU().fit(X, one),
        "five_kinds": lambda: MultiPartialWPU().fit(X, five),
    }
    turns = timed_in_turns(*fits.values(), repeats=3)
    seconds = {name: turn[1] for name, turn in zip(fits, turns, strict=True)}
    return seconds | with_peak_memory(_fit_five, n_rows)
