import copy
import multiprocessing
import os
import pickle
import sqlite3
import time
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skpuot import PartialWPU, Review
from skpuot.datasets import make_pu_blobs
from tests.review.conftest import FirstColumn, normal_scores

X, Y, TRUTH = make_pu_blobs(30, 300, prior=0.15, separation=3, random_state=0)
FRAME = pd.DataFrame(X, [f"{k:04}" for k in range(len(X))], ["a", "b"])
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks its writers")
forks = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a search? #1.db"


def open_search(path, rows=X, y=Y):
    return Review(PartialWPU(0.15, guide=None), rows, y, journal=path)


def begin(path, rows=X):
    review = open_search(path, rows)
    review.record(dict.fromkeys(review.suggest(5), "yes"))
    return review


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as file, file:
        file.execute(statement)


def test_a_search_that_pauses_after_every_call_ends_as_one_that_never_did(path):
    steady, n_rounds = open_search(None), 0
    while not steady.can_stop(0.7):
        assert not open_search(path).can_stop(0.7)
        aim, n_rounds = ("find", "find", "count")[n_rounds % 3], n_rounds + 1
        rows = steady.suggest(7, aim=aim)
        assert open_search(path).suggest(7, aim=aim).equals(rows)
        for review in steady, open_search(path):
            review.record({row: TRUTH[row] for row in rows})
    resumed = open_search(path)
    assert resumed.can_stop(0.7)
    assert resumed.estimate() == steady.estimate()
    assert resumed.labels_.equals(steady.labels_)
    tables = (review.history_.drop(columns="time") for review in (resumed, steady))
    pd.testing.assert_frame_equal(*tables)


def test_counts_and_stops_need_no_model(path, monkeypatch):
    expected = begin(path).status()
    monkeypatch.setattr(PartialWPU, "fit", None)
    assert open_search(path).status() == expected


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array, list])
def test_unnamed_rows_may_grow_at_the_end_but_not_change(path, form):
    labels = begin(path, form(X)).labels_
    for changed in X[::-1], np.where(np.arange(330)[:, None] == 77, 0.5, X):
        with pytest.raises(ValueError, match="have no names, and differ"):
            open_search(path, form(changed))
    grown = open_search(path, form(np.r_[X, X[:3] + 1]), np.r_[Y, 0, 0, 1])
    assert grown.labels_.equals(labels)
    assert list(grown.history_.query("event == 'added'")["row"]) == [330, 331, 332]


def test_unnamed_rows_survive_a_csv_file_and_a_change_of_dtype(path, tmp_path):
    table = pd.DataFrame({"x": X[:, 0], "n": np.arange(330), "t": ["é", None] * 165})
    Review(FirstColumn(), table, Y, journal=path).record({300: 1})
    table.loc[330] = 0.0, np.nan, "new"
    table.to_csv(tmp_path / "rows.csv", index=False)
    again = pd.read_csv(tmp_path / "rows.csv")
    assert len(Review(FirstColumn(), again, np.r_[Y, 0], journal=path).labels_) == 1


def test_named_rows_may_change_and_move(path):
    review = begin(path, FRAME)
    resumed = open_search(path, FRAME[::-1].assign(c=1.0), Y[::-1])
    assert resumed.labels_.equals(review.labels_)
    assert resumed.estimate() == review.estimate()


def test_names_stay_text(path):
    names = ["007", "7", "7.50", "1e3", "x'); DROP TABLE events;--", "a\0b", "é😀"]
    table = pd.DataFrame(X[:9], pd.Index([*names, "p", "q"], dtype=object))
    y = np.arange(9) > 6
    for name in names:
        open_search(path, table, y).record({name: "no"}, reviewer=name)
    history = open_search(path, table, y).history_
    assert list(history["row"]) == list(history["reviewer"]) == names
    with pytest.raises(ValueError, match="then the same: 1, '1'"):
        open_search(path, table.set_axis([1, "1", *range(2, 9)]), y)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[data.rindex(b"reviewer")] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (
            lambda path: path.write_text("row,answer\n" * 50),
            "damaged, or is no journal",
        ),
        (lambda path: os.truncate(path, 5000), "damaged"),
        (lambda path: os.truncate(path, 1), "damaged"),
        (flip_a_bit, "damaged at event"),
        (lambda path: run_sql(path, "DELETE FROM events WHERE number = 2"), "damaged"),
        (lambda path: run_sql(path, "DROP TABLE events"), "damaged"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "no journal"),
        (lambda path: run_sql(path, "PRAGMA user_version = 3"), "newer release"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_alone(path, harm, message):
    begin(path)
    harm(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        open_search(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("rows", "y", "message"),
    [
        (FRAME.add_prefix("x", axis=0), Y, "another search.*lacks the rows"),
        (FRAME, Y * (Y.cumsum() > 1), "moves the rows '0[0-9]+' from P to U"),
        (FRAME + 1, Y, "another search.*meant other rows before"),
    ],
)
def test_the_file_of_another_search_is_refused(path, rows, y, message):
    begin(path, FRAME)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        open_search(path, rows, y)
    assert path.read_bytes() == before


def test_a_file_that_goes_away_is_not_started_afresh(path):
    review = begin(path)
    path.unlink()
    with pytest.raises(OSError, match="could not be used"):
        review.record({0: 1})
    begin(path)
    with pytest.raises(ValueError, match="has been replaced"):
        review.record({0: 1})


def test_searches_on_one_file_see_each_other(path):
    first = begin(path, FRAME)
    second = pickle.loads(pickle.dumps(first))
    mine, yours = first.suggest(9, reviewer="Ana"), second.suggest(9, reviewer="Bo")
    assert mine.intersection(yours).empty
    second.record(dict.fromkeys(yours, "no"))
    assert len(first.labels_) == 14
    new = FRAME[:2].add_prefix("new", axis=0)
    first.add(new)
    second.record(dict.fromkeys(mine, "no"))
    assert len(first.labels_) == 23
    for call in lambda: second.suggest(1), lambda: open_search(path, FRAME):
        with pytest.raises(ValueError, match=r"'new0000'.* Resume with the new rows"):
            call()
    second.add(new)
    assert (second.history_["event"] == "added").sum() == 2


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_answers_on_a_copy_reach_neither_the_search_nor_its_file(path, copier):
    review = begin(path, FRAME)
    before, twin = path.read_bytes(), copier(review)
    twin.record(dict.fromkeys(twin.suggest(4), "no"))
    twin.add(FRAME[:2].add_prefix("new", axis=0))
    assert (len(twin.labels_), len(review.labels_)) == (9, 5)
    assert path.read_bytes() == before


def test_a_path_may_begin_with_a_tilde(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    begin("~/a.db")
    assert len(open_search(tmp_path / "a.db").labels_) == 5


def test_sqlite_gets_a_path_as_it_is(path, monkeypatch):
    """As a URI, a Windows network path would have a host, which SQLite refuses."""
    connect = Mock(wraps=sqlite3.connect)
    monkeypatch.setattr(sqlite3, "connect", connect)
    begin(path)
    assert connect.call_args == ((path.resolve(),), {"timeout": 60})


def test_a_full_disk_gives_an_error_and_loses_nothing(path, monkeypatch):
    def connect_to_full_disk(*args, connect=sqlite3.connect, **kwargs):
        file = connect(*args, **kwargs)
        file.execute("PRAGMA max_page_count = 1")  # The file may not grow.
        return file

    review, rows = begin(path), np.flatnonzero(Y == 0)[:100]
    answers = review.labels_.to_dict()

    def fill():
        for row in rows:
            review.record({row: "no"})
            answers[row] = False

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_to_full_disk)
        with pytest.raises(OSError, match=r"disk is full.*changed nothing"):
            fill()
    assert review.labels_.to_dict() == open_search(path).labels_.to_dict() == answers
    fill()
    assert open_search(path).labels_.to_dict() == answers
    assert len(answers) >= 100


def large_search(path):
    return Review(FirstColumn(), *normal_scores(100, 4000)[:2], journal=path)


def write_until_killed(review, first, n_saved):
    for row in range(first, 4000, 2):
        review.record({row: "yes", row + 1: "no"})
        n_saved.value = row + 2


@needs_fork
@forks
def test_a_killed_writer_loses_no_answer(path):
    context, rng = multiprocessing.get_context("fork"), np.random.default_rng(0)
    n_saved, n_answers, review = context.RawValue("i"), 0, large_search(path)
    for _ in range(100):
        arguments = review, n_answers, n_saved
        writer = context.Process(target=write_until_killed, args=arguments)
        writer.start()
        while n_saved.value <= n_answers and writer.is_alive():
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.004))
        writer.kill(), writer.join()
        labels = review.labels_.sort_index()
        assert len(labels) in (n_saved.value, n_saved.value + 2)
        assert list(labels) == [True, False] * (len(labels) // 2)
        n_answers = len(labels)
    assert len(large_search(path).labels_) == n_answers >= 200


def work(path, reviewer):
    review = large_search(path)
    for _ in range(25):
        rows = review.suggest(2, reviewer=reviewer)
        review.record(dict.fromkeys(rows, "no"), reviewer=reviewer)


@needs_fork
@forks
def test_two_processes_lose_nothing_and_read_nothing_twice(path):
    context = multiprocessing.get_context("fork")
    workers = [context.Process(target=work, args=(path, name)) for name in "AB"]
    for step in "start", "join":
        for worker in workers:
            getattr(worker, step)()
    assert [worker.exitcode for worker in workers] == [0, 0]
    answers = large_search(path).history_.query("event == 'answered'")
    assert answers["row"].nunique() == 100
    assert answers["reviewer"].value_counts().to_dict() == {"A": 50, "B": 50}
