"""
Find leavers in another company's table
=======================================

A telephone company knows who left it. It buys a smaller rival, whose customer table has
other columns and no labels. The two tables share two columns, and sixty people appear
in both. `skpuot.PartialGWPU` takes both raw frames and uses whatever links them.
"""

# %%
# The customers are made up. Each belongs to one of four groups, which shows a little in
# every column, and the last group leaves.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skpuot import PartialGWPU, Review, TableEncoder

rng = np.random.default_rng(0)
group = rng.integers(4, size=1300)


def column(means, spread):
    """Draw a number for each customer, around the mean of their group."""
    return rng.normal(np.take(means, group), spread).round(1)


people = pd.DataFrame(
    {
        "age": column([52, 44, 47, 36], 10),
        "region": rng.choice(["north", "south", "west"], len(group)),
        "minutes": column([900, 300, 600, 350], 90),
        "complaints": column([1, 1, 3, 5], 1).clip(0),
        "years": column([8, 7, 3, 2], 1.2).clip(0),
        "gigabytes": column([8, 30, 12, 28], 4),
        "logins": column([20, 22, 9, 7], 3),
        "bill": column([30, 55, 60, 35], 6),
    }
)
people.loc[rng.random(len(group)) < 0.03, "logins"] = np.nan
leaves = pd.Series(group == 3)

ours = people.loc[:759, ["age", "region", "minutes", "complaints", "years"]]
theirs = people.loc[700:, ["age", "region", "gigabytes", "logins", "bill"]]
leavers = ours[leaves[ours.index]].head(50)
source = ours.drop(leavers.index)
truth = leaves[theirs.index]

# %%
# ``shared`` names the common columns. ``source`` holds our other customers, and
# ``pairs`` says which of them is each of theirs, or -1.
pairs = source.index.get_indexer(theirs.index)
shared = ["age", "region"]
bridges = {
    "Nothing": ({"rescale": True}, None),
    "Shared columns": ({"shared": shared}, None),
    "Shared columns\nand pairs": ({"shared": shared, "source": source}, pairs),
}
models = {}
for name, (options, links) in bridges.items():
    model = PartialGWPU(0.25, positives=leavers, encoder=TableEncoder(), **options)
    review = Review(model, theirs, pairs=links)
    models[name] = review.model_
print(review.shortlist(5))

# %%
# Reviews add to any bridge.
review.record(truth[review.suggest(10)])
models["Both, and\n10 reviews"] = review.model_

# %%
# Each model flags a quarter of their customers. The probabilities come from held-out
# evidence, so they stay near the prior where nothing links the tables.
results = {}
for name, model in models.items():
    flagged = theirs[model.transduction_ == 1]
    results[name] = {
        "Mean probability": model.predict_proba(flagged)[:, 1].mean(),
        "Share that leaves": truth[flagged.index].mean(),
    }
ax = pd.DataFrame(results).T.plot.bar(rot=0, ylim=(0, 1.15), figsize=(7, 4))
ax.axhline(0.25, color="grey", linestyle=":")
ax.set(xlabel="What links the two tables", ylabel="Among the flagged customers")
plt.tight_layout()
plt.show()
