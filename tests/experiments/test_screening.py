import numpy as np
import pandas as pd
import pytest

from experiments import ablation
from experiments.field import list_tasks
from experiments.screening import experiment, readers
from experiments.screening.reviews import list_reviews


@pytest.fixture
def data(tmp_path):
    """Two reviews, in which the first twelve papers share some words."""
    rng, words = np.random.default_rng(0), [f"w{k}" for k in range(1200)]
    truth = np.arange(200) < 12
    texts = [" ".join([*rng.choice(words, 30), *words[: 5 * x]]) for x in truth]
    table = pd.DataFrame({"title": "On it", "abstract": texts, "positive": 1 * truth})
    (tmp_path / "abstracts").mkdir()
    for name in "ab":
        table.to_csv(tmp_path / f"abstracts/{name}.csv", index=False)
    return tmp_path


def test_the_loss_is_the_share_of_irrelevant_papers_read_before_a_relevant_one(
    data, monkeypatch
):
    def backwards(papers, known, seed):
        return np.setdiff1d(np.arange(200), known)[::-1]

    monkeypatch.setitem(readers.READERS, "backwards", backwards)
    first, second = list_reviews(data)
    assert (first.set_aside, second.set_aside) == (True, False)
    figures = experiment.measure("backwards", 1, first, 0)
    assert (figures["loss"], figures["needed"]) == (1, 1)


def test_a_search_reads_the_relevant_papers_first(data, quick, capsys):
    results = quick("screening", "--data", data, "--methods", "skpuot", "svm")
    runs = results["screening"].set_index("reader")
    assert runs["loss"].max() < 0.05
    assert runs.loc["skpuot", "needed"] < 0.1 < 0.8 < runs.loc["skpuot", "stopped"]
    assert "set aside" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_ablation_reaches_every_part(field_data):
    task = list_tasks("tables", field_data)[0]
    results = pd.DataFrame(ablation.measure("tables", task))
    assert results["part"].tolist() == list(ablation.CHANGES)
    assert results["score"].nunique() > 3
