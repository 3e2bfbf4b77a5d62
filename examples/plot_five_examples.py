"""
Find one digit from five examples
=================================

Five images of a 7 are known, and nobody has said how many more the pool holds. Images
of one digit lie close together, so `skpuot.PartialWPU` follows the links between near
rows. It needs no setting for that.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from skpuot import PartialWPU

X, digits = load_digits(return_X_y=True)
is_seven = digits == 7  # Only for checking the result.
y = np.zeros(len(X), dtype=int)
y[np.random.default_rng(0).choice(np.flatnonzero(is_seven), 5, replace=False)] = 1

model = PartialWPU().fit(X, y)

in_pool = y == 0
low, high = np.multiply(model.prior_interval_, in_pool.sum())
found = model.transduction_[in_pool] == 1
print(f"Estimated: {found.sum()} ({low:.0f} to {high:.0f})")
print(f"True: {is_seven[in_pool].sum()}")
print(f"Sevens among the rows found: {is_seven[in_pool][found].sum()}")

# %%
# The sevens run out about where the count says that they do.
ranked = np.flatnonzero(in_pool)[np.argsort(-model.held_out_proba_[in_pool])]
k = found.sum()
strips = {
    "The five examples": np.flatnonzero(y),
    "The top of the ranking": ranked[:12],
    f"Places {k - 11} to {k}, the last within the count": ranked[k - 12 : k],
    f"Places {k + 1} to {k + 12}, the first beyond it": ranked[k : k + 12],
}
fig, axes = plt.subplots(4, figsize=(6.5, 3.8), layout="constrained")
for ax, (title, rows) in zip(axes, strips.items(), strict=True):
    images = np.pad(X[rows].reshape(-1, 8, 8), [(0, 12 - len(rows)), (0, 0), (0, 2)])
    ax.imshow(np.hstack(images), cmap="gray_r")
    ax.set_title(title, loc="left", fontsize="medium")
    ax.set_axis_off()
plt.show()
