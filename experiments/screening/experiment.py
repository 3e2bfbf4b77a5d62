"""Screen raw titles and abstracts from a few known papers, beside ASReview."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from experiments.common import Case, Options, Part, Record, Results, Table, table_of
from experiments.field.searches.replay import FixedRanking
from experiments.field.searches.stops import read_to_the_stop
from experiments.screening.readers import READERS
from experiments.screening.reviews import Papers, find_reviews

TITLES = {"skpuot": "skpuot", "svm": "SVM", "asreview": "ASReview"}
STOP_TITLES = {"stopped": "skpuot's stop", "recall": "Its recall"}
RECALL = 0.95


def measure(reader: str, n_known: int, papers: Papers, seed: int) -> Record:
    """The loss of one search, the share of the papers that it needs, and its stop."""
    labels = papers.truth[READERS[reader](papers, papers.start(n_known, seed), seed)]
    wanted = np.ceil(RECALL * papers.truth.sum()) - n_known
    figures = {
        "set_aside": papers.set_aside,
        "loss": np.cumsum(1 - labels)[labels == 1].mean() / np.sum(1 - labels),
        "needed": (labels.cumsum().searchsorted(wanted) + 1) / len(labels),
    }
    if reader == "skpuot":
        stop = read_to_the_stop(FixedRanking.in_order(labels), seed, ("can_stop",))
        figures |= {"stopped": stop["can_stop_read"], "recall": stop["can_stop_recall"]}
    return figures


def cases(options: Options) -> Iterator[Case]:
    searches = READERS, options.known, find_reviews(options), range(options.draws)
    for reader, n_known, papers, seed in product(*searches):
        key = {"reader": reader, "known": n_known, "review": papers.name, "seed": seed}
        yield Case(key, (reader, n_known, papers, seed), is_peer=reader == "asreview")


def tables(results: Results) -> dict[str, Table]:
    runs = results["screening"]
    readers = [reader for reader in TITLES if reader in set(runs["reader"])]

    def means(
        rows: pd.DataFrame, figure: str, by: dict[str, pd.Series]
    ) -> pd.DataFrame:
        wide = rows.assign(**by).pivot_table(figure, list(by), "reader", observed=True)
        return wide.reindex(columns=readers).rename(columns=TITLES).reset_index()

    splits = pd.Categorical.from_codes(1 * runs["set_aside"], ["tuned", "set aside"])
    by_split = {"Known": runs["known"], "Reviews": splits}
    first = runs[runs["known"] == runs["known"].min()]
    names = first["review"] + np.where(first["set_aside"], " \\*", "")
    needed = means(runs, "needed", by_split)
    if "stopped" in runs:
        for figure, title in STOP_TITLES.items():
            own = means(runs, figure, by_split)[[*by_split, "skpuot"]]
            needed = needed.merge(own.rename(columns={"skpuot": title}), how="left")
    return {
        "loss": table_of(means(runs, "loss", by_split), ".3f"),
        "needed": table_of(needed, ".0%"),
        "reviews": table_of(means(first, "loss", {"Review": names}), ".3f"),
    }


PAGE = "docs/results/screening.md"
PARTS = {"screening": Part(measure, cases, draws=5)}
OPTIONS = {
    "--known": {
        "nargs": "+",
        "type": int,
        "default": [1],
        "help": "papers at the start",
    }
}
