"""
Rank the rows of a raw table
============================

A hundred customers are known to be leaving. Which of the other 3,000 are too?
`skpuot.make_pu_pipeline` takes the table as it is: identifiers, numbers, categories,
dates, text and gaps.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

from skpuot import make_pu_pipeline
from skpuot.datasets import make_pu_table

X, y, y_true = make_pu_table(n_positive=100, n_unlabeled=3000, random_state=0)
X.head()

# %%
# ``y`` is 1 for the known positives and 0 for everybody else. The model also estimates
# the share of positives among those others.
model = make_pu_pipeline().fit(X, y)
low, high = model["pu"].prior_interval_
print(f"Estimated share: {model['pu'].prior_:.1%} ({low:.1%} to {high:.1%})")
print(f"True share: {y_true[y == 0].mean():.1%}")

# %%
pool = X[y == 0]
chances = model.predict_proba(pool)[:, 1]
pool.assign(probability=chances.round(2)).nlargest(5, "probability")

# %%
# Going down the list finds positives far sooner than a random order does. The running
# sum of the probabilities is the model's own forecast of that curve.
order = np.argsort(-chances)
hidden = y_true[y == 0]
fig, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
ax.plot(hidden[order].cumsum(), label="Found")
ax.plot(chances[order].cumsum(), "--", label="Forecast")
ax.plot([0, len(pool)], [0, hidden.sum()], ":", color="gray", label="In random order")
ax.set(xlabel="Rows checked, best first", ylabel="Positives", xlim=(0, 1000))
ax.legend()
plt.show()
