"""Take each part of PartialGWPU out in turn, on the tuned tasks across domains.

It patches private names, since no parameter switches a part off.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import product
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from experiments.common import Case, Options, Part, Results, Table
from experiments.domains import bridges, methods, peers, suites
from experiments.paper import cross_space, one_class
from experiments.tasks import OFFICE_CALTECH, UCI_AND_MNIST
from skpuot import PartialGWPU, TableEncoder

GW = "skpuot.pu._gw."
SEARCH, TRAITS = "_search._multistart.", "_search._traits."
SHAPE, PLACE = "_evidence._shape.", "_evidence._place."
BRIDGE = "_evidence._bridge."
WHOLE = "Nothing"


def _own(name: str) -> Any:
    return resolve_name(GW + name)


def _without_term(term: tuple[str, bool]) -> dict:
    return {TRAITS + "_TERMS": [t for t in _own(TRAITS + "_TERMS") if t != term]}


def _without_start(kind: str) -> dict:
    return {
        SHAPE + "START_KINDS": [k for k in _own(SHAPE + "START_KINDS") if k != kind]
    }


CRITERION = {
    "Criterion: kernel spectrum": _without_term(("modes", False)),
    "Criterion: distances": _without_term(("distances", False)),
    "Criterion: eccentricities": _without_term(("eccentricity", False)),
    "Criterion: spacings": _without_term(("spacing", False)),
    "Criterion: principal axes": _without_term(("axes", True)),
    "Criterion: distances in their unit": _without_term(("distances", True)),
    "Criterion: the trimmed P": {SEARCH + "_TRIM_PENALTY": np.inf},
    "Criterion: cut": {SEARCH + "_CONDUCTANCE_WEIGHT": 0},
    "Criterion: energy": {SEARCH + "_ENERGY_WEIGHT": 0},
    "Criterion: the limit on energy": {SEARCH + "_MAX_ENERGY": np.inf},
}
STARTS = {
    **{f"Start: `{k}`": _without_start(k) for k in _own(SHAPE + "START_KINDS")},
    "GW: the starts' four steps": {SEARCH + "_STEPS_PER_START": 0},
    "GW: their limit (8 steps)": {SEARCH + "_STEPS_PER_START": 8},
}
WEIGHTS = {
    "Weights: the case of a copy": {SHAPE + "_COPY_MISFIT": -np.inf},
    "Weights: the case of no copy": {SHAPE + "_COPY_MISFIT": np.inf},
    "Weights: the cut, with no copy": {SHAPE + "_IF_NO_COPY": np.array([2, 0])},
    "Weights: the criterion, with no copy": {SHAPE + "_IF_NO_COPY": np.array([0, 4.2])},
    "Weights: counting like starts once": {
        SHAPE + "_overlaps": lambda s: np.eye(len(s))
    },
    "Weights: smoothing each start": {SHAPE + "_SMOOTHING_STEPS": 0},
}
NEARNESS = {
    "Place: all of it": {"_evidence._findings.place_component": lambda search: None},
    "Place: the transport's vote": {PLACE + "_VOTERS": _own(PLACE + "_VOTERS")[1:]},
    "Place: the classifier's vote": {PLACE + "_VOTERS": _own(PLACE + "_VOTERS")[:1]},
    "Place: smoothing the votes": {PLACE + "_SMOOTHING_STEPS": 0},
}
SHARED = {
    "The pool's own columns": {BRIDGE + "_OWN_POWER": 0},
    "Their power of 3": {BRIDGE + "_OWN_POWER": 1},
}
PAIRED = {
    "The source's own prior": {BRIDGE + "replace": lambda settings, prior: settings},
    "The ridge maps": {BRIDGE + "align_pairs": lambda X, Y: X.T @ Y},
    "The transport's limits on mass": {BRIDGE + "_MASS": 0.001},
    "Leaving mass unmatched": {BRIDGE + "_MASS": 1},
    "Smoothing the result": {BRIDGE + "_WALK_STEPS": 0},
}
TRIM = "Criterion: the trimmed P"
BY_SHAPE = CRITERION | STARTS | WEIGHTS
# Each suite's heading and parts. Suites with one heading are pooled.
OF_SHAPE = {
    "rotated": ("Rotated", BY_SHAPE),
    "different": ("Images", BY_SHAPE),
    "other columns": ("Tables", BY_SHAPE),
    "paper": ("Paper", CRITERION | STARTS),
}
OTHERS = {
    "wrong labels": ("Wrong labels", {TRIM: CRITERION[TRIM]}),
    "same": ("Same columns", NEARNESS),
    "shared": ("Shared columns", SHARED),
    "10 pairs": ("Pairs", PAIRED),
    "30 pairs, unequal shares": ("Pairs", PAIRED),
}
SUITES = OF_SHAPE | OTHERS


def _remembering(name: str, key: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, which is called only once for each key."""
    function, results = _own(name), {}

    def call(*args: Any, **kwargs: Any) -> Any:
        if (found := key(*args, **kwargs)) not in results:
            results[found] = function(*args, **kwargs)
        return results[found]

    return call


def _fingerprint(plan: Any) -> bytes:
    return (plan @ np.arange(plan.shape[1])).tobytes()


# The slow functions, and what tells their calls apart within one task.
SLOW: dict[str, Callable[..., Any]] = {
    BRIDGE + "rank": lambda settings, *given: (settings.prior, given[-1]),
    SEARCH + "ShapeReference": lambda distances, *_, **__: len(distances),
    SEARCH + "describe_rows": lambda _, rows, n_rows: rows.tobytes(),
    SEARCH + "barycenter_atom": lambda *given: given[-1],
    SEARCH + "NeighborGraph.smooth": lambda _, rows, n_rounds=0: (
        rows.tobytes(),
        n_rounds,
    ),
    SEARCH + "NeighborGraph": lambda *_: None,
    SEARCH + "MultiStart.starts": lambda _, kinds, n_init: tuple(kinds),
    SEARCH + "MultiStart._first_plan": lambda *given: (
        given[-1].name,
        given[-1].selection.tobytes(),
    ),
    SEARCH + "descend": lambda _, plan, max_iter, tol: (_fingerprint(plan), max_iter),
    "_mixture.diffuse": lambda *_: None,
}


def _shortcuts() -> dict:
    """Patches that change no ranking, and spare work that the variants repeat."""
    patches = {name: _remembering(name, key) for name, key in SLOW.items()}
    return patches | {BRIDGE + "_test_pairs": lambda *_: 0.5}


def _pose(suite: str, task: Any) -> tuple[PartialGWPU, dict, np.ndarray]:
    """A model, the arguments of its `fit`, and the pool's hidden labels."""
    if suite == "rotated":
        # No rotation changes a distance, so none is made.
        name, positive, prior, rescale = task
        P, U, y_true = one_class.draw(name, positive, prior, int(rescale))
        return PartialGWPU(prior, positives=P, rescale=rescale), {"X": U}, y_true
    if suite == "wrong labels":
        P, U, y_true = one_class.draw(*task, 0.3, 0)
        _, others, is_positive = one_class.draw(*task, 0.3, 1)
        P = np.vstack([P[:200], others[is_positive == 0][: len(P[:200]) // 5]])
        return PartialGWPU(0.3, positives=P, alpha=0.06), {"X": U}, y_true
    draw = task[0].draw(task[1]) if suite == "paper" else task.draw()
    is_table = isinstance(draw.unlabeled, pd.DataFrame)
    model = PartialGWPU(draw.prior, encoder=TableEncoder() if is_table else None)
    model.set_params(selection="criterion" if suite == "paper" else "auto")
    given = {"X": draw.unlabeled}
    if suite in ("same", "segments") or (suite == "paper" and task[0].shares_features):
        X = pd.concat([draw.positives, draw.unlabeled]) if is_table else draw.X
        given = {"X": X, "y": draw.y}
    elif suite in ("different", "other columns", "paper"):
        model.set_params(positives=draw.positives, rescale=is_table)
    else:
        model, given["pairs"] = methods.bridged_model(draw), draw.pairs
    return model, given, draw.y_true


def measure(suite: str, task: Any) -> Iterator[dict]:
    """The figure of the searched rows, without each part."""
    model, given, y_true = _pose(suite, task)
    sources, shortcuts = model._read(**{"y": None} | given), _shortcuts()
    truth = y_true[sources.unlabeled.sample]
    for part, values in ({WHOLE: {}} | SUITES[suite][1]).items():
        with ExitStack() as patches:
            for name, value in (shortcuts | values).items():
                patches.enter_context(patch(GW + name, value))
            findings = _own("gather_findings")(sources)
        scores = findings.mixture.means @ findings.mixture.weights
        if model.selection == "criterion":
            scores = min(findings.starts, key=lambda start: start.criterion).selection
        if suite == "shared":
            yield {"part": part, "score": average_precision_score(truth, scores)}
        else:
            yield {"part": part, "score": peers.f1_of_best(scores, truth)}


def cases(options: Options) -> Iterator[Case]:
    named = [
        (task.suite, f"{task.group}, {task.name}", task)
        for task in (*suites.TASKS, *bridges.list_tasks(options.data))
        if task.split == "tuned" and task.suite in SUITES
    ]
    # Of the two largest suites, every third task and each table's first draw will do.
    named = [x for i, x in enumerate(named) if x[0] != "same" or i % 3 == 0]
    named = [x for x in named if x[0] != "shared" or x[1].endswith("draw 0")]
    for name, classes in cross_space.SPLITS["tuned"].items():
        for i, (positive, prior) in enumerate(product(classes, (0.1, 0.3))):
            task = name, positive, prior, i % 4 in (1, 2)
            named.append(("rotated", f"{name} {positive} at {prior}", task))
        named += [("wrong labels", f"{name} {c}", (name, c)) for c in classes]
    for tasks, n_draws in (UCI_AND_MNIST, 2), (OFFICE_CALTECH, 3):
        for task, seed in product(tasks, range(n_draws)):
            named.append(("paper", f"{task.name}, draw {seed}", (task, seed)))
    if options.quick:
        named = [case for case in named if case[1].startswith("digits 1")]
    for suite, name, task in named:
        yield Case({"suite": suite, "task": name}, (suite, task))


def tables(results: Results) -> dict[str, Table]:
    runs = results["gw_ablation"]
    scores = runs.pivot(index=["suite", "task"], columns="part", values="score")
    headings = [SUITES[suite][0] for suite, _ in scores.index]
    changes = scores.sub(scores[WHOLE], axis=0).groupby(headings).mean()

    def cell(heading: str, part: str) -> str:
        change = changes.loc[heading].get(part, np.nan)
        return f"{change:+z.2f}".replace("+0.00", "0") if abs(change) > 0 else ""

    shown = [name for name, _ in OF_SHAPE.values() if name in changes.index]
    of_shape = [[part, *(cell(name, part) for name in shown)] for part in BY_SHAPE]
    others = [
        [part, name, cell(name, part)]
        for name, parts in dict(OTHERS.values()).items()
        for part in parts
        if name in changes.index
    ]
    return {
        "Ablation of shape": [["Without", *shown], *of_shape],
        "Ablation of the rest": [["Without", "Tasks", "Change"], *others],
    }


PAGE = "docs/results/domains.md"
PARTS = {"gw_ablation": Part(measure, cases)}
