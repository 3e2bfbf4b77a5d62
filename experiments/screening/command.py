"""Screen raw titles and abstracts from a few known papers, beside ASReview.

Without --data, the stored results are printed. See docs/results/screening.md.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from experiments.common import ROOT, make_parser, markdown, results_path, rewrite_page
from experiments.field.files import DataError
from experiments.screening.readers import READERS
from experiments.screening.reviews import Papers, list_reviews

KEY = ["reader", "known", "review", "seed"]
TITLES = {"skpuot": "skpuot", "embeddings": "With embeddings", "asreview": "ASReview"}
RECALL = 0.95


def measure(reader: str, n_known: int, papers: Papers, seed: int) -> dict:
    """The loss of one search, and the share of the papers that it needs."""
    with threadpool_limits(1):
        order = READERS[reader](papers, papers.start(n_known, seed), seed)
    labels = papers.truth[order]
    wanted = np.ceil(RECALL * papers.truth.sum()) - n_known
    return dict(zip(KEY, [reader, n_known, papers.name, seed], strict=True)) | {
        "set_aside": papers.set_aside,
        "loss": np.cumsum(1 - labels)[labels == 1].mean() / np.sum(1 - labels),
        "needed": (labels.cumsum().searchsorted(wanted) + 1) / len(labels),
    }


def run(path: Path, reviews: list[Papers], options: argparse.Namespace) -> None:
    """Make the searches that the file lacks, and store each as it ends."""
    stored = pd.read_csv(path).to_dict("records") if path.exists() else []
    records = {tuple(record[name] for name in KEY): record for record in stored}
    cases = product(options.readers, options.known, reviews, range(options.starts))
    for reader, n_known, papers, seed in tqdm(list(cases), "searches"):
        if (
            key := (reader, n_known, papers.name, seed)
        ) not in records or options.rerun:
            records[key] = measure(reader, n_known, papers, seed)
            table = pd.DataFrame(records.values()).sort_values(KEY)
            table.to_csv(path, index=False, float_format="%.4g", lineterminator="\n")


def tables(results: pd.DataFrame) -> dict[str, str]:
    """The docs' tables, by title."""
    readers = [reader for reader in TITLES if reader in set(results["reader"])]

    def means(rows: pd.DataFrame, index: list[str], measure: str) -> pd.DataFrame:
        return rows.pivot_table(measure, index, "reader").reindex(columns=readers)

    def cells(values: pd.Series, pattern: str) -> list[str]:
        return ["" if np.isnan(value) else pattern.format(value) for value in values]

    heading, found = [TITLES[reader] for reader in readers], {}
    for measure, pattern in ("loss", "{:.3f}"), ("needed", "{:.0%}"):
        table = means(results, ["known", "set_aside"], measure)
        found[measure] = [["Relevant papers known", "Reviews", *heading]] + [
            [str(known), "set aside" if aside else "tuned", *cells(row, pattern)]
            for (known, aside), row in table.iterrows()
        ]
    first = results[results["known"] == results["known"].min()]
    found["reviews"] = [["Review", *heading]] + [
        [name + " \\*" * aside, *cells(row, "{:.3f}")]
        for (name, aside), row in means(
            first, ["review", "set_aside"], "loss"
        ).iterrows()
    ]
    return {title: markdown(rows) for title, rows in found.items()}


def parser() -> argparse.ArgumentParser:
    quick = "one start on the smallest review"
    parser = make_parser("screening", __doc__, quick=quick, parallel=False)
    add = parser.add_argument
    add("--data", type=Path, help="the folder with abstracts/")
    add("--readers", nargs="+", choices=READERS, default=list(READERS))
    add(
        "--known", nargs="+", type=int, default=[1], help="relevant papers at the start"
    )
    add("--starts", type=int, default=5, help="searches of each review (default: 5)")
    add("--rerun", action="store_true", help="forget these readers' stored searches")
    add("--cache", type=Path, default=ROOT / "build/embeddings", help="for embeddings")
    add("--results", type=Path, default=results_path("screening"), help="a CSV file")
    add("--write-docs", action="store_true", help="renew docs/results/screening.md")
    return parser


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    options = parser().parse_args(arguments)
    if options.data:
        try:
            reviews = list_reviews(options.data, options.cache)
        except DataError as error:
            parser().error(str(error))
        if not reviews:
            parser().error(f"{options.data} has no CSV files in abstracts/.")
        if options.quick:
            reviews, options.starts = [min(reviews, key=lambda x: len(x.truth))], 1
        run(options.results, reviews, options)
    found = tables(pd.read_csv(options.results))
    for title, table in found.items():
        print(f"\n{title}\n{table}")
    if options.write_docs:
        rewrite_page("screening", found)
