from types import SimpleNamespace

import pandas as pd

from experiments.field import Draw, messy_tables
from skpuot.datasets import make_pu_blobs


def test_each_mess_is_measured_beside_the_clean_table():
    X, y, y_true = make_pu_blobs(30, 200, prior=0.1, separation=6, random_state=0)
    task = SimpleNamespace(draw=lambda seed: Draw(pd.DataFrame(X), y, y_true))
    found = messy_tables.measure(task, 0)
    assert list(found) == ["clean", *messy_tables.MESSES]
    assert min(found.values()) > 0.8
