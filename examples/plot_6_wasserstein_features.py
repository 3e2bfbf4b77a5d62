"""
Wasserstein features for drifting spectra
=========================================

Each spectrum has two peaks, and the positives have theirs further apart. The whole
spectrum drifts, so two of a kind seldom share a bin. Transport sees how far mass has
moved, where the Euclidean distance only sees that it has.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from skpuot import PartialWPU
from skpuot.datasets import make_pu
from skpuot.features import LinearOTEmbedding, WassersteinFeatures

rng = np.random.default_rng(0)
is_wide = rng.random(600) < 0.4
centres, gaps = rng.uniform(80, 120, 600), rng.normal(np.where(is_wide, 50, 30), 3)
peaks = centres[:, None] + gaps[:, None] * [-0.5, 0.5]
spectra = np.exp(-((np.arange(200) - peaks[..., None]) ** 2) / 2).sum(axis=1)
X, y, y_true = make_pu(
    spectra, is_wide, n_positive=20, n_unlabeled=400, prior=0.3, random_state=0
)

steps = {
    "Raw bins": "passthrough",
    "Distances to ten references": WassersteinFeatures(random_state=0),
    "Linear embedding": LinearOTEmbedding(n_points=16, random_state=0),
}
for name, step in steps.items():
    found = make_pipeline(step, PartialWPU(prior=0.3, guide=None)).fit_predict(X, y)
    print(f"{name}: {(found == y_true)[y == 0].mean():.0%} of U right")

# %%
# In the linear embedding, the drift is one straight direction and the gap another.
fig, axes = plt.subplots(1, 3, figsize=(10, 3.3), layout="constrained")
for label in 0, 1:
    for row, spectrum in enumerate(X[y_true == label][:4], start=4 * label):
        axes[0].plot(spectrum + 1.2 * row, color=f"C{label}", linewidth=1)
axes[0].set(title="Eight spectra", xlabel="Bin", yticks=[])
views = {"PCA of the raw bins": X}
views["PCA of the linear embedding"] = steps["Linear embedding"].transform(X)
for ax, (title, features) in zip(axes[1:], views.items(), strict=True):
    points = PCA(2, random_state=0).fit_transform(features)
    for label, name in enumerate(["Negative", "Positive"]):
        ax.scatter(*points[y_true == label].T, s=8, label=name)
    ax.set(title=title, xticks=[], yticks=[])
fig.legend(*ax.get_legend_handles_labels(), loc="outside right center", markerscale=2)
plt.show()
