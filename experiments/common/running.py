"""Measure the cases of a part that its store lacks."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from experiments.common.parts import Case, Options, Picture, Record
from experiments.common.store import Store

# The key columns by which each flag chooses.
FILTERS = {
    "suites": ("suite",),
    "tasks": ("task", "review", "table"),
    "methods": ("method", "reader"),
}
# Data and peers are optional, so a part goes on without those that are missing.
MISSING = FileNotFoundError, ModuleNotFoundError


def say(message: str) -> None:
    """Tell the user, apart from the tables."""
    tqdm.write(message, file=sys.stderr)


def list_cases(name: str, store: Store, options: Options) -> list[Case]:
    """All cases of a part, or none if its data is missing."""
    draws = options.draws or (1 if options.quick else store.part.draws)
    try:
        return list(store.part.cases(Options(**vars(options) | {"draws": draws})))
    except MISSING as error:
        say(f"{name}: not run: {error}")
        return []


def label(case: Case, flag: str) -> str | None:
    """What a flag knows the case as."""
    return next((case.key[name] for name in FILTERS[flag] if name in case.key), None)


def is_chosen(case: Case, options: Options) -> bool:
    return not (options.no_peers and case.is_peer) and all(
        label(case, flag) in names
        for flag in FILTERS
        if (names := getattr(options, flag))
    )


def renew(
    name: str, store: Store, cases: list[Case], options: Options, pictures: Path
) -> None:
    """Store each case as it ends, so that an interrupted run resumes."""
    pending = store.lacking(cases, keep_stale=options.keep_stale)
    if options.rerun:
        pending = cases
    if n_kept := len(cases) - len(pending):
        say(f"{name}: {n_kept} of {len(cases)} cases are stored; --rerun repeats them.")
    outcomes = Parallel(options.n_jobs, return_as="generator")(
        delayed(_measure)(store.part.measure, case, options.threads, pictures)
        for case in pending
    )
    reasons = set()
    for case, outcome in zip(
        tqdm(pending, name, disable=not pending), outcomes, strict=True
    ):
        if not isinstance(outcome, str):
            store.add(case, outcome)
        elif outcome not in reasons:
            reasons.add(outcome)
            say(f"{name}: not run: {outcome}")
    if cases and not options.keep_stale:
        store.drop_stale_draws(cases[0].key)


def _measure(
    measure: Callable, case: Case, threads: int, pictures: Path
) -> list[Record] | str:
    """The case's records, or what it lacks. A measure records the warnings it wants."""
    try:
        with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
            found = measure(*case.arguments)
            if isinstance(found, pd.DataFrame):
                return found.to_dict("records")
            found = [found] if isinstance(found, dict) else list(found)
    except MISSING as error:
        return str(error)
    for picture in (item for item in found if isinstance(item, Picture)):
        picture.figure.savefig(pictures / f"{picture.name}.png", dpi=picture.dpi)
    return [item for item in found if not isinstance(item, Picture)]
