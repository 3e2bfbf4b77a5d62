"""Every estimator reads sparse rows as it reads dense ones, whatever their indices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.utils import get_tags

from skpuot import PartialWPU
from skpuot.datasets import make_pu_blobs
from tests.compatibility.cases import cases, outputs

FOREST = PartialWPU(0.3, guide=ExtraTreesClassifier(5, random_state=0))
CASES = {
    name: (model, X, y)
    for name, model, X, y in [
        *cases(),
        ("PartialWPU-forest", FOREST, *make_pu_blobs(12, 40, random_state=0)[:2]),
    ]
    if isinstance(X, np.ndarray) and get_tags(model).input_tags.sparse
}


@pytest.mark.filterwarnings("ignore::UserWarning")  # The data is too small to fit well.
@pytest.mark.parametrize("name", CASES)
def test_sparse_rows_with_64_bit_indices(name):
    model, X, y = CASES[name]
    narrow, wide = sparse.csr_array(X), sparse.csr_array(X)
    wide.indices, wide.indptr = np.int64(wide.indices), np.int64(wide.indptr)
    fitted = clone(model).fit(wide, y)
    found = outputs(fitted, wide)
    assert wide.indices.dtype == np.int64
    for expected in outputs(clone(model).fit(narrow, y), narrow), outputs(fitted, X):
        for method, values in expected.items():
            assert_allclose(found[method], values, atol=1e-5, err_msg=method)
