"""
Find several kinds in one pool
==============================

Five examples each are known of three digits, and the pool holds seven other digits too.
`skpuot.MultiPartialWPU` counts each kind, and one transport gives each its rows. The
rows that stay behind are none of the kinds.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE

from skpuot import MultiPartialWPU

X, digits = (part[:900] for part in load_digits(return_X_y=True))
rng, kinds = np.random.default_rng(0), [3, 4, 6]
y = np.full(len(X), -1)
for kind in kinds:
    y[rng.choice(np.flatnonzero(digits == kind), 5, replace=False)] = kind

model = MultiPartialWPU().fit(X, y)

in_pool = y == -1
shares = pd.DataFrame(model.prior_intervals_, index=["low", "high"]).T
shares.insert(0, "estimate", model.priors_)
shares["true"] = pd.Series(digits[in_pool]).value_counts(normalize=True)
(shares * in_pool.sum()).round().astype(int)

# %%
# The model saw all 64 pixels. This map of them is only for the picture.
points = TSNE(max_iter=400, random_state=0).fit_transform(X)
is_wrong = model.transduction_ != np.where(np.isin(digits, kinds), digits, -1)

fig, ax = plt.subplots(figsize=(6.5, 4.5), layout="constrained")
for kind, color in zip([*kinds, -1], ["C0", "C1", "C2", "0.8"], strict=True):
    label = "None of them" if kind == -1 else f"Found as {kind}"
    ax.scatter(*points[model.transduction_ == kind].T, s=12, color=color, label=label)
ax.scatter(*points[~in_pool].T, marker="*", color="black", label="Example")
ax.scatter(*points[is_wrong].T, s=50, fc="none", ec="crimson", label="Wrong")
ax.set_axis_off()
fig.legend(loc="outside right center", frameon=False)
plt.show()
