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


def test_a_sweep_has_the_same_scores_without_memory(draw, monkeypatch):
    monkeypatch.setattr(measures, "PRIORS", [0.1, 0.3])
    cached, plain = (measures.sweep(draw, 0, memory=flag) for flag in (True, False))
    assert list(cached.cv_results_["mean_test_score"]) == list(
        plain.cv_results_["mean_test_score"]
    )


def test_the_cause_of_new_rows_is_named():
    assert measures.reasons(0, n_rows=1500)["with_y"] >= 0.9
