"""Renew the README's figures from the stored results."""

import argparse

import pandas as pd

from experiments.common import ROOT, markdown, results_path, update_page
from experiments.field import set_aside_figures

README = ROOT / "README.md"
SUITES = {
    "tables": "Tables, average precision",
    "biased": "The same with biased labels",
    "screening": "Abstracts, average precision",
    "species": "Species' sightings, AUC",
}
PEERS = ["Forest", "Logistic", "LightGBM", "Bagging", "nnPU", "Maxent"]


def tables() -> dict[str, str]:
    """The README's tables, by the titles of their markers."""
    field = {
        suite: set_aside_figures(results_path("").parent, suite) for suite in SUITES
    }
    lines = [["", "skpuot", "Against"], *_counts(field), *_domains(), *_speed()]
    return {"Ranking": _ranking(field), "The rest": markdown(lines)}


def _ranking(field: dict[str, dict[str, str]]) -> str:
    lines = [["", "skpuot", *PEERS]]
    for suite, title in SUITES.items():
        cells = [field[suite].get(name, "") for name in lines[0][1:]]
        best = max(cells, key=lambda cell: float(cell or 0))
        lines.append([title, *(f"**{x}**" if x == best else x for x in cells)])
    return markdown(lines)


def _counts(field: dict[str, dict[str, str]]) -> list[list[str]]:
    figures = field["tables"]
    return [
        [
            "[Count](docs/field.md) on tables, with no review",
            f"Off by a factor of {figures['Off by a factor of']}",
            f"Its 90% interval holds in {figures['Interval holds']}",
        ]
    ]


def _domains() -> list[list[str]]:
    fits = pd.read_csv(results_path("domains")).query("split == 'set aside'")
    f1 = fits.groupby("method")[["f1", "f1_10"]].mean()
    return [
        [
            "[Another domain](docs/domains.md), same columns",
            f"F1 {f1.f1.get('gw', 0):.2f}",
            f"Logistic regression {f1.f1['logistic']:.2f}",
        ]
    ]


def _speed() -> list[list[str]]:
    return []


def main() -> None:
    argparse.ArgumentParser(
        "python -m experiments.readme", description=__doc__
    ).parse_args()
    README.write_text(update_page(README.read_text("utf-8"), tables()), "utf-8")


if __name__ == "__main__":
    main()
