"""Score rows by a guide of release 0.1 or 0.2, exactly as those releases did."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.utils import Bunch

from skpuot._storage._records import stored
from skpuot._utils import FloatArray, IndexArray, Matrix, load_rows, row_blocks

_FAR = 1e3


@stored("guide of format 2")
@dataclass(frozen=True)
class BunchGuide:
    """The Bunch that was stored as `guide_`."""

    fitted: Bunch

    def score(self, X: Matrix, rows: IndexArray, n_jobs: int | None) -> FloatArray:
        """Return the rewards of some rows of X."""
        blocks = row_blocks(len(rows), 32 * X.shape[1] + 20_000, max_mib=256)
        scores = [_score(self.fitted, load_rows(X, rows[block])) for block in blocks]
        return self.fitted.unit * np.concatenate(scores)


def look_up(memory: Bunch, X: Matrix) -> FloatArray:
    """Return the value that release 0.2 stored for a training row, or else NaN."""
    units = np.full((X.shape[1], 1), memory.usual_unit)
    units[memory.seen, 0] = memory.units
    directions = np.random.RandomState(0).normal(size=(len(units), 3)) / units
    projected = (_fill_gaps(X, None) @ directions).clip(-1e100, 1e100)
    distances, nearest = memory.rows.query(projected)
    return np.where(distances <= 1e-5, memory.stored[nearest], np.nan)[:, 0]


def _score(guide: Bunch, X: Matrix) -> FloatArray:
    scores = np.full(X.shape[0], guide.intercept)
    for weight, classifiers in guide.get("rounds", []):
        scores += weight * np.mean([_classify(x, X) for x in classifiers], axis=0)
    views = _views(guide.views, X) if "views" in guide else Bunch()
    for learner in guide.get("learners", []):
        mean = np.vstack([_member(x, views) for x in learner.members]).mean(axis=0)
        (low, high), levels = learner.scale[0, [0, -1]], learner.scale
        beyond = (mean - mean.clip(low, high)) / (max(high - low, 1e-3) / 10)
        ranks = np.interp(mean.round(8), *levels) + np.arcsinh(beyond)
        scores += learner.weight * ranks.clip(max=learner.top)
    if "coefficients" in guide:
        scores += _kernel(views, guide.landmarks) @ guide.coefficients
    for weight, trees in guide.get("forests", []):
        scores += weight * np.mean([x.predict(views.ranked) for x in trees], axis=0)
    known = look_up(guide.memory, X) if "memory" in guide else scores
    return np.where(np.isnan(known), scores, known)


def _classify(model: Bunch, X: Matrix) -> FloatArray:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
    return np.arctan(model.decision_function(X))


def _member(member: Bunch, views: Bunch) -> FloatArray:
    if member.learner == "kernel":
        return _kernel(views, member.landmarks) @ member.slopes
    if member.learner == "nearness":
        distances = np.sort(euclidean_distances(views.scaled, member.positives))
        return -distances[:, : max(1, len(member.positives) // 4)].mean(axis=1)
    X = (views.given if member.learner == "centroid" else views.scaled)[
        :, member.columns
    ]
    if member.learner == "boosting":
        return member.model.decision_function(X)
    if member.learner == "oblique":
        X = np.hstack([X, X[:, member.rotated] @ member.axes])
    if "trees" in member:
        return np.array([tree.predict(X) for tree in member.trees])
    if member.learner == "focused":
        X = rbf_kernel(X * member.stretch, member.landmarks, gamma=0.7)
    if member.learner == "additive":
        X = X.clip(member.lower, member.upper)
    return X @ member.slopes + member.intercept


def _kernel(views: Bunch, landmarks: tuple[Matrix, FloatArray]) -> FloatArray:
    given, ranked = map(rbf_kernel, (views.given, views.ranked), landmarks, (2, 2))
    return (given + ranked) / 2 + 1


def _views(fitted: Bunch, X: Matrix) -> Bunch:
    X = _fill_gaps(X, fitted.center)
    if fitted.center is None:
        given, busiest = X / fitted.unit, X[:, fitted.columns].toarray()
        given.data = given.data.clip(-_FAR, _FAR)
    else:
        given = ((X - fitted.center) / fitted.unit).clip(-_FAR, _FAR)
        busiest = X[:, fitted.columns]
    ranks = np.empty_like(busiest)
    for column, knots in enumerate(fitted.knots):
        within = np.append(busiest[:, column].clip(knots[0], knots[-1]), knots[[0, -1]])
        counts = knots.searchsorted(within) + knots.searchsorted(within, "right")
        ranks[:, column] = (counts[:-2] - counts[-2]) / max(counts[-1] - counts[-2], 1)
    views = Bunch(given=given, ranked=ranks / fitted.rank_unit)
    if "ranges" in fitted:
        values = (busiest - fitted.knots[:, 64]) * (2 / fitted.ranges)
        views.scaled = np.arcsinh(values.clip(-_FAR, _FAR).astype(np.float32)) / 2
    return views


def _fill_gaps(X: Matrix, center: FloatArray | None) -> Matrix:
    """Return dense rows with the center in their gaps, or sparse ones with zero."""
    if center is not None:
        X = X.toarray() if sparse.issparse(X) else X
        return np.where(np.isnan(X), center, X)
    X = sparse.csr_array(X, dtype=np.float64, copy=True)
    X.data[np.isnan(X.data)] = 0
    return X
