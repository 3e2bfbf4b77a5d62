"""Searches that an earlier release stored go on with their answers and evidence."""

import json
import shutil

import pytest

from skpuot.review._log import new_event
from tests.compatibility import journals, record
from tests.compatibility.test_compatibility import label, load, recorded

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COUNT_IN_FORMAT_1 = 20.631252, 18, 28
PICKLED = [p for p in recorded(record.OBJECTS) if label(p).startswith("0.2.0/Review-")]


@pytest.mark.parametrize(
    "path", sorted(journals.FOLDER.glob("*.db")), ids=lambda p: p.stem
)
def test_old_journals_resume(path, tmp_path):
    review = journals.resume(path.stem.split("-")[-1], shutil.copy(path, tmp_path))
    seen = journals.observe(review)
    expected = json.loads(path.with_suffix(".json").read_text())
    assert seen.pop("count") == pytest.approx(expected.pop("count"), rel=0.2)
    assert seen == expected


@pytest.mark.parametrize("name", journals.TABLES)
def test_format_1_keeps_its_counts_and_takes_new_answers(name, tmp_path):
    path = shutil.copy(journals.FOLDER / f"format-1-{name}.db", tmp_path)
    review = journals.resume(name, path)
    total = review.estimate()
    assert (total.count, total.low, total.high) == pytest.approx(COUNT_IN_FORMAT_1)
    assert review.disputes_.empty
    labels = review.labels_
    review.record(~labels[:1], reviewer="Cy")
    resumed = journals.resume(name, path)
    assert resumed.labels_.equals(labels[1:])
    assert list(resumed.disputes_.index) == [labels.index[0]]


def test_in_format_1_a_later_answer_replaced_everyones(tmp_path):
    path = tmp_path / "search.db"
    review = journals.resume("unnamed", path)
    with review._search.transaction() as events:
        events += [new_event("answer", [1], [x], reviewer="AB"[x]) for x in (1, 0)]
    resumed = journals.resume("unnamed", path)
    assert (resumed.labels_.to_dict(), len(resumed.disputes_)) == ({1: False}, 0)


def test_todays_format_has_a_record():
    assert list(journals.FOLDER.glob(f"format-{record.FORMAT}-*.db"))


@pytest.mark.parametrize("path", PICKLED, ids=label)
def test_a_pickle_of_0_2_knows_how_its_rows_were_read(path):
    review, _ = load(path)
    assert "8 from the top of the ranking and 6 drawn at random" in str(review.status())
    assert review.history_["time"].isna().all()
