"""Take each part of the ranking out in turn, on the tuned tasks.

It patches private names, since no parameter switches a part off.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pkgutil import resolve_name
from unittest.mock import patch

from sklearn.metrics import roc_auc_score

from experiments.common import Case, Options, Part, Results, Table, table_of
from experiments.field import Draw, Task, find_tasks
from experiments.paper.comparison import problems
from skpuot import StackedRanker, TableEncoder

STACK = "skpuot.ranking._stack"
WHOLE = "Nothing"


def _without(learner: str) -> dict:
    weigh = resolve_name(f"{STACK}:_weigh")

    def weigh_others(learners: dict, training: object) -> tuple:
        others = {name: x for name, x in learners.items() if name != learner}
        weights, own_fold = weigh(others, training)
        return weights | {learner: 0}, own_fold

    return {f"{STACK}._weigh": weigh_others}


LEARNERS = resolve_name("skpuot.ranking._learners:BUILT_IN")
CHANGES = {
    WHOLE: {},
    **{f"The {name} learner": _without(name) for name in LEARNERS},
    "The one-class penalty": {f"{STACK}._ONE_CLASS_WEIGHT": 0},
    "Learned weights": {f"{STACK}.fit_weights": lambda *given: given[-1].copy()},
    "More weight for the ridge on text": {f"{STACK}._USUAL_IF_WIDE": {}},
}


@contextmanager
def _patched(values: dict) -> Iterator[None]:
    with ExitStack() as patches:
        for name, value in values.items():
            patches.enter_context(patch(name, value))
        yield


def _once(name: str) -> Callable:
    """The same function, which gives its first result whenever it is called again."""
    function, results = resolve_name(name), []

    def call(*args: object, **kwargs: object) -> object:
        if not results:
            results.append(function(*args, **kwargs))
        return results[0]

    return call


def _paper_draw(name: str, size: str) -> Draw:
    draw = problems.draw(name, size, 0)
    truth = draw.y.copy()
    truth[draw.y == 0] = draw.y_true
    return Draw(draw.X, draw.y, truth)


def cases(options: Options) -> Iterator[Case]:
    for task in find_tasks(options, takes=lambda task: not task.set_aside):
        yield Case({"suite": task.suite, "task": task.name}, (task.suite, task))
    for task in () if options.quick else product(problems.SEVEN, ("many", "few")):
        yield Case({"suite": "paper", "task": " ".join(task)}, ("paper", task))


def measure(suite: str, task: Task | tuple[str, str]) -> Iterator[dict]:
    """The figures without each part. The learners are fitted only once."""
    draw = _paper_draw(*task) if suite == "paper" else task.draw(0)
    encoder = TableEncoder()
    X = encoder.fit_transform(draw.X)
    slow = "draw_training_set", "KernelLearner", "cross_fit", "_fit_kernel"
    with _patched({f"{STACK}.{name}": _once(f"{STACK}:{name}") for name in slow}):
        for part, values in CHANGES.items():
            with _patched(values):
                ranker = StackedRanker().fit(X, draw.y)
            if suite == "species":
                scores = ranker.decision_function(encoder.transform(draw.X_test))
                score = roc_auc_score(draw.y_test, scores)
            else:
                score = draw.average_precision(ranker.held_out_scores_)
            yield {"stage": "ranking", "part": part, "score": score}


def tables(results: Results) -> dict[str, Table]:
    ranking = results["ablation"].query("stage == 'ranking'")
    scores = ranking.pivot_table("score", ["suite", "task"], "part", sort=False)
    changes = scores.sub(scores.pop(WHOLE), axis=0)
    by_suite = changes.groupby("suite", sort=False)
    # A part that no task of a suite uses was not measured there.
    means = by_suite.mean().where(by_suite.any()).T
    means["Worst task"] = changes.min()
    means = means.rename(columns=str.capitalize).reset_index(names="Without")
    return {"ranking": table_of(means, "+.3f")}


PAGE = "docs/results/ablation.md"
PARTS = {"ablation": Part(measure, cases)}
