"""Take each learner and each correction out in turn, on the tuned tasks.

It patches private names, since no parameter switches a part off.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pkgutil import resolve_name
from unittest.mock import patch

from sklearn.metrics import brier_score_loss, roc_auc_score

from experiments.common import Case, Options, Part, Results, Table, filled, table_of
from experiments.field import Draw, Task, factor_off, find_tasks
from experiments.paper.comparison import problems
from skpuot import PartialWPU, StackedRanker, TableEncoder

STACK, INFERENCE = "skpuot.ranking._stack", "skpuot.pu._inference"
WHOLE = "Nothing"


def _without(learner: str) -> dict:
    weigh = resolve_name(f"{STACK}:_weigh")

    def weigh_others(learners: dict, training: object) -> tuple:
        others = {name: x for name, x in learners.items() if name != learner}
        weights, own_fold = weigh(others, training)
        return weights | {learner: 0}, own_fold

    return {f"{STACK}._weigh": weigh_others}


LEARNERS = resolve_name("skpuot.ranking._learners:BUILT_IN")
RANKING = {
    WHOLE: {},
    **{f"The {name} learner": _without(name) for name in LEARNERS},
    "The one-class penalty": {f"{STACK}._ONE_CLASS_WEIGHT": 0},
    "Learned weights": {f"{STACK}.fit_weights": lambda *given: given[-1].copy()},
    "The ridge's lead on wide data": {f"{STACK}._USUAL_IF_WIDE": {}},
}
COUNTING = {
    WHOLE: {},
    "The second round": {"skpuot.ranking._second_round._MAX_SHARE": 0},
    "The kernel's merit": {f"{STACK}._lag": lambda *_: 0},
    "The kernel in counting": {
        f"{STACK}.Stack.scores_for_counting": lambda stack: stack.own_fold.round(6)
    },
    "Tempering": {f"{INFERENCE}._roc._TEMPERING": 1},
    "Fewer look-alikes in clean classes": {f"{INFERENCE}._roc._CLEAN": 1e-9},
    "Doubt that the scores are noise": {f"{INFERENCE}._calibration._NOISE_ODDS": 1},
    "The mean of roots": {f"{INFERENCE}._calibration._ROOT": 1},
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
    X, in_pool = encoder.fit_transform(draw.X), draw.y == 0
    slow = "draw_training_set", "KernelLearner", "cross_fit", "_fit_kernel"
    with _patched({f"{STACK}.{name}": _once(f"{STACK}:{name}") for name in slow}):
        for part, values in RANKING.items():
            with _patched(values):
                ranker = StackedRanker().fit(X, draw.y)
            if suite == "species":
                scores = ranker.decision_function(encoder.transform(draw.X_test))
                score = roc_auc_score(draw.y_test, scores)
            else:
                score = draw.average_precision(ranker.held_out_scores_)
            yield {"stage": "ranking", "part": part, "score": score}
        for part, values in COUNTING.items() if suite in ("tables", "paper") else ():
            with _patched(values):
                model = PartialWPU(guide="auto").fit(X, draw.y)
            chances, truth = model.held_out_proba_, draw.y_true[in_pool]
            low, high = model.prior_interval_
            yield {
                "stage": "counting",
                "part": part,
                "score": draw.average_precision(chances),
                "ratio": model.prior_ / draw.prior,
                "holds": float(low <= draw.prior <= high),
                "brier": brier_score_loss(truth, chances[in_pool]) / truth.var(),
            }


def tables(results: Results) -> dict[str, Table]:
    runs = results["ablation"]
    ranking = runs.query("stage == 'ranking'")
    scores = ranking.pivot_table("score", ["suite", "task"], "part", sort=False)
    changes = scores.sub(scores.pop(WHOLE), axis=0)
    by_suite = changes.groupby("suite", sort=False)
    # A part that no task of a suite uses was not measured there.
    means = by_suite.mean().where(by_suite.any()).T
    means["Worst task"] = changes.min()
    means = means.rename(columns=str.capitalize).reset_index(names="Without")
    found = {"ranking": table_of(means, "+.3f")}
    for suite, fits in runs.query("stage == 'counting'").groupby("suite"):
        briers = fits.pivot(index="task", columns="part", values="brier")
        plays = [x for x in briers if x == WHOLE or not briers[x].equals(briers[WHOLE])]
        parts = fits[fits["part"].isin(plays)].groupby("part", sort=False)
        means = parts.mean(numeric_only=True).assign(off=parts["ratio"].agg(factor_off))
        found[f"counting, {suite}"] = filled(
            means.reset_index(),
            "Without | Precision | Prior off by | Interval holds | Brier",
            "{part} | {score:.3f} | {off} | {holds:.0%} | {brier:.3f}",
        )
    return found


PAGE = "docs/results/ablation.md"
PARTS = {"ablation": Part(measure, cases)}
