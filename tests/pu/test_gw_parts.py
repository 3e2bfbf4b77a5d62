"""The shape summaries and the multi-start search, one by one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import ortho_group
from sklearn.decomposition import PCA

from skpuot.pu._gw._search import START_KINDS, MultiStart
from skpuot.pu._gw._search._traits import ShapeReference, describe, describe_rows

RNG = np.random.default_rng(0)
# A ball, a rod and a wide ball, far apart, with 30 rows each.
SPREADS = [1, 1, 1], [3, 0.2, 0.2], [3, 3, 3]
U = np.vstack([RNG.normal(60 * i, s, (30, 3)) for i, s in enumerate(SPREADS)])
GROUPS = np.eye(3).repeat(30, axis=1)
ROD = RNG.normal(60, SPREADS[1], (50, 3))


def within(rows):
    return cdist(rows, rows)


def search(direct=None, **settings):
    return MultiStart(within(U), within(ROD), direct, 30, **settings)


def test_summaries_match_their_definitions():
    shape = describe(within(ROD), np.arange(50))
    size = np.sqrt(np.mean(pdist(ROD) ** 2))
    deviations = PCA().fit(ROD).singular_values_ / np.sqrt(50)
    assert_allclose(shape["size"], size)
    assert_allclose(shape["axes"], np.pad(deviations / size, (0, 37)), atol=1e-9)
    levels = np.linspace(0.025, 0.975, 20)
    assert_allclose(shape["distances"], np.quantile(pdist(ROD) / size, levels), 0.02)


def test_only_the_size_changes_under_a_similarity():
    moved = 7 * ROD[::-1] @ ortho_group.rvs(3, random_state=0) + 5
    shape, other = (describe(within(rows), np.arange(50)) for rows in (ROD, moved))
    for trait, values in shape.items():
        assert_allclose(other[trait], values * (7 if trait == "size" else 1), atol=1e-7)


@pytest.mark.parametrize(("rescale", "unit"), [(False, 1), (True, 100)])
def test_the_like_shape_has_the_least_mismatch(rescale, unit):
    reference = ShapeReference(within(ROD) * unit, 30, rescale=rescale)
    shapes = [describe_rows(within(U), np.flatnonzero(rows), 30) for rows in GROUPS]
    assert np.argmin([reference.mismatch(shape) for shape in shapes]) == 1


def test_starts_are_distinct_and_the_criterion_finds_the_rod():
    starts = search().starts(START_KINDS, 12)
    assert sum(start.name.startswith("cluster") for start in starts) == 3
    outcomes = search().run(starts)
    assert [o.name for o in outcomes] == [start.name for start in starts]
    best = min(outcomes, key=lambda outcome: outcome.criterion)
    assert_array_equal(best.selection, GROUPS[1])
    assert_allclose(best.plan.sum(), 1)


def test_only_the_rows_beside_p_count_as_near():
    space = search(cdist(U, ROD))
    assert [round(space.proximity(rows)) for rows in GROUPS] == [0, 1, 0]


def test_a_plan_is_scaled_to_a_mass_of_one():
    start = search().start_from("user", np.outer(GROUPS[2], np.ones(50)) * 9)
    assert_array_equal(start.selection, GROUPS[2])
    assert_allclose(start.plan.sum(axis=0), 1 / 50)
