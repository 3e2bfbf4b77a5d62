"""Find the 0s, 4s and 6s among unlabeled digits, from 150 examples and no negatives."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import classification_report
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skpuot import PartialWPU
from skpuot.datasets import make_pu

X, y, y_true = make_pu(
    *load_digits(return_X_y=True),
    positive=(0, 4, 6),
    n_positive=150,
    n_unlabeled=1000,
    prior=0.3,
    random_state=0,
)
priors = np.arange(1, 10) / 10
search = GridSearchCV(
    make_pipeline(MinMaxScaler(), PartialWPU()),
    {"partialwpu__prior": priors},
    cv=StratifiedKFold(shuffle=True, random_state=0),
).fit(X, y)

model = search.best_estimator_[-1]
found, truth = model.transduction_[y == 0], y_true[y == 0]
print(f"Chosen prior: {model.prior_} (the true one is {truth.mean()})")
print(
    f"Found {found @ truth} of {truth.sum()} hidden positives in {found.sum()} picks\n"
)
print(classification_report(truth, found, target_names=["negative", "positive"]))

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
left.plot(priors, search.cv_results_["mean_test_score"], "o-")
left.axvline(truth.mean(), color="gray", linestyle="--", label="true prior")
left.set(xlabel="prior", ylabel="score on PU labels", title="Grid search")
left.legend()
points = PCA(2).fit_transform(X)[y == 0]
for name, is_shown, style in [
    ("negative", found + truth == 0, {"c": "lightgray"}),
    ("positive, found", found & truth, {"c": "tab:blue"}),
    ("positive, missed", truth > found, {"c": "tab:orange", "marker": "s"}),
    ("false alarm", found > truth, {"c": "tab:red", "marker": "x"}),
]:
    right.scatter(*points[is_shown == 1].T, s=16, label=name, **style)
right.set(title="The unlabeled digits (PCA)", xticks=[], yticks=[])
right.legend()
figure.savefig("demo.png", dpi=100)
print("Saved demo.png")
