"""Take each learner and each correction out in turn, on the tuned tasks.

Without --data, the stored results are printed. Unlike the other experiments this one
patches private names, since no parameter switches a part off.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from experiments.common import make_parser, markdown, results_path, rewrite_page
from experiments.field import SUITES, Draw, factor_off, list_tasks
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


def _draws(data: Path, quick: bool) -> Iterator[tuple[str, str, Draw]]:
    for suite in SUITES:
        tuned = [task for task in list_tasks(suite, data) if not task.set_aside]
        for task in tuned[: 1 if quick else None]:
            yield suite, task.name, task.draw(0)
    for name in () if quick else problems.SEVEN:
        for size in "many", "few":
            draw = problems.draw(name, size, 0)
            truth = draw.y.copy()
            truth[draw.y == 0] = draw.y_true
            yield "paper", f"{name} {size}", Draw(draw.X, draw.y, truth)


def measure(suite: str, draw: Draw) -> Iterator[dict]:
    """The figures without each part. The learners are fitted only once."""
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


def tables(results: pd.DataFrame) -> dict[str, str]:
    """The docs' tables, by title."""
    ranking = results.query("stage == 'ranking'")
    scores = ranking.pivot_table("score", ["suite", "task"], "part", sort=False)
    changes = scores.sub(scores.pop(WHOLE), axis=0)
    by_suite = changes.groupby("suite", sort=False)
    # A part that no task of a suite uses was not measured there.
    means = by_suite.mean().where(by_suite.any()).T
    means["Worst task"] = changes.min()
    cells = means.map("{:+.3f}".format, na_action="ignore").fillna("")
    rows = cells.reset_index().to_numpy().tolist()
    found = {"ranking": markdown([["Without", *map(str.capitalize, means)], *rows])}
    for suite, fits in results.query("stage == 'counting'").groupby("suite"):
        heading = "Without", "Precision", "Prior off by", "Interval holds", "Brier"
        briers = fits.pivot(index="task", columns="part", values="brier")
        rows = [
            [
                part,
                f"{fit['score'].mean():.3f}",
                factor_off(fit["ratio"]),
                f"{fit['holds'].mean():.0%}",
                f"{fit['brier'].mean():.3f}",
            ]
            for part, fit in fits.groupby("part", sort=False)
            if part == WHOLE or not briers[part].equals(briers[WHOLE])
        ]
        found[f"counting, {suite}"] = markdown([list(heading), *rows])
    return found


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    quick = "each field suite's first task; it writes nothing"
    parser = make_parser("ablation", __doc__, quick=quick, parallel=False)
    parser.add_argument("--data", type=Path, help="the folder of the field suites")
    options, path = parser.parse_args(arguments), results_path("ablation")
    if options.data:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            results = pd.DataFrame(
                {"suite": suite, "task": task} | figures
                for suite, task, draw in tqdm(_draws(options.data, options.quick))
                for figures in measure(suite, draw)
            )
    else:
        results = pd.read_csv(path)
    found = tables(results)
    print(*found.values(), sep="\n\n")
    if options.data and not options.quick:
        results.to_csv(path, index=False, float_format="%.4g", lineterminator="\n")
        rewrite_page("ablation", found)


if __name__ == "__main__":
    main()
