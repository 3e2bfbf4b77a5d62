"""Run an experiment, print its tables, and rewrite them in the docs."""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from experiments import EXPERIMENTS
from experiments.common import running
from experiments.common.parts import Case, DataError, Options, Part, Results
from experiments.common.store import Store
from experiments.common.tables import ROOT, Table, markdown, plain_tables, update_page

RESULTS, PICTURES = ROOT / "experiments" / "results", ROOT / "docs" / "img"


def load(name: str) -> ModuleType:
    """An experiment's module."""
    return import_module(f"experiments.{EXPERIMENTS[name]}")


def open_stores(name: str, folder: Path, threads: int = 1) -> dict[str, Store]:
    """The store of each part."""
    return {
        part: Store(folder / f"{name}{f'_{part}' * (part != name)}.csv", how, threads)
        for part, how in load(name).PARTS.items()
    }


def _open_retired(name: str, folder: Path) -> dict[str, Store]:
    """The files of parts that are measured no more. All their rows are stale."""
    others = tuple(x for x in EXPERIMENTS if x.startswith(f"{name}_"))
    return {
        part: Store(path, Part(_open_retired))
        for path in sorted(folder.glob(f"{name}_*.csv"))
        if (part := path.stem.removeprefix(f"{name}_")) not in load(name).PARTS
        and not path.stem.startswith(others)
    }


def read_results(
    name: str,
    folder: Path | None = None,
    cases: dict[str, list[Case]] | None = None,
    threads: int = 1,
) -> Results:
    """The parts that have rows. Stale rows are among them, which the user is told."""
    results, folder = {}, folder or RESULTS
    stores = _open_retired(name, folder) | open_stores(name, folder, threads)
    for part, store in stores.items():
        if store.rows:
            results[part] = store.frame()
        if stale := store.stale((cases or {}).get(part, ())):
            running.say(
                f"{store.path.name}: {len(stale)} of {len(store.rows)} rows are stale: "
                "other code or settings made them."
            )
    return results


def make_tables(name: str, results: Results) -> dict[str, Table]:
    """The experiment's tables that have a row."""
    experiment = load(name)
    make = getattr(experiment, "tables", plain_tables)
    current = {part: rows for part, rows in results.items() if part in experiment.PARTS}
    tables = make(current) if current or not experiment.PARTS else {}
    tables |= plain_tables({x: rows for x, rows in results.items() if x not in current})
    return {title: table for title, table in tables.items() if len(table) > 1}


def measure(
    name: str, options: Options, folder: Path, pictures: Path
) -> dict[str, list[Case]]:
    """Renew the chosen cases, and return all that the chosen parts have."""
    stores = open_stores(name, folder, options.threads)
    cases = {
        part: running.list_cases(part, stores[part], options)
        for part in options.parts or stores
    }
    for flag in running.FILTERS:
        known = {running.label(case, flag) for own in cases.values() for case in own}
        if unknown := set(getattr(options, flag) or ()) - known:
            raise DataError(
                f"--{flag} has no {sorted(unknown)} that can be run here. Choose from "
                f"{sorted(known - {None})}, or with --parts from {list(stores)}."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for part, own in cases.items():
        chosen = [case for case in own if running.is_chosen(case, options)]
        running.renew(part, stores[part], chosen, options, pictures)
    return cases


def run(name: str, options: Options, output: Path | None) -> None:
    """The docs show the repository's own results, so an `output` leaves them alone."""
    folder, pictures = output or RESULTS, output or PICTURES
    cases = {} if options.stored else measure(name, options, folder, pictures)
    results = read_results(name, folder, cases, options.threads)
    tables = make_tables(name, results)
    print(load(name).__doc__.strip(), end="\n\n")
    for title, table in tables.items():
        print(f"## {title}\n\n{markdown(table)}\n")
    if not tables:
        running.say(f"{name} has no results to show.")
    elif output is None:
        page = ROOT / load(name).PAGE
        page.write_text(update_page(page.read_text("utf-8"), tables), "utf-8")
        running.say(f"These tables are now in {load(name).PAGE}.")


def make_parser(name: str) -> argparse.ArgumentParser:
    """The options of all experiments, and then this one's own."""
    experiment = load(name)
    parser = argparse.ArgumentParser(
        f"python -m experiments {name}", description=experiment.__doc__
    )
    add = parser.add_argument
    add("--data", type=_folder, help="the folder of the field suites")
    add("--output", type=Path, help="a folder for results; the docs stay as they are")
    add("--quick", action="store_true", help="a small run that changes no result")
    add("--parts", nargs="+", choices=experiment.PARTS, help="measure only these")
    for flag in running.FILTERS:
        add(f"--{flag}", nargs="+", metavar="NAME", help="measure only these")
    add("--no-peers", action="store_true", help="measure only skpuot")
    add("--draws", type=_count, help="for each task (default: each part's own)")
    add("--n-jobs", type=_n_jobs, help="fits to run at once (default: 1)")
    add("--threads", type=_count, default=1, help="for BLAS and OpenMP (default: 1)")
    for flag, keywords in getattr(experiment, "OPTIONS", {}).items():
        add(flag, **keywords)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--stored", action="store_true", help="measure nothing")
    add("--keep-stale", action="store_true", help="measure only what is missing")
    add("--rerun", action="store_true", help="measure even what is current")
    return parser


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is no folder")
    return Path(text)


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number of at least 1")
    return int(text)


def _n_jobs(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(
            "must be a whole number but 0; -1 is all cores"
        )
    return int(text)


def listing() -> str:
    """A line for each experiment."""
    width = max(map(len, EXPERIMENTS))
    lines = [f"{x:{width}}  {load(x).__doc__.splitlines()[0]}" for x in EXPERIMENTS]
    return "\n".join(["usage: python -m experiments NAME [--help]\n", *lines])


def main(arguments: list[str]) -> None:
    """Run the command."""
    name, *flags = arguments or ["--help"]
    if name in ("-h", "--help"):
        return print(listing())
    if name not in EXPERIMENTS:
        sys.exit(f"There is no experiment {name!r}.\n{listing()}")
    parser = make_parser(name)
    options = parser.parse_args(flags)
    try:
        if options.quick:
            with TemporaryDirectory() as scratch:
                run(name, options, (options.output or Path(scratch)) / "quick")
        else:
            run(name, options, options.output)
    except DataError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes from here, without --rerun.")
