"""Dask as a new program meets it. Each test runs this file in a fresh process."""

import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from skpuot import PartialGWPU, PartialWPU, Review, make_pu_pipeline
from skpuot.datasets import make_pu_blobs


@pytest.mark.parametrize("case", ["without_a_cluster", "on_threads", "on_a_cluster"])
def test_in_a_fresh_process(case, tmp_path):
    command = [sys.executable, __file__, case, tmp_path]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def customers():
    X, y, _ = make_pu_blobs(40, 560, prior=0.1, n_features=8, random_state=0)
    return pd.DataFrame(X, columns=list("abcdefgh")).assign(known=y, id=range(600))


def found_ids(table):
    """Fit on a pandas or Dask table, and name the rows that are found."""
    X, y = table.drop(columns=["id", "known"]), table["known"]
    found = PartialWPU(0.1, guide=None).fit_predict(X, y)
    return set(np.asarray(table["id"])[found == 1])


def without_a_cluster(folder):
    table = dd.from_pandas(customers(), npartitions=3)
    assert "distributed" not in sys.modules
    assert found_ids(table) == found_ids(customers())
    model = make_pu_pipeline(0.1, guide=None).fit(table[["a", "b"]], table["known"])
    assert model["pu"].transduction_.sum() == 40 + 56
    assert table["known"].sum().compute() == 40


def on_threads(folder):
    frame, model = customers(), PartialWPU(0.1, guide=None)
    expected, columns = found_ids(frame), list("abcdefgh")
    dd.from_pandas(frame.drop(columns="known"), npartitions=6).to_parquet(folder)
    rows, labels = dd.read_parquet(folder), frame[["id", "known"]]
    labels = labels.sample(frac=1, random_state=0, ignore_index=True)
    few, many = (dd.from_pandas(labels, npartitions=n) for n in (1, 3))
    merged = rows.merge(many, on="id")
    for table in [
        merged,
        rows.merge(many, on="id", shuffle_method="tasks"),
        rows.merge(many, on="id", broadcast=True),
        few.merge(rows, on="id"),
        merged.persist().sort_values("a"),
        merged.persist().shuffle("id"),
    ]:
        X, y, stored = table[columns], table["known"], table.persist()
        for name, given in [
            ("X", (X, y)),
            ("X", (X.values, y.values)),
            ("X", (X, stored["known"].compute())),
            ("y", (X.persist(), y)),
            ("y", (X.compute(), y)),
        ]:
            with pytest.raises(ValueError, match=f"^{name} comes from a merge"):
                model.fit(*given)
        assert found_ids(stored) == expected

    X, y, stored = merged[columns], merged["known"], merged.persist()
    pipeline = make_pu_pipeline(0.1, guide=None)
    for fit in pipeline.fit, PartialGWPU(0.1).fit, lambda *data: Review(model, *data):
        for given in (X, y), (X.persist(), y):
            with pytest.raises(ValueError, match="comes from a merge"):
                fit(*given)
    for fit in pipeline.fit, lambda *data: Review(model, *data):
        with pytest.raises(ValueError, match=r"^y was persisted apart from X"):
            fit(X.persist(), y.persist())
    with pytest.raises(ValueError, match=r"^sample_weight comes from a merge"):
        model.fit(stored[columns], stored["known"], sample_weight=1 + y)
    with pytest.raises(ValueError, match=r"^X comes from a merge"):
        model.fit(stored[columns], stored["known"]).predict(X)

    # An index that names each row shows that two persisted parts belong together.
    named = dd.from_pandas(frame, npartitions=3).clear_divisions()
    found = model.fit_predict(named[columns].persist(), named["known"].persist())
    assert set(frame["id"][found == 1]) == expected
    # Dask sorts a frame by its index, while the labels stay as they were.
    shuffled = frame.sample(frac=1, random_state=0)
    for fit in model.fit, pipeline.fit:
        with pytest.raises(ValueError, match=r"^y has the index of X in another order"):
            fit(dd.from_pandas(shuffled[columns], npartitions=3), shuffled["known"])
    # Picking an array's rows is a shuffle to Dask, but always the same one.
    picked = da.from_array(frame[columns].to_numpy(), 200)[shuffled.index.to_numpy()]
    assert (
        set(shuffled.index[model.fit_predict(picked, shuffled["known"]) == 1])
        == expected
    )


def on_a_cluster(folder):
    from distributed import Client

    frame = customers()
    rows = dd.from_pandas(frame.drop(columns="known"), npartitions=3)
    labels = dd.from_pandas(frame[["id", "known"]], npartitions=2)
    with Client(
        host="127.0.0.1", n_workers=1, threads_per_worker=2, dashboard_address=None
    ):
        merged = rows.merge(labels, on="id")
        with pytest.raises(ValueError, match="persisted apart"):
            PartialWPU(0.1).fit(merged[["a", "b"]].persist(), merged["known"].persist())
        for table in merged, dd.from_pandas(frame, npartitions=3).shuffle("id"):
            with pytest.raises(ValueError, match="comes from a merge"):
                found_ids(table)
            assert found_ids(table.persist()) == found_ids(frame)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
