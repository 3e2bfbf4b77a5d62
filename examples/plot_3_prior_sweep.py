"""
Choose the prior with a grid search
===================================

The 0s, 4s and 6s are hidden among 1,000 unlabeled digits. The estimator's ``score``
needs only PU labels, so `sklearn.model_selection.GridSearchCV` can pick their share.
"""

# %%
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from skpuot import PartialWPU, prior_path
from skpuot.datasets import make_pu
from skpuot.plot import PriorPathDisplay

X, y, y_true = make_pu(
    *load_digits(return_X_y=True),
    positive=(0, 4, 6),
    n_positive=150,
    n_unlabeled=1000,
    prior=0.3,
    random_state=0,
)
priors = np.arange(1, 8) / 10
folds = StratifiedKFold(3, shuffle=True, random_state=0)
with TemporaryDirectory() as cache:  # With a memory, each fold learns only once.
    search = GridSearchCV(PartialWPU(memory=cache), {"prior": priors}, cv=folds).fit(
        X, y
    )

found = search.best_estimator_.transduction_
print(f"Chosen prior: {search.best_params_['prior']}")
print(f"Accuracy on the unlabeled digits: {(found == y_true)[y == 0].mean():.1%}")

# %%
# The cost of transport gives a second opinion, without held-out rows. It climbs fastest
# around the true prior, where the positives run out and negatives have to be moved.
# Both signs fade as the classes overlap.
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
left.plot(priors, search.cv_results_["mean_test_score"], ".-")
left.set(xlabel="Prior", ylabel="Held-out score on PU labels")
path = prior_path(PartialWPU(guide=None), X, y, np.arange(1, 15) / 20)
PriorPathDisplay.from_path(path, ax=right)
for ax in left, right:
    ax.axvline(0.3, color="gray", linestyle="--", label="True prior")
left.legend()
plt.show()
