"""
The paper's method in two dimensions
====================================

`skpuot.PartialWPU` without a guide is the method of Chapel, Alaya and Gasso (2020). It
moves the prior's share of the unlabeled rows onto the labeled positives at the least
cost, and calls the rows that moved positive.
"""

# %%
import matplotlib.pyplot as plt
from sklearn.inspection import DecisionBoundaryDisplay

from skpuot import PartialWPU
from skpuot.datasets import make_pu_moons
from skpuot.plot import TransportPlanDisplay

X, y, y_true = make_pu_moons(40, 200, prior=0.4, random_state=0)

# %%
# With too low a prior, positives stay behind. With too high a one, negatives are pulled
# across the gap. The shaded region is where ``predict`` calls a new row positive.
fig, axes = plt.subplots(3, figsize=(6, 9.5), sharex=True, layout="constrained")
for ax, prior in zip(axes, [0.2, 0.4, 0.6], strict=True):
    model = PartialWPU(prior, guide=None).fit(X, y)
    DecisionBoundaryDisplay.from_estimator(
        model, X, response_method="predict", eps=0.3, cmap="Oranges", alpha=0.15, ax=ax
    )
    TransportPlanDisplay.from_estimator(model, X, y, ax=ax)
    accuracy = (model.transduction_ == y_true)[y == 0].mean()
    ax.set(title=f"prior={prior}: {accuracy:.0%} of U right", xticks=[], yticks=[])
plt.show()
