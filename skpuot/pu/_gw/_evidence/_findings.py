"""The evidence of each mode, gathered into one mixture."""

from typing import NamedTuple

from skpuot._graph import top_k
from skpuot._utils import FloatArray, IndexArray
from skpuot.pu._gw._evidence._bridge import Bridge
from skpuot.pu._gw._evidence._place import place_component
from skpuot.pu._gw._evidence._ranking import ask_for_prior, estimate_stacked_prior
from skpuot.pu._gw._evidence._shape import cluster_components, shape_components
from skpuot.pu._gw._input import Mode, TwoSources
from skpuot.pu._gw._mixture import LEADING_WEIGHT, Component, Mixture
from skpuot.pu._gw._problem import SearchProblem
from skpuot.pu._gw._rule import SharedTerm
from skpuot.pu._gw._search import Start

# A P that lies further from the rows found is no sample of them, or too small to tell.
_MAX_ENERGY_TO_COUNT = 0.08


class Findings(NamedTuple):
    """All that does not depend on the reviews. A leading component comes last."""

    problem: SearchProblem
    starts: list[Start]
    mixture: Mixture
    term: SharedTerm | None = None


def gather_findings(sources: TwoSources) -> Findings:
    """Settle the prior, and collect the components that the mode has."""
    gather = {Mode.APART: _apart, Mode.STACKED: _stacked, Mode.BRIDGED: _bridged}
    return gather[sources.settings.mode](sources)


def _apart(sources: TwoSources) -> Findings:
    prior = sources.settings.prior or ask_for_prior("nothing links positives to X")
    problem = SearchProblem.pose(sources, prior, None)
    return _mix(problem, shape_components(problem))


def _stacked(sources: TwoSources) -> Findings:
    U, P, settings = sources.unlabeled, sources.positives, sources.settings

    def between(rows: IndexArray, columns: IndexArray) -> FloatArray:
        return U.space.to_kept(U.rows[rows], P.space.keep(P.rows[columns]))

    prior = settings.prior or estimate_stacked_prior(sources)
    problem = SearchProblem.pose(sources, prior, between)
    place = place_component(problem.search) if settings.is_free else None
    if not settings.prior:
        near = (place or place_component(problem.search)).start.selection
        if problem.search.energy(near)[0] > _MAX_ENERGY_TO_COUNT:
            ask_for_prior("the known positives lie apart from the rows of the pool")
    return _mix(problem, shape_components(problem), place)


def _bridged(sources: TwoSources) -> Findings:
    bridge = Bridge(sources)
    problem = SearchProblem.pose(sources, bridge.prior, bridge.distances)
    chances, term = bridge.chances(problem.search.graph)
    start = Start("bridge", top_k(chances.round(9), problem.size))
    leading = Component(start, chances, LEADING_WEIGHT)
    return _mix(problem, cluster_components(problem), leading)._replace(term=term)


def _mix(
    problem: SearchProblem, others: list[Component], leading: Component | None = None
) -> Findings:
    """Give a leading component its weight, and the others theirs of what remains."""
    if leading:
        rest = 1 - leading.weight
        others = [*(c._replace(weight=rest * c.weight) for c in others), leading]
    mixture = Mixture.on(problem.search.graph, others)
    return Findings(problem, [component.start for component in others], mixture)
