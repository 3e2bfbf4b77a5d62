from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from experiments.field import list_tasks
from experiments.field.searches import (
    ablation,
    costs,
    habits,
    measures,
    peers,
)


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
    lengths = [measures.rows_to_recall(labels, 5, r) for r in (0.2, 0.6, 0.61, 1)]
    assert lengths == [1, 4, 7, 8]


def test_a_screening_starts_from_ten_papers(field_data):
    draw = measures.draw_of(list_tasks("screening", field_data)[0], 0)
    assert (draw.y.sum(), draw.y_true[draw.y == 0].sum()) == (10, 25)
    order = peers.refitted_linear(draw, 4, 0.95)
    assert len(set(order)) == len(order) < 150
    assert not draw.y[order].any()
    assert draw.y_true[order].sum() >= 24


def test_the_command(field_data, quick, capsys, monkeypatch):
    monkeypatch.setattr(measures, "N_ROUNDS", 4)
    parts = "one_fit", "learning", "linear"
    results = quick("searches", "--data", field_data, "--parts", *parts)
    assert "Biased tables | 200 to count" in capsys.readouterr().out
    run = results["learning"].iloc[0]
    assert 24 / 190 <= run["needed"] <= run["can_stop_read"]


@pytest.mark.filterwarnings("ignore")
def test_every_person_counts_and_none_stops_early(field_data, monkeypatch):
    monkeypatch.setattr(habits, "N_ROUNDS", 4)
    task = list_tasks("tables", field_data)[0]
    runs = pd.DataFrame(habits.people(task, 0)).set_index("person")
    assert runs["count_covered"].drop("Skips the hard rows").all()
    assert runs.loc["Notes only the hits", "count_warned"]
    assert runs.loc[["Careful", "Two who share", "A pool that grows"], "stopped"].all()
    assert not runs["early"].dropna().any()


def test_the_journals_benchmark(monkeypatch):
    monkeypatch.setattr(costs, "JOURNAL_ROUNDS", 5)
    figures = costs.journal(0, n_rows=20_000)
    assert 0.1 < figures["megabytes"] < 0.5


def test_every_part_that_is_switched_off_is_there():
    for _, module, constant, value in ablation.PARTS.values():
        assert getattr(import_module(f"skpuot.review.{module}"), constant) != value
