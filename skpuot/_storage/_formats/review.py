"""A `Review` of releases 0.2 and 0.3.

Release 0.2 kept the rows read in their `order`, the `source` of each, and the last
lists offered, but no times. It is retold as the events that lead to the same evidence.
Release 0.3 numbered the rows as X had them, and not in the order of their addition.
"""

from itertools import groupby
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpuot._storage._migrations import dates, migrates
from skpuot._storage._records import Fields
from skpuot._utils import IndexArray

_UNREAD, _FIND, _COUNT, _PICKED = range(4)


@dates("Review")
def _format(state: Fields) -> int:
    return 2 if "_ledger" in state else 3


@migrates("Review", from_format=2)
def _retell(old: Fields) -> Fields:
    ledger, start, margins = old["_ledger"], old["_start"], old["_margins"]
    story = _Story(ledger, seed=int(old["_rng"].randint(2**31 - 1)))
    if start is not None:
        strata = story.strata(start.fair_ranking)
        ranks = start.held_out_ranks.clip(max=len(start.fair_ranking) - 1)
        strata[np.flatnonzero(ledger.is_known)[: len(ranks)]] = _strata_by_rank(ranks)
        story.tell(
            "baseline", [], strata, prior=start.prior, is_estimated=False, lift=None
        )
    story.tell_reading()

    ranker = {"model": old["_model"], "encoded": old["_encoded"]}
    if len(margins):  # The model is up to date.
        rows = np.flatnonzero(~ledger.is_known)
        order = rows[np.lexsort([old["_lots"][rows], -margins[rows]])]
        ranker |= {"seen": len(story.events), "order": order}
        story.tell("ranking", [], story.strata(order), seen=len(story.events))
    story.tell_open_offers()
    pool = {name: old[f"_{name}"] for name in ("X", "names", "classes", "pos_label")}
    groups = {} if old["_groups"] is None else {"groups": old["_groups"]}
    return {
        "events": story.events,
        "pool": pool | {"is_known": ledger.is_known, "fit_params": groups},
        "ranker": ranker,
        "journal": None,
        "error_rates": (0.0, 0.0),
    }


@migrates("Review", from_format=3)
def _renumber(old: Fields) -> Fields:
    additions = [k for k, event in enumerate(old["events"]) if event[0] == "add"]
    places = np.concatenate([old["events"][k][1] for k in additions])
    numbers, events = np.argsort(places), []
    for kind, rows, values, details, time in old["events"]:
        if kind in ("baseline", "ranking"):
            gap = 0, len(places) - len(values)
            values = np.pad(values, gap, constant_values=-1)[places]
        events.append((kind, numbers[rows], values, details, time))
    ranker = dict(old["ranker"])
    if len(ranker.get("order", ())):
        ranker["order"] = numbers[ranker["order"]]
        ranker |= {"faces": places, "last_change": additions[-1]}
    return old | {
        "events": events,
        "pool": old["pool"] | {"keys": None},
        "ranker": ranker,
        "places": places,
        "absent": [],
        "random_positives": True,
    }


class _Story:
    def __init__(self, ledger: Bunch, seed: int) -> None:
        self.ledger, self.events = ledger, list[tuple[Any, ...]]()
        self.is_answered = ledger.answers >= 0
        self.tell("add", np.arange(len(ledger.answers)), ledger.is_known, seed=seed)

    def tell(self, kind: str, rows: Any, values: Any, **details: Any) -> None:
        arrays = np.array(rows, np.intp), np.array(values, np.int8)
        self.events.append((kind, *arrays, details, None))

    def strata(self, ranking: IndexArray) -> IndexArray:
        strata = np.full(len(self.is_answered), -1)
        strata[ranking] = _strata_by_rank(np.arange(len(ranking)))
        return strata

    def offer(self, rows: IndexArray, aim: str, strata: IndexArray | None) -> None:
        if len(rows):
            if strata is not None:
                self.tell("ranking", [], strata, seen=-1)
            self.tell("offer", rows, np.ones(len(rows)), aim=aim, reviewer=None)

    def tell_reading(self) -> None:
        ledger, (order, source) = self.ledger, self._reading()
        for kind, run in groupby(order, source.__getitem__):
            rows = np.array(list(run))
            if kind == _FIND and ledger.answered_ranking is not None:
                self.offer(rows, "find", self.strata(ledger.answered_ranking))
            for draw in ledger.draws if kind == _COUNT else ():
                self.offer(rows[np.isin(rows, draw.rows)], "count", draw.strata)
            if len(rows := rows[self.is_answered[rows]]):
                self.tell("answer", rows, ledger.answers[rows], reviewer=None)
        self._is_told = source != _UNREAD

    def tell_open_offers(self) -> None:
        listed = self.ledger.offers.get(_FIND, np.empty(0, np.intp))
        self.offer(listed[~self._is_told[listed]], "shortlist", None)
        for draw in self.ledger.draws:
            self.offer(draw.rows[~self.is_answered[draw.rows]], "count", draw.strata)

    def _reading(self) -> tuple[IndexArray, IndexArray]:
        """Bring `order` and `source` up to date with the answers to the last lists."""
        source, parts = self.ledger.source.copy(), []
        for kind, rows in self.ledger.offers.items():
            rows = rows[source[rows] == _UNREAD]
            lead = np.append(0, np.where(self.is_answered[rows], 1, -1).cumsum())
            parts.append(rows[: len(rows) - np.argmax(lead[::-1])])
            source[parts[-1]] = kind
        picked = np.flatnonzero((source == _UNREAD) & self.is_answered)
        source[picked] = _PICKED
        return np.concatenate([self.ledger.order, picked, *parts[::-1]]), source


def _strata_by_rank(ranks: IndexArray) -> IndexArray:
    return (np.log1p(ranks * (1.35 - 1) / 6) / np.log(1.35)).astype(np.intp)
