"""Searches that an earlier release stored go on with their answers and evidence."""

import json
import shutil

import pytest

from tests.compatibility import journals, record
from tests.compatibility.test_compatibility import label, load, recorded

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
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


def test_todays_format_has_a_record():
    assert list(journals.FOLDER.glob(f"format-{record.FORMAT}-*.db"))


@pytest.mark.parametrize("path", PICKLED, ids=label)
def test_a_pickle_of_0_2_knows_how_its_rows_were_read(path):
    review, _ = load(path)
    assert "8 from the top of the ranking and 6 drawn at random" in str(review.status())
    assert review.history_["time"].isna().all()
