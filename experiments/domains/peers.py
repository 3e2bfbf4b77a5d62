"""What else a user could do. Each is told the true prior, and flags its best k rows."""

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances

from experiments.tasks import Draw

# Chosen for each peer on the tuned tasks.
LOGISTIC_C = 0.1
CORAL_COLUMNS, SUBSPACE_COLUMNS = 100, 40
N_NEIGHBORS, SPREADING = 8, 0.99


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


def spreading_kernel(U: np.ndarray) -> np.ndarray:
    """How far each row's label spreads over U's neighbour graph (Zhou et al., 2004).

    Distances are divided by the local spacing, as in the graph of ``PartialGWPU``.
    """
    distances = euclidean_distances(U) + np.diag(np.full(len(U), np.inf))
    spacing = np.sort(distances, axis=1)[:, :N_NEIGHBORS].sum(axis=1) + 1e-9
    nearest = np.argsort(distances / np.sqrt(spacing), axis=1)[:, :N_NEIGHBORS]
    starts = np.arange(len(U) + 1) * N_NEIGHBORS
    shape = len(U), len(U)
    links = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), starts), shape)
    links = (links + links.T).toarray()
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
