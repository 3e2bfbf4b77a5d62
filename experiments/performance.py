"""Speed and memory, each beside its peer in the same run. Use an idle machine.

Each module of `benchmarks` is a part, which its ``run(quick)`` measures. If it has
``cases(options)``, then ``run`` takes each one's arguments instead.
"""

import pkgutil
from importlib import import_module

import pandas as pd
from scipy.stats import gmean

from experiments import benchmarks
from experiments.common import Part, Results, Table, plain_tables, table_of
from experiments.common.parts import single_case

PAGE = "docs/results/performance.md"
TOPICS = {
    topic: import_module(f"{benchmarks.__name__}.{topic}")
    for _, topic, _ in pkgutil.iter_modules(benchmarks.__path__)
    if not topic.startswith("_")
}
PARTS = {
    topic: Part(module.run, getattr(module, "cases", single_case))
    for topic, module in TOPICS.items()
}
# For the stored columns whose names do not read as a heading.
HEADINGS = {
    "speedup": "Times as fast as POT",
    "peak_gb": "Peak GB",
    "caller_gb": "Caller's GB",
    "worker_gb": "Worker's GB",
    "cpu_seconds": "CPU seconds",
    "pot_reads": "POT's reads",
    "pot_error": "POT's error",
}
NOT_SHOWN = ["task", "duality_gap", "gap"]


def tables(results: Results) -> dict[str, Table]:
    """Each topic's figures, with three significant digits."""
    summaries = {
        "clouds": _clouds,
        "cliffs": _cliffs,
        "partial_w": _partial_w,
        "gromov": _gromov,
    }
    named = {
        topic: rows.drop(columns=NOT_SHOWN, errors="ignore").rename(columns=HEADINGS)
        for topic, rows in results.items()
    }
    return plain_tables(named, _figure) | {
        topic: table_of(summarise(results[topic]), _figure)
        for topic, summarise in summaries.items()
        if topic in results
    }


def _figure(x: float) -> str:
    return format(x, ",.0f" if x >= 100 else ".3g")


def _span(ratios: pd.Series) -> str:
    """The geometric mean and the range."""
    if ratios.isna().all():
        return ""
    return f"{gmean(ratios):.1f} ({ratios.min():.1f} to {ratios.max():.1f})"


def _clouds(rows: pd.DataFrame) -> list[dict]:
    def pair(ratios: pd.Series) -> str:
        return ", ".join(ratios.dropna().map("{:.1f}".format))

    lines = []
    for given, ratio in ("points", "speedup"), ("matrix", "speedup_on_matrix"):
        for n_points, cases in rows.groupby("points"):
            line = {"Given": given, "Points a side": n_points}
            line |= {f"Mass {m:g}": pair(x) for m, x in cases.groupby("mass")[ratio]}
            line["Geometric mean"] = f"{gmean(cases[ratio]):.1f}"
            if given == "points":
                line["Mass 1, on the lazy solver"] = pair(cases["speedup_on_lazy"])
            lines.append(line)
    return lines


def _cliffs(rows: pd.DataFrame) -> pd.DataFrame:
    """The plain problem, and the four slowest."""
    shown = pd.concat([rows[:1], rows[1:].nlargest(4, "seconds")])
    return shown[["problem", "seconds"]].rename(columns=str.capitalize)


def _partial_w(rows: pd.DataFrame) -> list[dict]:
    return [
        {
            "Size": size,
            "Seconds": gmean(fits["seconds"]),
            "Times as fast as POT": _span(fits["speedup"]),
        }
        for size, fits in rows.groupby("size")
    ]


def _gromov(rows: pd.DataFrame) -> list[dict]:
    return [
        {
            "Size": f"{n_positive:.0f} x {n_unlabeled:.0f}",
            "Seconds": gmean(fits["seconds"]),
            "Times as fast as POT": _span(fits["speedup"]),
            "Largest loss over POT's": fits["loss_over_pots"].max(),
        }
        for (n_positive, n_unlabeled), fits in rows.groupby(["positives", "unlabeled"])
    ]
