import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from experiments.benchmarks import cliffs, clouds, overheads, scale, wasserstein
from experiments.benchmarks.large_pool._files import write_pool
from experiments.paper import grid_search


def test_partial_w_reaches_pots_objective(data_home, quick):
    results = quick("benchmark", "--parts", "partial_w")
    assert results["partial_w"]["objective_error"].max() < 1e-7


def test_both_solvers_of_clouds_reach_pots_cost():
    assert clouds.run(quick=True)["error"].max() < 1e-9


def test_scale_closes_the_duality_gap():
    assert scale.measure(50, 2000)["duality_gap"] < 1e-9


def test_the_large_pool_holds_the_same_rows_in_both_forms(tmp_path):
    write_pool(tmp_path, 20, 500)
    table = pd.read_parquet(tmp_path / "table")
    assert_array_equal(table.pop("known"), np.load(tmp_path / "y.npy"))
    assert_array_equal(table, np.load(tmp_path / "X.npy"))


def test_every_cliff_closes_the_duality_gap():
    assert cliffs.run(quick=True)["duality_gap"].max() < 1e-9


def test_entropic_solvers_agree_with_pot_at_a_tight_tolerance(data_home):
    assert wasserstein.run(quick=True)["Error"].max() < 1e-3


def test_one_row_is_timed_beside_its_peer(data_home):
    assert list(overheads.run(quick=True)["beside"]) == ["KNeighborsClassifier"]


def test_the_encoder_is_timed_beside_its_peer(quick, capsys):
    quick("encoder")
    assert capsys.readouterr().out.count("`TfidfVectorizer`") == 2


def test_grid_search_on_real_data(data_home):
    assert grid_search.search("usps", 0.4, seed=0)["chosen"] == 0.4
