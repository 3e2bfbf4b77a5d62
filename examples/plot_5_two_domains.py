"""
Find positives from another domain
==================================

Eighty handwritten 3s are known, but they were scanned differently from the pool.
`skpuot.PartialGWPU` uses shared columns if there are any. Without them it has only
shape to go by, says that it is in doubt, and asks for a few reviews.
"""

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE

from skpuot import AmbiguousMatchWarning, PartialGWPU, Review

images, digits = load_digits(return_X_y=True)
pool, is_three = images[:700], digits[:700] == 3
threes = images[700:][digits[700:] == 3][:80]
prior = is_three.mean()

# %%
# The same pixels, from a scanner that gives faint strokes on a grey ground: stack the
# two sets, and mark the known rows in ``y``.
X = np.vstack([0.7 * threes + 1, pool])
stacked = PartialGWPU(prior).fit(X, np.arange(len(X)) < len(threes))
print(f"Precision: {is_three[stacked.transduction_[len(threes) :]].mean():.2f}")

# %%
# Other columns: all that is known of each 3 is the ink in its eight rows and eight
# columns. P is now a parameter, and X is the pool alone.
squares = threes.reshape(-1, 8, 8)
profiles = np.hstack([squares.sum(axis=1), squares.sum(axis=2)])
review = Review(PartialGWPU(prior, positives=profiles, rescale=True), pool)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always", AmbiguousMatchWarning)
    in_doubt = review.model_
print(*(warning.message for warning in caught))

# %%
# Each answer rules a rival group in or out, and then sharpens the winner's border.
for _ in range(10):
    review.record({row: is_three[row] for row in review.suggest(1)})
print(f"Precision: {is_three[review.model_.transduction_ == 1].mean():.2f}")

# %%
# The probabilities over a map of the pool. Crosses are the reviewed rows.
points = TSNE(max_iter=300, random_state=0).fit_transform(pool)
panels = {
    "The true 3s": is_three,
    "Same columns": stacked.predict_proba(pool)[:, 1],
    "Other columns": in_doubt.predict_proba(pool)[:, 1],
    "Other columns, 10 reviews": review.model_.predict_proba(pool)[:, 1],
}
fig, axes = plt.subplots(2, 2, figsize=(8, 6.5), layout="constrained")
for ax, (title, chances) in zip(axes.flat, panels.items(), strict=True):
    dots = ax.scatter(*points.T, c=chances, s=10, vmin=0, vmax=1)
    ax.set(title=title, xticks=[], yticks=[])
ax.scatter(*points[review.labels_.index].T, marker="x", color="red")
fig.colorbar(dots, ax=axes, label="Probability of a 3", shrink=0.6)
plt.show()
