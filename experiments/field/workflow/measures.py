"""What is recorded of one draw. Hidden labels only judge."""

from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from experiments.common import with_warnings
from experiments.field.peers import make_encoder, peer_scores
from experiments.field.suites import Draw
from skpuot import PartialWPU, explain, make_pu_pipeline, prior_path
from skpuot.metrics import pu_average_precision_score, pu_lift_score

# Bagging is left out, since it has no held-out score for a row of P.
PEERS = "forest", "logistic", "lightgbm", "nnpu"
PRIORS = [0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7]
TOP = 0.05


def ranking(draw: Draw, seed: int, method: str) -> dict:
    """A method's held-out scores, judged by the PU labels and by the hidden ones."""
    if method == "skpuot":
        model = make_pu_pipeline(draw.prior, random_state=seed).fit(draw.X, draw.y)
        scores = model["pu"].held_out_proba_
    else:
        scores = peer_scores(method, "tables", draw, seed)
    hidden = draw.y_true[draw.y == 0]
    best = np.argsort(-scores[draw.y == 0], kind="stable")[: round(TOP * len(hidden))]
    return {
        "estimate": pu_average_precision_score(draw.y, scores, prior=draw.prior),
        "true": draw.average_precision(scores),
        "lift": pu_lift_score(draw.y, scores, top=TOP),
        "true_lift": hidden[best].mean() / draw.prior,
    }


def sweep(X: np.ndarray, y: np.ndarray, memory: str | None) -> GridSearchCV:
    """The README's Pipeline and search. `memory` only saves time."""
    model = make_pipeline(StandardScaler(), PartialWPU(memory=memory))
    return GridSearchCV(model, {"partialwpu__prior": PRIORS}).fit(X, y)


def sweeps(draw: Draw, seed: int) -> list[dict]:
    """The prior and the F1 on U of a sweep, beside those of ``prior="auto"``."""
    X, y = make_encoder(draw.X).fit_transform(draw.X), draw.y

    def f1(found: np.ndarray) -> float:
        return f1_score(draw.y_true[y == 0], found[y == 0])

    with TemporaryDirectory() as folder:
        search, raised = with_warnings(sweep, X, y, folder)
        chosen, best = search.best_estimator_[-1], clone(search.best_estimator_)
        on_grid = prior_path(best, X, y, PRIORS).labels
        auto = best.set_params(partialwpu__prior="auto").fit(X, y)[-1]
    return [
        {
            "prior_true": draw.prior,
            "prior_auto": auto.prior_,
            "prior_sweep": chosen.prior_,
            "f1_best": max(map(f1, on_grid)),
            "f1_auto": f1(auto.transduction_),
            "f1_sweep": f1(chosen.transduction_),
            "warned": float(bool(raised)),
        }
    ]


def reasons(seed: int, n_rows: int = 4000) -> dict:
    """How often `reason_1` names the column that made a new row positive.

    Each of three columns makes a row positive when it passes a bound. Three others are
    correlated with those, and the rest is noise.
    """
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(2 * n_rows, 30))
    normal[:, 3:6] = 0.7 * (normal[:, :3] + normal[:, 3:6])
    table = pd.DataFrame(np.exp(normal / 2) * rng.lognormal(0, 2, 30)).add_prefix("c")
    causes = pd.DataFrame(normal[:, :3] > 2).add_prefix("c")
    is_positive = causes.any(axis=1)
    X, y = table[:n_rows], is_positive[:n_rows] & (rng.random(n_rows) < 0.4)
    new = table[n_rows:][is_positive[n_rows:]]
    model, record = make_pu_pipeline(random_state=seed).fit(X, y), {}
    for name, labels in ("with_y", y), ("without_y", None):
        named = explain(model, new, X, labels)["reason_1"].str.partition(" ")[0]
        hits = [causes.loc[row].get(column, False) for row, column in named.items()]
        record[name] = np.mean(hits)
    return record
