import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from experiments.field import list_tasks
from experiments.field.searches import counts, habits, journal, peers, replay, stops


def test_the_peers_rule_is_the_least_chance_over_all_runs():
    labels = np.random.default_rng(0).random(150) < np.geomspace(0.9, 0.01, 150)
    n_if_missed = int(labels.sum() / 0.9) + 1
    least = min(
        hypergeom.cdf(
            labels[start:].sum(),
            300 - start,
            n_if_missed - labels[:start].sum(),
            150 - start,
        )
        for start in range(150)
    )
    assert 0.01 < least < 0.9
    assert peers.hypergeometric_rule(labels, 300, 0.9, 1 - least * 1.001)
    assert not peers.hypergeometric_rule(labels, 300, 0.9, 1 - least * 0.999)


def test_rows_to_recall():
    labels = np.array([1, 0, 1, 1, 0, 0, 1, 1])
    lengths = [counts.rows_to_recall(labels, 5, r) for r in (0.2, 0.6, 0.61, 1)]
    assert lengths == [1, 4, 7, 8]


def test_a_screening_starts_from_ten_papers(field_data):
    draw = replay.draw_of(list_tasks("screening", field_data)[0], 0)
    assert (draw.y.sum(), draw.y_true[draw.y == 0].sum()) == (10, 25)


def test_a_given_order_is_read_as_it_stands():
    labels = np.arange(1000) < 100
    figures = stops.read_to_the_stop(replay.FixedRanking.in_order(labels), 0, ("peer",))
    assert (figures["needed"], figures["peer_recall"]) == (0.095, 1)


def test_the_command(field_data, quick, capsys, monkeypatch):
    monkeypatch.setattr(stops, "N_ROUNDS", 4)
    parts = "one_fit", "biased", "stopping", "duplicates"
    results = quick("searches", "--data", field_data, "--parts", *parts)
    assert "| refused |" in capsys.readouterr().out
    assert results["biased"]["count_recall"].notna().tolist() == [0, 0, 1, 1]
    assert results["stopping"].eval("needed <= can_stop_read").all()
    copies = results["duplicates"].set_index("has_keys")
    assert copies.loc[True, "repeats"] == 0 < copies.loc[False, "repeats"]
    assert copies["flow_is_right"].to_dict() == {False: False, True: True}


@pytest.mark.filterwarnings("ignore")
def test_every_person_counts_and_none_stops_early(field_data, monkeypatch):
    monkeypatch.setattr(habits, "N_ROUNDS", 2)
    task = list_tasks("tables", field_data)[0]
    runs = pd.DataFrame(habits.skipping(task, 0)).set_index("person")
    assert list(runs.index[runs["count_warned"]]) == ["Notes only the hits"]
    runs = pd.DataFrame(habits.erring(task, 0)).set_index("person")
    assert runs["last_ratio"].idxmax() == "One reader"
    assert not runs["early"].drop("One reader").any()


def test_the_journals_benchmark(monkeypatch):
    monkeypatch.setattr(journal, "JOURNAL_ROUNDS", 5)
    figures = journal.journal(0, n_rows=20_000)
    assert 0.1 < figures["megabytes"] < 1
