"""Run the benchmarks, and write each table to ``experiments/results`` and the docs.

Every figure is measured beside its peer in the same run. Use an idle machine.
"""

import pkgutil
from importlib import import_module

import pandas as pd
from threadpoolctl import threadpool_limits

from experiments import benchmarks
from experiments.common import make_parser, markdown, results_path, rewrite_page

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


def render(table: pd.DataFrame) -> str:
    """The table in Markdown, with three significant digits."""

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return f"{value:,}" if isinstance(value, int) else str(value)
        return (
            "" if pd.isna(value) else format(value, ",.0f" if value >= 100 else ".3g")
        )

    heading = [
        HEADINGS.get(name, name[0].upper() + name[1:].replace("_", " "))
        for name in table
    ]
    return markdown([heading, *table.astype(object).map(cell).to_numpy().tolist()])


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    modules = pkgutil.iter_modules(benchmarks.__path__)
    topics = [module.name for module in modules if not module.name.startswith("_")]
    parser = make_parser("benchmark", __doc__, parallel=False)
    parser.add_argument("topics", nargs="*", help=f"any of {topics}; all by default")
    parser.add_argument("--threads", type=int, default=1, help="for BLAS and OpenMP")
    options = parser.parse_args(arguments)
    if unknown := sorted(set(options.topics) - set(topics)):
        parser.error(f"unknown topics {unknown}; choose from {topics}")

    for topic in options.topics or topics:
        module = import_module(f"{benchmarks.__name__}.{topic}")
        print(f"\n{topic}: {module.__doc__.splitlines()[0]}", flush=True)
        try:
            with threadpool_limits(options.threads):
                table = module.run(quick=options.quick)
        except FileNotFoundError as error:
            print(f"not run: {error}")
            continue
        print(render(table))
        if not options.quick:
            path = results_path(f"benchmark_{topic}")
            table.to_csv(path, index=False, float_format="%.4g")
            rewrite_page("performance", {topic: render(table)})
