from experiments.benchmarks import wasserstein, word_movers
from experiments.models import features


def test_word_movers_benchmark_agrees_with_pot():
    assert word_movers.run(quick=True)["Difference from POT"].item() < 1e-6


def test_wasserstein_benchmark_is_accurate(data_home):
    assert wasserstein.run(quick=True)["Error"].max() < 0.005


def test_every_kind_of_text_feature_separates_made_up_topics():
    accuracy = features.measure("made-up", quick=True).groupby("features")["accuracy"]
    assert len(accuracy) == 4
    assert accuracy.max().min() > 0.7
