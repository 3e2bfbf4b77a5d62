"""Take each part of the count out in turn, in the situation that it is there for."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from experiments.field.searches.habits import FIRST_ROUNDS, scarce_ranking
from experiments.field.searches.measures import fixed_ranking, has_smallest_p
from experiments.field.searches.people import Careful, SkipsHardRows
from experiments.field.suites import Task

FIND, COUNT = [(100, "find")], [(100, "count")]
# Each situation's start, person and rounds.
SITUATIONS = {
    "No review": ("fair", Careful, []),
    "100 to find": ("fair", Careful, FIND),
    "100 to count": ("fair", Careful, COUNT),
    "100 of each": ("fair", Careful, FIRST_ROUNDS),
    "Hard rows skipped": ("fair", SkipsHardRows, FIRST_ROUNDS),
    "Biased, 200 to find": ("biased", Careful, FIND * 2),
    "Biased, 200 to count": ("biased", Careful, COUNT * 2),
    "Few known, no review": ("few", Careful, []),
    "Few known, 100 to find": ("few", Careful, FIND),
    "Nothing hidden": ("nothing", Careful, COUNT),
}
CURVES, POSTERIOR = "_count._curves", "_count._posterior"
NO_BIAS = SimpleNamespace(probability=1e-9, lean=0)
# Each part's situation, and the value of a constant that switches it off.
PARTS = {
    "A cliff": ("100 to find", CURVES, "_CLIFF", 0),
    "A slope for each stretch": ("100 to find", CURVES, "_OWN_SPREAD", 0),
    "A slope common to all": ("Few known, 100 to find", CURVES, "_COMMON_SPREAD", 0),
    "Skipped rows may differ": ("Hard rows skipped", CURVES, "_SKIP_SPREAD", 0),
    "U may hide nothing": ("Nothing hidden", CURVES, "_PROBABILITY_OF_NONE", 0),
    "P may be biased": ("Biased, 200 to find", POSTERIOR, "_BIAS_IF_DOUBTED", NO_BIAS),
    "A bias of any size": ("Biased, 200 to find", CURVES, "_LEAN_SPREAD", 0),
    "Ignoring a biased P": ("Biased, 200 to count", POSTERIOR, "_SHOWN_BIAS", 1e9),
    "The model's prior as a hint": ("No review", POSTERIOR, "_PRIOR_SPREAD", 1e3),
    "A vaguer hint from few": ("Few known, no review", POSTERIOR, "_FEW_KNOWN", 0),
    "Tempering": ("100 of each", POSTERIOR, "_TEMPERING", 1),
    "A limit on P's weight": ("100 of each", POSTERIOR, "_MANY_KNOWN", 1e9),
    "Half an answer in each stratum": ("100 to find", POSTERIOR, "_PSEUDO_COUNT", 1e-9),
    "Draws denser at the top": ("100 to count", "_suggestions", "_DECAY", 0),
}


def ablation(task: Task, seed: int) -> list[dict]:
    """The interval with and without each part whose situation the task can give."""
    starts = ["biased"] if task.suite == "biased" else ["fair"]
    starts += ["few", "nothing"] * (task.suite != "biased" and has_smallest_p(task))
    whole = {k: _judge(task, seed, *v) for k, v in SITUATIONS.items() if v[0] in starts}
    records = []
    for part, (situation, module, constant, value) in PARTS.items():
        if situation in whole:
            with patch(f"skpuot.review.{module}.{constant}", value):
                lesser = _judge(task, seed, *SITUATIONS[situation])
            lesser = {f"{key}_without": figure for key, figure in lesser.items()}
            records.append({"part": part} | whole[situation] | lesser)
    return records


def _judge(task: Task, seed: int, start: str, habit: type, rounds: list) -> dict:
    """Gneiting and Raftery's (2007) interval score, on the logarithm of the count."""
    is_scarce = start in ("few", "nothing")
    fixed = (
        scarce_ranking(task, seed, start) if is_scarce else fixed_ranking(task, seed)
    )
    person = habit(fixed, seed)
    for n, aim in rounds:
        person.read(n, aim)
    estimate = person.review.estimate()
    low, high, truth = np.log1p([estimate.low, estimate.high, person.n_hidden])
    miss = max(low - truth, truth - high, 0)
    return {"covered": miss == 0, "score": high - low + 20 * miss}
