"""The stored results as the tables of docs/results/workflow.md."""

import pandas as pd

from experiments.common import Results, Table, table_of


def tables(results: Results) -> dict[str, Table]:
    """Each table for which there are results, by title."""
    parts = {
        summary: summary.__name__ for summary in (rankings, reviews, sweeps, reasons)
    }
    return {
        summary.__name__: table_of(
            summary(results[part]).reset_index(),
            lambda x: format(x, ".1f" if x > 2 else ".3f"),
        )
        for summary, part in (parts | {methods: "rankings"}).items()
        if part in results
    }


def by_table(figures: pd.DataFrame) -> pd.DataFrame:
    """The mean of each table's draws, and then of the tuned and set-aside tables."""
    means = figures.groupby(["set_aside", "table"]).mean()
    groups = means.groupby("set_aside").mean()
    means.index = [name + " (set aside)" * is_aside for is_aside, name in means.index]
    groups.index = groups.index.map({False: "**Tuned**", True: "**Set aside**"})
    return pd.concat([means, groups]).rename_axis("Table")


def rankings(results: pd.DataFrame) -> pd.DataFrame:
    def summarise(draw: pd.DataFrame) -> pd.Series:
        errors = draw["estimate"] - draw["true"]
        return pd.Series(
            {
                "True": draw["true"].mean(),
                "Estimated": draw["estimate"].mean(),
                "Absolute error": errors.abs().mean(),
                "Rank correlation": draw["estimate"].corr(draw["true"], "spearman"),
                "Regret": draw["true"].max() - draw["true"][draw["estimate"].idxmax()],
                "Lift, relative error": (draw["lift"] / draw["true_lift"] - 1)
                .abs()
                .mean(),
            }
        )

    draws = results.set_index(["set_aside", "table", "seed", "method"])
    return by_table(draws.groupby(["set_aside", "table", "seed"]).apply(summarise))


def methods(results: pd.DataFrame) -> pd.DataFrame:
    means = results.groupby(["set_aside", "method"])[["true", "estimate"]].mean()
    columns = {
        f"{'Set aside' if is_aside else 'Tuned'}, {figure}": means[figure].xs(is_aside)
        for is_aside in means.index.unique("set_aside")
        for figure in means
    }
    return pd.DataFrame(columns).sort_values(next(iter(columns))).rename_axis("Method")


def reviews(results: pd.DataFrame) -> pd.DataFrame:
    results, columns = results.set_index(["set_aside", "table"]), {}
    for name, title in ("precision", "Precision"), ("roc_auc", "ROC area"):
        columns[f"{title}, new rows"] = results[f"{name}_true"]
        columns[f"{title}, with mask"] = results[name]
        columns[f"{title}, without"] = results[f"{name}_unrouted"]
    return by_table(pd.DataFrame(columns))


def sweeps(results: pd.DataFrame) -> pd.DataFrame:
    titles = {
        f"{figure.lower()}_{way}": f"{figure}, {way}"
        for figure in ("Prior", "F1")
        for way in ("true", "auto", "sweep")
    } | {"fits": "Cost in fits"}
    results = results.set_index(["set_aside", "table"])
    return by_table(results[list(titles)].rename(columns=titles))


def reasons(results: pd.DataFrame) -> pd.DataFrame:
    shares = results[["with_y", "without_y"]].agg(["mean", "min"]).T
    shares.index = pd.Index(["With `y`", "Without `y`"], name="`explain`")
    return shares.set_axis(["Cause named first", "In the worst table"], axis="columns")
