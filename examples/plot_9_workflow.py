"""
Tune, judge and explain a model
===============================

Four everyday steps with scikit-learn's own tools, and with no labeled negative: sweep
the prior, cross-validate, find the columns that matter, and say why new rows are
flagged. The hidden labels only serve to check the results.
"""

# %%
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.metrics import average_precision_score
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    cross_validate,
    train_test_split,
)

from skpuot import explain, make_pu_pipeline
from skpuot.datasets import make_pu_table
from skpuot.metrics import make_pu_scorer

table, labels, truth = make_pu_table(300, 4000, prior=0.05, random_state=0)
X, X_new, y, y_new, _, truth_new = train_test_split(
    table.set_index("customer_id"), labels, truth, stratify=labels, random_state=0
)

# %%
# Sweep the prior
# ---------------
# With ``memory``, each fold learns its ranking once, for all the priors. The sweep
# finds a good place to cut the list. It does not count the positives.
folds = StratifiedKFold(3, shuffle=True, random_state=0)
priors = [0.01, 0.02, 0.03, 0.05, 0.08, 0.13, 0.2]
with TemporaryDirectory() as folder:
    cached = make_pu_pipeline(memory=folder, random_state=0)
    search = GridSearchCV(cached, {"pu__prior": priors}, cv=folds).fit(X, y)
model = search.best_estimator_.set_params(memory=None, pu__memory=None)
print(f"Best cut: the top {model['pu'].prior_:.0%} of the pool")

# %%
# Cross-validate
# --------------
# Average precision needs the share of positives in the pool, which we take to be known.
# Lift needs none: it says how many times richer the top 5% are than the whole pool.
scoring = {
    "average precision": make_pu_scorer("average_precision", prior=0.05),
    "lift": make_pu_scorer("lift"),
}
results = cross_validate(model, X, y, cv=folds, scoring=scoring)
for name in scoring:
    print(f"Estimated {name}: {results[f'test_{name}'].mean():.2f}")

pool, hidden = X_new[y_new == 0], truth_new[y_new == 0]
scores = pd.Series(model.decision_function(pool), pool.index)
print(f"True average precision: {average_precision_score(hidden, scores):.2f}")

# %%
# Find the columns that matter
# ----------------------------
# Each bar is the lift that is lost when a column of the raw table is shuffled. The
# region has nothing to do with leaving.
shuffled = permutation_importance(
    model, X_new, y_new, scoring=scoring["lift"], random_state=0
)
importances = pd.Series(shuffled.importances_mean, X.columns).sort_values()

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
left.semilogx(priors, search.cv_results_["mean_test_score"], ".-")
left.set(xlabel="Prior", ylabel="Held-out score on PU labels")
right.barh(importances.index, importances)
right.set(xlabel="Lift lost")
plt.show()

# %%
# Say why new rows are flagged
# ----------------------------
explain(model, pool.loc[scores.nlargest(5).index], X, y, reasons=2)
