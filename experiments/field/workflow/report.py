"""The stored results as the tables of docs/results/workflow.md."""

import numpy as np
import pandas as pd

from experiments.common import Results, Table, table_of


def tables(results: Results) -> dict[str, Table]:
    """Each table for which there are results, by title."""
    found = {}
    for summary in rankings, sweeps, reasons:
        if (part := summary.__name__) in results:
            figures = summary(results[part]).reset_index()
            found[part] = table_of(figures, lambda x: f"{x:.{2 if x > 1 else 3}f}")
    return found


def by_table(figures: pd.DataFrame) -> pd.DataFrame:
    """The mean of each table's draws, and then of the tuned and set-aside tables."""
    means = figures.groupby(["set_aside", "table"]).mean().groupby("set_aside").mean()
    return means.rename({False: "Tuned", True: "Set aside"}).rename_axis("Tables")


def rankings(results: pd.DataFrame) -> pd.DataFrame:
    def summarise(draw: pd.DataFrame) -> pd.Series:
        true, estimate = draw["true"], draw["estimate"]
        figures = {
            "True": true.mean(),
            "Estimated": estimate.mean(),
            "Absolute error": abs(estimate - true).mean(),
            "Rank correlation": estimate.corr(true, "spearman"),
            "Regret": true.max() - true[estimate.idxmax()],
            "Lift, relative error": abs(draw["lift"] / draw["true_lift"] - 1).mean(),
        }
        return pd.Series(figures)

    draws = results.set_index(["set_aside", "table", "seed", "method"])
    return by_table(draws.groupby(["set_aside", "table", "seed"]).apply(summarise))


def sweeps(results: pd.DataFrame) -> pd.DataFrame:
    parts = results["set_aside"].map({False: "tuned", True: "set aside"})
    known = results["table"].str.endswith(" 30").map({True: "30", False: "300"})
    ratios = results[["prior_sweep", "prior_auto"]].div(results["prior_true"], axis=0)
    factors = np.exp(np.log(ratios).abs().groupby([known, parts]).mean())
    rest = results.reindex(columns=["f1_sweep", "f1_auto", "f1_best", "warned"])
    figures = factors.join(rest.groupby([known, parts]).mean())
    figures.index = pd.Index(map(", ".join, figures.index), name="Known, tables")
    titles = "Factor, sweep", "Factor, auto", "F1, sweep", "F1, auto", "F1, best"
    return figures.set_axis([*titles, "Warned"], axis="columns")


def reasons(results: pd.DataFrame) -> pd.DataFrame:
    shares = results[["with_y", "without_y"]].agg(["mean", "min"]).T
    shares.index = pd.Index(["With `y`", "Without `y`"], name="`explain`")
    return shares.set_axis(["Cause named first", "In the worst table"], axis="columns")
