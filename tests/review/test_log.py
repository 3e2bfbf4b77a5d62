"""Random sequences of all the calls, against a plain model of what they mean."""

import pickle

import numpy as np
import pandas as pd
import pytest

from skpuot import Review
from skpuot.review._count import _posterior
from tests.review.conftest import FirstColumn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class PlainSearch:
    """Dicts and lists that say what a search must hold."""

    def __init__(self, X, known):
        self.scores, self.known = X["x"].to_dict(), set(known)
        self.opinions, self.holders, self.drawn, self.lines = {}, {}, [], []
        self.doubted = set()

    def open_rows(self):
        rows = set(self.scores) - self.known - set(self.opinions)
        return sorted(rows, key=self.scores.get, reverse=True)

    def verdict(self, row):
        words = list(self.opinions.get(row, {}).values())
        if lead := words.count("yes") - words.count("no"):
            return "yes" if lead > 0 else "no"
        return "disputed" if "yes" in words else "maybe" if words else ""

    def rows_with(self, *verdicts):
        return [row for row in self.opinions if self.verdict(row) in verdicts]

    def labels(self):
        return {row: self.verdict(row) == "yes" for row in self.rows_with("yes", "no")}

    def free(self, rows, reviewer):
        held = {r for r, name in self.holders.items() if reviewer not in (None, name)}
        return [row for row in rows if row not in held]

    def offer(self, rows, aim, reviewer):
        self.holders |= dict.fromkeys(rows if reviewer else [], reviewer)
        self.drawn += [row for row in rows if aim == "count" and row not in self.drawn]
        self.doubted |= set(rows if aim == "verify" else [])

    def record(self, words, reviewer):
        for row, word in words.items():
            own = self.opinions.get(row, {}).get(reviewer)
            old = own or (self.verdict(row) if reviewer is None else "")
            if word and (old != word or row in self.doubted):
                self.opinions.setdefault(row, {})[reviewer] = word
                self.holders.pop(row, None), self.doubted.discard(row)
                self.lines.append((row, "set aside" if word == "maybe" else "answered"))

    def forget(self, rows):
        for row in rows:
            if row in self.opinions or row in self.holders:
                self.lines.append((row, "forgotten"))
            self.opinions.pop(row, None), self.holders.pop(row, None)
            self.doubted.discard(row)


def new_rows(rng, first, n):
    return pd.DataFrame({"x": rng.normal(size=n)}, [f"r{first + k}" for k in range(n)])


def assert_suggests(plain, rows, n, aim, reviewer):
    answered = plain.rows_with("yes", "no", "disputed")
    candidates = answered if aim == "verify" else plain.open_rows()
    free = plain.free(candidates, reviewer)
    assert len(set(rows)) == len(rows) == min(n, len(free))
    assert set(rows) <= set(free)
    first = {"find": free, "count": [row for row in plain.drawn if row in free]}
    assert rows[: len(first.get(aim, []))] == first.get(aim, [])[:n]


@pytest.mark.parametrize("seed", range(8))
def test_any_calls_mean_what_the_plain_model_says(seed, tmp_path, monkeypatch):
    """A twin that is shut and opened at every turn must agree in everything."""
    monkeypatch.setattr(_posterior, "_N_CURVES", 50)
    rng = np.random.default_rng(seed)
    X = new_rows(rng, 0, 40)
    plain, settings = PlainSearch(X, X.index[:4]), {"error_rate": 0.05 * (seed % 2)}

    def reopen(X, **more):
        return Review(FirstColumn(), X, X.index.isin(plain.known), **settings, **more)

    review, rows = reopen(X), []
    for _ in range(40):
        shuffled = X.sample(frac=1, random_state=rng) if rows else X
        twin = reopen(shuffled, journal=tmp_path / "search.db")
        call = rng.choice(["suggest", "record"] * 3 + ["list", "forget", "add", "ask"])
        reviewer, n = rng.choice([None, "Ana", "Bo"]), int(rng.integers(1, 9))
        pool = sorted(set(X.index) - plain.known)
        some = rows if rng.random() < 0.7 else list(rng.choice(pool, n, replace=False))
        if call == "suggest":
            aim = rng.choice(["find", "find", "count", "verify"])
            rows = list(review.suggest(n, aim=aim, reviewer=reviewer))
            assert list(twin.suggest(n, aim=aim, reviewer=reviewer)) == rows
            assert_suggests(plain, rows, n, aim, reviewer)
            plain.offer(rows, aim, reviewer)
        elif call == "list":
            rows = list(review.shortlist(n).index)
            assert list(twin.shortlist(n).index) == rows == plain.open_rows()[:n]
        elif call == "record":
            words = {row: rng.choice(["yes", "no", "no", "maybe", ""]) for row in some}
            for each in review, twin, plain:
                each.record(words, reviewer=reviewer)
        elif call == "forget":
            for each in review, twin, plain:
                each.forget(some)
        elif call == "add":
            new = new_rows(rng, len(X), n)
            X, is_known = pd.concat([X, new]), rng.random(n) < 0.1
            review.add(new, is_known), twin.add(new, is_known)
            plain.scores |= new["x"].to_dict()
            plain.known |= set(new.index[is_known])
            plain.lines += [(row, "added") for row in new.index]
        else:
            estimate, status = review.estimate(), review.status(0.8, 0.8)
            assert (twin.estimate(), twin.status(0.8, 0.8)) == (estimate, status)
            assert status.can_stop == review.can_stop(0.8, 0.8)
            assert status.found == estimate.found == sum(plain.labels().values())
            if not settings["error_rate"]:
                n_unknown = len(pool) - len(plain.labels())
                assert estimate.found <= estimate.low <= estimate.count <= estimate.high
                assert estimate.high <= estimate.found + n_unknown
            review = pickle.loads(pickle.dumps(review))
        assert review.labels_.to_dict() == plain.labels()
        assert set(twin.disputes_.index) == set(plain.rows_with("disputed"))
        assert list(twin.labels_.items()) == list(review.labels_.items())
    lines = review.history_.query("event != 'offered'")[["row", "event"]]
    assert sorted(map(tuple, lines.to_numpy())) == sorted(plain.lines)
