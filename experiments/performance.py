"""Speed and memory, each beside its peer in the same run. Use an idle machine.

Each module of `benchmarks` is a part, which its ``run(quick)`` measures.
"""

import pkgutil
from importlib import import_module

from experiments import benchmarks
from experiments.common import Part, Results, Table, plain_tables

PAGE = "docs/results/performance.md"
PARTS = {
    topic: Part(import_module(f"{benchmarks.__name__}.{topic}").run)
    for _, topic, _ in pkgutil.iter_modules(benchmarks.__path__)
    if not topic.startswith("_")
}
# For the stored columns whose names do not read as a heading.
HEADINGS = {
    "pot_seconds": "POT's seconds",
    "speedup": "Times as fast as POT",
    "peak_gb": "Peak GB",
    "caller_gb": "Caller's GB",
    "worker_gb": "Worker's GB",
    "cpu_seconds": "CPU seconds",
    "pot_would_need_gb": "GB that POT would need",
    "loss_over_pots": "Our loss over POT's",
    "pots_other_loss": "POT's loss the other way round",
    "times_euclidean_peer": "Time over the Euclidean peer's",
}


def tables(results: Results) -> dict[str, Table]:
    """Each topic's figures, with three significant digits."""
    named = {topic: rows.rename(columns=HEADINGS) for topic, rows in results.items()}
    return plain_tables(named, lambda x: format(x, ",.0f" if x >= 100 else ".3g"))
