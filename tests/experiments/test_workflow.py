import pandas as pd
import pytest

from experiments.field import Draw
from experiments.field.workflow import measures
from skpuot.datasets import make_pu_blobs

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def draw():
    X, y, truth = make_pu_blobs(100, 600, prior=0.2, separation=2, random_state=0)
    return Draw(pd.DataFrame(X[:500]), y[:500], truth[:500])


@pytest.mark.parametrize("method", ["logistic", "skpuot"])
def test_estimates_lie_near_the_truth(method, draw):
    record = measures.ranking(draw, 0, method)
    assert record["estimate"] == pytest.approx(record["true"], abs=0.15)


def test_a_sweep_is_no_better_than_the_best_prior(draw, monkeypatch):
    monkeypatch.setattr(measures, "PRIORS", [0.02, 0.2])
    [record] = measures.sweeps(draw, 0)
    assert record["prior_sweep"] == 0.2
    assert record["f1_sweep"] == pytest.approx(record["f1_best"], abs=0.02)


def test_the_cause_of_new_rows_is_named():
    assert measures.reasons(0, n_rows=1500)["with_y"] >= 0.9
