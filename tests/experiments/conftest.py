import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from experiments.common import command


@pytest.fixture
def field_data(tmp_path):
    """Made-up data in the field suites' formats. Positives lie high in `signal`."""
    rng = np.random.default_rng(0)
    tables, screening, species = (
        tmp_path / "data" / name for name in ("tables", "screening", "species")
    )
    for folder in tables, screening, species:
        folder.mkdir(parents=True)

    def rows(y):
        return pd.DataFrame(
            {"noise": rng.normal(size=len(y)), "signal": rng.normal(3.0 * y)}
        ).round(5)

    for name in "ab":
        y = np.repeat([1, 0], [120, 570])
        table = rows(y).assign(kind=rng.choice(["u", "v"], len(y)), positive=y)
        table.to_csv(tables / f"{name}.csv", index=False)

    y = np.repeat([1, 0], [35, 165])
    counts = sparse.csr_matrix(rng.poisson(0.2 + np.outer(y, np.arange(40) < 8)))
    parts = {name: getattr(counts, name) for name in ("data", "indices", "indptr")}
    np.savez(screening / "r.npz", words=np.arange(40).astype(str), y=y, **parts)

    names = [f"s{k:02}" for k in range(14)]
    y = np.arange(100) % 2
    sightings = np.repeat(names, [20, 4, *[20] * 12])
    for part, table in {
        "presence": rows(np.ones(len(sightings))).assign(spid=sightings),
        "background": rows(np.zeros(300)),
        "survey": rows(y).assign(**dict.fromkeys(names, np.r_[y[:80], [np.nan] * 20])),
    }.items():
        table = table.assign(x=1.0, y=2.0, calc=rng.integers(2, size=len(table)))
        table.to_csv(species / f"R_{part}.csv.gz", index=False)
    return tmp_path / "data"


@pytest.fixture
def quick(tmp_path):
    """Make a quick run of an experiment, and give its results by part."""

    def run(name, *flags):
        command.main([name, "--quick", "--output", str(tmp_path), *map(str, flags)])
        return command.read_results(name, tmp_path / "quick")

    return run
