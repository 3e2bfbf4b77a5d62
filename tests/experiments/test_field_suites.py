import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from experiments.common import DataError
from experiments.field import files, list_tasks, suites


def test_a_table_draw_is_disjoint_shuffled_and_seeded(field_data, monkeypatch):
    monkeypatch.setattr(suites, "MAX_UNLABELED", 400)
    few, many, *_ = list_tasks("tables", field_data)
    draw = few.draw(0)
    assert (draw.y.sum(), many.draw(0).y.sum()) == (30, 60)
    assert (len(draw.y), len(draw.y_test)) == (430, 200)
    assert draw.prior == draw.y_test.mean() == 0.05
    assert draw.y_true[draw.y == 1].all()
    assert 5 < draw.y[:215].sum() < 25
    assert list(draw.X) == ["noise", "signal", "kind"]
    assert not pd.concat([draw.X, draw.X_test]).duplicated().any()
    assert draw.average_precision(draw.X["signal"].to_numpy()) > 0.8
    assert_frame_equal(draw.X, few.draw(0).X)
    assert not draw.X.equals(few.draw(1).X)


def test_rare_positives_keep_their_share_and_leave_no_fresh_rows(tmp_path):
    path = tmp_path / "t.csv"
    pd.DataFrame({"a": range(1020), "positive": [1] * 40 + [0] * 980}).to_csv(path)
    draw = suites.draw_table(path, 300, 0)
    assert (len(draw.y), draw.prior, draw.X_test) == (1020, 0.02, None)


@pytest.mark.parametrize("sign", [1, -1])
def test_biased_positives_are_the_obvious_ones(sign, field_data):
    path = field_data / "tables/a.csv"
    table = pd.read_csv(path)
    table.assign(signal=sign * table["signal"]).to_csv(path, index=False)
    draw = list_tasks("biased", field_data)[0].draw(0)
    signal = sign * draw.X["signal"]
    assert draw.y.sum() == 40
    assert signal[draw.y == 1].mean() > signal[draw.y_true > draw.y].mean() + 0.8


def test_a_review_keeps_every_paper(field_data):
    draw = list_tasks("screening", field_data)[0].draw(0)
    assert (draw.y.sum(), draw.prior) == (15, 20 / 185)
    assert_allclose(draw.X.power(2).sum(axis=1), 1)
    assert draw.average_precision(draw.X[:, :8].toarray().sum(axis=1)) > 0.7


def test_species_are_split_alike_whether_or_not_all_are_used(field_data):
    some, every = (list_tasks("species", field_data, all_species=x) for x in (0, 1))
    assert [task.name for task in some] == ["s00", "s05", "s09", "s13"]
    assert [task.set_aside for task in some] == [True, False, False, True]
    assert len(every) == 13  # s01 was seen only four times.
    assert set(some) < set(every)
    draw = some[0].draw(0)
    assert (draw.y.sum(), len(draw.y), len(draw.X_test)) == (20, 320, 80)
    assert draw.X.dtypes.astype(str).tolist() == ["float64", "float64", "category"]


CLEAN = "size,kind,positive\n1.5,a,1\n,b,0\n-2,,0\n"


def read(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    return files.read_table(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n") + ",,\r\n",
        ",Size,KIND,Positive \n0,1.5,a,Yes\n1,NA,b,no\n2,-2,,NO\n",
        "size,kind,positive\n1.5,a,True\n,b,False\n-2,,False\n",
    ],
)
def test_other_ways_to_save_a_table_read_alike(text, tmp_path):
    X, y = read(tmp_path, text)
    assert_frame_equal(X, read(tmp_path, CLEAN, "clean.csv")[0])
    assert_array_equal(X["size"], [1.5, np.nan, -2])
    assert_array_equal(y, [1, 0, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "header on the first line"),
        ("Export\n" + CLEAN, "more fields than its first line"),
        (CLEAN.replace("positive", "class"), r"no column \['positive'\]"),
        (CLEAN.replace("1.5", '"1,500"'), "'size' holds '1,500'"),
        (CLEAN.replace("a,1", "a,2"), r"has \[2, 0\]"),
        (CLEAN + "3,a,\n", "nan"),
    ],
)
def test_what_could_be_misread_is_refused(text, message, tmp_path):
    with pytest.raises(DataError, match=message):
        read(tmp_path, text)


def test_missing_parts_are_named(field_data):
    (field_data / "species/R_survey.csv.gz").unlink()
    with pytest.raises(DataError, match=r"R_survey\.csv"):
        list_tasks("species", field_data)
    np.savez(field_data / "screening/r.npz", y=[0, 1])
    with pytest.raises(DataError, match="words"):
        list_tasks("screening", field_data)[0].draw(0)
