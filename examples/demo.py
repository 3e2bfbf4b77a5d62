"""From a raw table to a ranked list: which customers are like the 100 who left?"""

from skpuot import make_pu_pipeline
from skpuot.datasets import make_pu_table

# y is 1 for the customers known to be leaving, and 0 for all the others.
X, y, y_true = make_pu_table(n_positive=100, n_unlabeled=3000, random_state=0)
X = X.set_index("customer_id")
model = make_pu_pipeline().fit(X, y)

table = X.assign(probability=model.predict_proba(X)[:, 1].round(3), leaves=y_true == 1)
ranked = table[y == 0].sort_values("probability", ascending=False)
print(ranked.drop(columns="leaves").head(10).to_string())

estimate = model["pu"].prior_ * len(ranked)
low, high = (share * len(ranked) for share in model["pu"].prior_interval_)
print(
    f"\nAbout {estimate:.0f} more will leave (90% interval: {low:.0f} to {high:.0f})."
)

# The table is made up, so the answer can be checked.
leaves = ranked["leaves"]
print(f"In truth {leaves.sum()} do, among them {leaves.head(50).sum()} of the top 50.")
