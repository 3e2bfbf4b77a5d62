import pandas as pd

from experiments.benchmarks import wasserstein, word_movers
from experiments.common import ROOT, results_path
from experiments.models import features


def test_word_movers_benchmark_agrees_with_pot():
    assert word_movers.run(quick=True)["Difference from POT"].item() < 1e-6


def test_wasserstein_benchmark_is_accurate(data_home):
    assert wasserstein.run(quick=True)["Error"].max() < 0.005


def test_every_kind_of_text_feature_separates_made_up_topics():
    accuracy = features.measure("made-up", quick=True).groupby("features")["accuracy"]
    assert len(accuracy) == 4
    assert accuracy.max().min() > 0.7


def test_the_docs_hold_the_stored_accuracies():
    page = (ROOT / "docs/results/features.md").read_text("utf-8")
    tables = features.render(pd.read_csv(results_path("features")))
    assert [title for title, table in tables.items() if table in page] == [
        "digits",
        "documents",
    ]
