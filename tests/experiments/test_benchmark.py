import pytest

from experiments.benchmarks import _command as benchmark
from experiments.benchmarks import partial_w, scale
from experiments.paper import grid_search


def test_partial_w_reaches_pots_objective(data_home):
    assert partial_w.run(quick=True)["objective_error"].max() < 1e-7


def test_scale_closes_the_duality_gap():
    assert scale.measure(50, 2000)["duality_gap"] < 1e-9


def test_quick_run_writes_nothing(data_home, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("experiments.common.tables.ROOT", tmp_path)
    benchmark.main(["partial_w", "--quick"])
    assert "speedup" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())


def test_unknown_topic(capsys):
    with pytest.raises(SystemExit):
        benchmark.main(["speed"])
    assert "partial_w" in capsys.readouterr().err


def test_grid_search_on_real_data(data_home):
    assert grid_search.search("usps", 0.4, seed=0)["chosen"] == 0.4
