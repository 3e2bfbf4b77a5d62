"""What else a user could do. Each is told the true prior, and flags its best k rows."""

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import euclidean_distances

from experiments.domains.bridges import BridgedDraw
from experiments.tasks import Draw

# Chosen for each peer on the tuned tasks.
LOGISTIC_C = 0.1
CORAL_COLUMNS, SUBSPACE_COLUMNS = 100, 40
N_NEIGHBORS, SPREADING = 8, 0.99
MAP_COLUMNS, MAP_RIDGE, WALK_STEPS = 40, 0.3, 5
CCA_COLUMNS, CCA_RIDGE = 10, 1.0


def f1_of_best(scores: np.ndarray, y_true: np.ndarray) -> float:
    """The F1 of flagging as many rows as there are positives."""
    return float(y_true[np.argsort(-scores, kind="stable")[: y_true.sum()]].mean())


def logistic(source: np.ndarray, labels: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Score the pool by a balanced linear classifier."""
    model = LogisticRegression(C=LOGISTIC_C, class_weight="balanced", max_iter=1000)
    return model.fit(source, labels).decision_function(pool)


# skada needs routing, and its import would leave that on for the whole process.
@config_context(enable_metadata_routing=True)
def adapted(draw: Draw, adapter: str, negatives: np.ndarray | None) -> np.ndarray:
    """Align the source to the pool with skada, and then classify.

    Without `negatives` from the source, the classifier sets the aligned P against U.
    """
    import skada

    P, U = draw.positives, draw.unlabeled
    source = P if negatives is None else np.vstack([P, negatives])
    X = np.vstack([source, U])
    domains = np.repeat([1, -1], [len(source), len(U)])
    if adapter == "coral":
        X = PCA(CORAL_COLUMNS, random_state=0).fit_transform(X)
        # Centring P alone would remove just what sets it apart from U.
        model = skada.CORALAdapter(assume_centered=negatives is None)
    else:
        n_columns = min(SUBSPACE_COLUMNS, len(source))
        model = skada.SubspaceAlignmentAdapter(n_columns, random_state=0)
    X = model.fit_transform(X, sample_domain=domains)
    if adapter == "subspace" and negatives is None:
        # The adapter has centred P, so its offset from U is put back.
        X[: len(P)] += model.pca_target_.transform(P.mean(axis=0, keepdims=True))
    n_training = len(X) if negatives is None else len(source)
    labels = np.arange(n_training) < len(P)
    return logistic(X[:n_training], labels, X[len(source) :])


def neighbor_links(U: np.ndarray) -> np.ndarray:
    """U's neighbour graph, by distance over local spacing as in ``PartialGWPU``."""
    distances = euclidean_distances(U) + np.diag(np.full(len(U), np.inf))
    spacing = np.sort(distances, axis=1)[:, :N_NEIGHBORS].sum(axis=1) + 1e-9
    nearest = np.argsort(distances / np.sqrt(spacing), axis=1)[:, :N_NEIGHBORS]
    starts = np.arange(len(U) + 1) * N_NEIGHBORS
    shape = len(U), len(U)
    links = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), starts), shape)
    return (links + links.T).toarray()


def spreading_kernel(U: np.ndarray) -> np.ndarray:
    """How far each row's label spreads over U's neighbour graph (Zhou et al., 2004)."""
    links = neighbor_links(U)
    scales = links.sum(axis=1) ** -0.5
    return np.linalg.inv(np.eye(len(U)) - SPREADING * scales[:, None] * links * scales)


def spread_labels(kernel: np.ndarray, rows: np.ndarray, draw: Draw) -> np.ndarray:
    """Score U from the answers for some rows: their mean, weighted by the kernel."""
    weights, labels = kernel[:, rows], draw.y_true[rows]
    doubt = np.median(weights.sum(axis=1)) + 1e-12
    scores = (weights @ labels + doubt * draw.prior) / (weights.sum(axis=1) + doubt)
    scores[rows] = 3 * labels - 1
    return scores


def cluster_centres(U: np.ndarray, n: int, seed: int) -> np.ndarray:
    """The row nearest to the centre of each of `n` clusters."""
    return KMeans(n, n_init=1, random_state=seed).fit_transform(U).argmin(axis=0)


def ridge_map(draw: BridgedDraw) -> np.ndarray:
    """Regress the paired source rows' likeness to P on the pool's components."""
    is_paired, pool = draw.pairs >= 0, _components(draw.unlabeled)
    likeness = _likeness(
        draw.positives, draw.source, draw.source[draw.pairs[is_paired]]
    )
    model = Ridge(MAP_RIDGE, fit_intercept=False)
    model.fit(pool[is_paired], likeness - likeness.mean())
    return _walk(draw.unlabeled, model.predict(pool))


def cca(draw: BridgedDraw) -> np.ndarray:
    """Classify the pool in the pairs' regularised canonical coordinates."""
    is_paired, pool = draw.pairs >= 0, _components(draw.unlabeled)
    known = _components(np.vstack([draw.source, draw.positives]))
    ends = known[draw.pairs[is_paired]], pool[is_paired]
    left, right = (
        np.linalg.inv(np.linalg.cholesky(x.T @ x + CCA_RIDGE * np.eye(x.shape[1]))).T
        for x in ends
    )
    u, weights, v = np.linalg.svd(left.T @ ends[0].T @ ends[1] @ right, False)
    known = (known @ left @ u * weights)[:, :CCA_COLUMNS]
    pool = (pool @ right @ v.T * weights)[:, :CCA_COLUMNS]
    source, positives = np.split(known, [len(draw.source)])
    return _walk(draw.unlabeled, _likeness(positives, source, pool))


def _components(rows: np.ndarray) -> np.ndarray:
    """Principal components, with a root mean square length of one."""
    rows = PCA(min(MAP_COLUMNS, *rows.shape), random_state=0).fit_transform(rows)
    return rows / np.sqrt(rows.var(axis=0).sum())


def _likeness(P: np.ndarray, source: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Score rows by a balanced kernel classifier of P against its source."""
    sizes = [len(P), len(source)]
    model = KernelRidge(0.005, kernel="rbf", gamma=1 / source.var(axis=0).sum())
    labels, weights = np.repeat([2.0, 0.0], sizes), 1 / np.repeat(sizes, sizes)
    return model.fit(np.vstack([P, source]), labels, weights).predict(rows)


def _walk(U: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Smooth scores by a lazy walk on U's neighbour graph."""
    links = neighbor_links(U)
    for _ in range(WALK_STEPS):
        scores = (scores + links @ scores / links.sum(axis=1)) / 2
    return scores
