"""
Average shapes with a barycenter
================================

The mean of some images lays them over each other. Their Wasserstein barycenter moves
their mass instead, and so keeps the shape that they share.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

from skpuot.plot import BarycenterDisplay
from skpuot.solvers import barycenter

grid = (40, 40)
down, across = np.indices(grid)


def ring(row, column, radius):
    distances = np.hypot(down - row, across - column)
    return np.exp(-((distances - radius) ** 2) / 2).ravel()


rings = [ring(11, 11, 6), ring(13, 28, 8), ring(28, 13, 9), ring(29, 29, 7)]
BarycenterDisplay.from_histograms(rings, support=grid, reg=1, debias=True)
plt.show()

# %%
# With two histograms and changing weights, it gives the steps from one to the other.
cross = (np.minimum(abs(down - 26), abs(across - 26)) < 2) & (
    np.maximum(abs(down - 26), abs(across - 26)) < 10
)
pair = [rings[0], cross.ravel()]
fig, axes = plt.subplots(1, 5, figsize=(9, 2.2), layout="constrained")
for ax, share in zip(axes, np.linspace(0, 1, 5), strict=True):
    step = barycenter(pair, support=grid, weights=[1 - share, share], reg=1, tol=1e-3)
    ax.imshow(step.histogram.reshape(grid), cmap="gray_r")
    ax.set(title=f"{share:.0%}", xticks=[], yticks=[])
plt.show()
