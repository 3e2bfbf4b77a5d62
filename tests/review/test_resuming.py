"""Tables change between two sittings, and an answer stays with its thing."""

import io

import numpy as np
import pandas as pd
import pytest

from skpuot import Review
from tests.review.conftest import FirstColumn, normal_scores

pytestmark = pytest.mark.filterwarnings("error")


def customers(things):
    """Cells that follow from the thing's number, which the search does not see."""
    things = np.asarray(things)
    cells = {"x": np.sin(things), "age": things * 37 % 61, "plan": things % 3}
    return pd.DataFrame(cells, pd.Index(things + 1000, name="id"))


class NumbersOnly(FirstColumn):
    def _margin(self, X):
        return X.iloc[:, 0].to_numpy(float)

    def _training_scores(self, X, is_labeled):
        return (self._margin(X),) * 3


@pytest.fixture
def resume(tmp_path):
    def open_search(table, y=None):
        y = table.index.isin(range(1000, 1010)) if y is None else y
        return Review(NumbersOnly(), table, y, journal=tmp_path / "a.db")

    return open_search


TABLE = customers(range(300))
LAST = TABLE.index[-40:]


def renamed(table, old, new):
    return table.rename(index=dict(zip(old, new, strict=True)))


def with_new_ids(table):
    return renamed(table, table.index[10:], np.roll(table.index[10:], 1))


def next_month(table):
    return table.assign(x=table["x"] + 0.37, note="new column")


@pytest.mark.parametrize(
    "change",
    [
        with_new_ids,
        lambda table: with_new_ids(next_month(table)),
        lambda table: renamed(table, table.index[10::3], table.index[10::3][::-1]),
        lambda table: renamed(table, LAST[:2], LAST[1::-1]),
        lambda table: renamed(table, LAST, LAST + 5000),
        lambda table: pd.concat([table[:-1], customers([777]).set_axis(LAST[-1:])]),
    ],
    ids=["all", "next month", "within a plan", "two", "unused ids", "a reused id"],
)
def test_ids_that_were_handed_out_anew_are_refused(resume, tmp_path, change):
    resume(TABLE).record(dict.fromkeys(LAST, "no"))
    before = (tmp_path / "a.db").read_bytes()
    with pytest.raises(ValueError, match=r"meant other rows before.*never changes"):
        resume(change(TABLE))
    assert (tmp_path / "a.db").read_bytes() == before


def test_shuffled_line_numbers_of_a_reordered_pool_are_refused(resume):
    def table(pool):
        stacked = pd.concat([TABLE[:10], pool], ignore_index=True)
        stacked = stacked.sample(frac=1, random_state=0)
        return stacked, stacked.index < 10

    review = resume(*table(TABLE[10:]))
    review.record(dict.fromkeys(review.suggest(20), "no"))
    assert len(resume(*table(TABLE[10:])).labels_) == 20
    with pytest.raises(ValueError, match="meant other rows"):
        resume(*table(TABLE[10:][::-1]))


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(x=table["x"].mask(table.index.isin(LAST[:5]), 3.0)),
        lambda table: table.assign(age=table["age"].mask(table.index % 2 == 0)),
        lambda table: table.assign(age=table["age"].astype(str) + " years"),
        lambda table: pd.read_csv(io.StringIO(table.to_csv()), index_col=0),
        lambda table: table.drop(columns="age").astype("float32"),
        lambda table: (table * 2 + 1).add_suffix("_2"),
        next_month,
    ],
)
def test_edits_and_updates_are_fine(resume, change):
    resume(TABLE).record(dict.fromkeys(LAST, "no"))
    assert resume(change(TABLE)).labels_.index.equals(LAST)
    with pytest.raises(ValueError, match="meant other rows"):
        resume(with_new_ids(change(TABLE)))


def test_a_fresh_export_resumes_and_the_log_tells_what_changed(resume):
    review = resume(TABLE)
    yes, no, unread, other = review.suggest(4)
    review.record({yes: "yes", no: "no"})
    export = pd.concat([TABLE.drop([yes, unread]), customers([300])])
    y = export.index.isin([*range(1000, 1010), no, other])
    for _ in range(2):
        review = resume(export, y)
    changes = review.history_.query("event not in ['offered', 'answered']")
    assert changes.groupby("event")["row"].agg(set).to_dict() == {
        "added": {1300},
        "left": {yes, unread},
        "known": {no, other},
    }
    assert review.labels_.to_dict() == {yes: True, no: True, other: True}
    assert set(review.shortlist(reasons=0).index) == set(export.index[~y])
    flow = review.report()
    assert (flow.found, flow.removed, flow.included, flow.unread) == (301, 1, 3, 287)

    review = resume(customers(range(301)))
    assert review.labels_.to_dict() == {yes: True, no: False}
    assert list(review.suggest(2)) == [unread, other]


def test_rows_that_leave_unread_are_not_counted_and_are_feared_on_their_return(
    tmp_path,
):
    X, y, truth = normal_scores(gap=4)
    table, truth = pd.DataFrame(X).rename_axis("id"), pd.Series(truth)

    def resume(rows):
        return Review(
            FirstColumn(), table.loc[rows], y[rows], journal=tmp_path / "a.db"
        )

    review = resume(table.index)
    review.record(truth[review.suggest(20)])
    gone = review.suggest(30)
    review = resume(table.index.drop(gone))
    review.record(truth[review.suggest(1500)])
    assert review.estimate().count == pytest.approx(100 - truth[gone].sum(), abs=2)
    assert review.can_stop()
    review = resume(table.index)
    assert not review.can_stop()
    assert review.suggest(30).equals(gone)
    assert not review.can_stop()


@pytest.mark.parametrize("seed", range(12))
def test_no_answer_ever_moves_to_another_thing(resume, seed):
    rng, answers, n_resumed = np.random.default_rng(seed), {}, 0
    things = pd.Series(np.arange(80), customers(range(80)).index)  # By their names.
    thing_of = {}
    for turn in range(14):
        new, renumbers = things.sample(frac=1, random_state=rng), turn % 3 == 2
        if turn:
            new = new[(new < 5) | (rng.random(len(new)) > 0.08)]
            added = 80 + 10 * turn + np.arange(rng.integers(1, 6))
            new = pd.concat([new, pd.Series(added, added + 1000)]).rename_axis("id")
        if renumbers:
            names, moved = new.index.to_numpy().copy(), rng.integers(2, len(new))
            names[:moved] = np.roll(names[:moved], 1)
            new.index = rng.choice([names, np.arange(len(new)), new.index + 1])
        table = customers(new).set_axis(new.index)
        table.iloc[rng.integers(len(table)), 0] += 1
        try:
            review = resume(table, new < 5)
        except ValueError as error:
            assert renumbers, error  # noqa: PT017
            continue
        things, n_resumed = new, n_resumed + 1
        thing_of |= things.to_dict()
        assert {thing_of[row]: x for row, x in review.labels_.items()} == answers
        for row in review.suggest(4, aim=rng.choice(["find", "count"])):
            answers[things[row]] = rng.random() < 0.5
            review.record({row: answers[things[row]]})
    assert n_resumed >= 10
