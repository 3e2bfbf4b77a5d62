"""Time and memory of one fit with every bridge, on two large tables."""

import numpy as np
import pandas as pd

from experiments.common import timed
from skpuot import PartialGWPU, TableEncoder

N_CLASSES, N_POSITIVES, N_PAIRS, N_SHARED, N_OWN = 10, 100, 100, 4, 30


def large_fit(n_source: int, n_unlabeled: int) -> dict[str, float]:
    """Seek one of ten overlapping clouds, which each side sees in its own columns."""
    rng = np.random.default_rng(0)
    n_rows = N_POSITIVES + n_source + n_unlabeled - N_PAIRS
    classes = rng.integers(N_CLASSES, size=n_rows)
    classes[:N_POSITIVES] = 0
    centres = rng.normal(size=(N_CLASSES, N_SHARED + 2 * N_OWN))
    table = pd.DataFrame(rng.normal(centres[classes])).add_prefix("x")
    names = list(table)
    shared, n_of_p = names[:N_SHARED], N_SHARED + N_OWN
    known, pool = table[names[:n_of_p]], table[shared + names[n_of_p:]][-n_unlabeled:]
    source = known[N_POSITIVES:][:n_source]
    model = PartialGWPU(
        1 / N_CLASSES,
        positives=known[:N_POSITIVES],
        source=source,
        shared=shared,
        encoder=TableEncoder(),
    )
    pairs = source.index.get_indexer(pool.index)
    found, seconds = timed(lambda: model.fit_predict(pool, pairs=pairs))
    return {
        "source": n_source,
        "pool": n_unlabeled,
        "precision": np.mean(classes[-n_unlabeled:][found == 1] == 0),
        "seconds": seconds,
    }
