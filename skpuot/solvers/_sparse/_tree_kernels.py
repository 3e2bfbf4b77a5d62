"""Compiled network simplex for transport from many rows to few columns.

The basis is a tree over the nodes: columns, then the root (the dummy column, where
unmoved mass stays), then rows. Nearly every row sends all its mass to one column, so
it is a leaf. Leaves are left out of the child lists and their potentials are derived
on demand, which makes a pivot's cost depend on the number of columns alone.

An arc's reduced cost is ``cost + potential[tail] - potential[head]``. Flows are
integers, so that the rule against cycling (a strongly feasible tree) holds exactly.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, IndexArray, compiled

Records = NDArray[np.void]
NONE = -1
# `flow`, `cost` and `points_up` describe the arc to the parent. `magnitude` is the
# largest potential on the way from the root, which bounds the rounding error.
NODE = np.dtype(
    [
        ("potential", "f8"),
        ("cost", "f8"),
        ("parent", "i4"),
        ("depth", "i4"),
        ("child", "i4"),
        ("next", "i4"),
        ("previous", "i4"),
        ("points_up", "?"),
        ("is_linked", "?"),
        ("flow", "i8"),
        ("magnitude", "f8"),
    ],
    align=True,
)
ARC = np.dtype([("tail", "i4"), ("head", "i4"), ("cost", "f8")], align=True)
EDGE = np.dtype([("column", "i4"), ("cost", "f8")])
_TOLERANCE = 1e-12

# Indices are widened before a call, so that each kernel is compiled once.
_wide: Any = np.int64


@compiled
def _link(nodes: Records, index: int) -> None:
    node = nodes[index]
    parent = nodes[node["parent"]]
    node["previous"], node["next"], node["is_linked"] = NONE, parent["child"], True
    if parent["child"] != NONE:
        nodes[parent["child"]]["previous"] = index
    parent["child"] = index


@compiled
def _unlink(nodes: Records, index: int) -> None:
    node = nodes[index]
    if node["previous"] == NONE:
        nodes[node["parent"]]["child"] = node["next"]
    else:
        nodes[node["previous"]]["next"] = node["next"]
    if node["next"] != NONE:
        nodes[node["next"]]["previous"] = node["previous"]
    node["is_linked"] = False


@compiled
def _refresh_subtree(nodes: Records, top: int) -> None:
    """Derive depths and potentials from `top`'s parent downwards."""
    index = top
    while True:
        node = nodes[index]
        parent = nodes[node["parent"]]
        step = -node["cost"] if node["points_up"] else node["cost"]
        node["potential"] = parent["potential"] + step
        node["magnitude"] = max(parent["magnitude"], abs(node["potential"]))
        node["depth"] = parent["depth"] + 1
        if node["child"] != NONE:
            index = node["child"]
            continue
        while index != top and nodes[index]["next"] == NONE:
            index = nodes[index]["parent"]
        if index == top:
            return
        index = nodes[index]["next"]


@compiled
def refresh_tree(nodes: Records, root: int) -> None:
    """Derive all potentials, after the costs of basic arcs have changed."""
    child = nodes[root]["child"]
    while child != NONE:
        _refresh_subtree(nodes, _wide(child))
        child = nodes[child]["next"]


@compiled
def _pivot(nodes: Records, root: int, tail: int, head: int, cost: float) -> None:
    """Bring an arc into the tree, and push flow round the cycle that it closes."""
    if tail > root and not nodes[tail]["is_linked"]:
        _link(nodes, tail)
        _refresh_subtree(nodes, tail)

    # Of the blocking arcs, the last one met on a walk from the apex must leave.
    tail_room = head_room = np.iinfo(np.int64).max
    tail_block = head_block = NONE
    left, right = tail, head
    while left != right:
        if nodes[left]["depth"] >= nodes[right]["depth"]:
            node = nodes[left]
            if node["points_up"] and node["flow"] < tail_room:
                tail_room, tail_block = node["flow"], left
            left = node["parent"]
        else:
            node = nodes[right]
            if not node["points_up"] and node["flow"] <= head_room:
                head_room, head_block = node["flow"], right
            right = node["parent"]
    apex, flow = left, min(tail_room, head_room)
    for index, change in ((tail, -flow), (head, flow)):
        while index != apex:
            node = nodes[index]
            node["flow"] += change if node["points_up"] else -change
            index = node["parent"]

    # Hang the cut-off part from the new arc, reversing the path to the leaving one.
    points_up = tail_room < head_room
    top, parent, leaving = (
        (tail, head, tail_block) if points_up else (head, tail, head_block)
    )
    index = top
    while True:
        node = nodes[index]
        old_parent = _wide(node["parent"])
        _unlink(nodes, index)
        node["parent"] = parent
        node["flow"], flow = flow, node["flow"]
        node["cost"], cost = cost, node["cost"]
        node["points_up"], points_up = points_up, not node["points_up"]
        _link(nodes, index)
        if index == leaving:
            break
        parent, index = index, old_parent

    _refresh_subtree(nodes, top)
    for index in (leaving, old_parent):
        if index > root and nodes[index]["child"] == NONE:
            _unlink(nodes, index)


@compiled(inline="always")
def _potential(nodes: Records, root: int, index: int) -> float:
    node = nodes[index]
    if index > root:
        return nodes[node["parent"]]["potential"] - node["cost"]
    return node["potential"]


@compiled(inline="always")
def _rounding_error(
    nodes: Records, root: int, tail: int, head: int, cost: float
) -> float:
    anchor = nodes[tail]["parent"] if tail > root else tail
    return _TOLERANCE * (
        nodes[anchor]["magnitude"] + nodes[head]["magnitude"] + abs(cost)
    )


@compiled
def pivot_on(
    nodes: Records, root: int, arcs: Records, block: int, max_pivots: int
) -> int:
    """Pivot on the best arc of each block until none helps; return the pivot count."""
    n_pivots = n_idle = position = 0
    while n_idle < len(arcs) and n_pivots < max_pivots:
        best, best_reduced = NONE, 0.0
        stop = min(position + block, len(arcs))
        for index in range(position, stop):
            tail, head, cost = (
                arcs[index]["tail"],
                arcs[index]["head"],
                arcs[index]["cost"],
            )
            reduced = cost + _potential(nodes, root, tail) - nodes[head]["potential"]
            if reduced < best_reduced and -reduced > _rounding_error(
                nodes, root, tail, head, cost
            ):
                best, best_reduced = index, reduced
        n_idle += stop - position
        position = stop % len(arcs)
        if best != NONE:
            arc = arcs[best]
            _pivot(nodes, root, _wide(arc["tail"]), _wide(arc["head"]), arc["cost"])
            n_pivots += 1
            n_idle = 0
    return n_pivots


@compiled
def hang_rows(
    nodes: Records,
    spans: IndexArray,
    edges: Records,
    stay: FloatArray,
    potentials: FloatArray,
) -> None:
    """Make each row a leaf of its cheapest listed column, or of the root."""
    root = len(potentials)
    for row in range(len(stay)):
        node = nodes[root + 1 + row]
        node["parent"], node["cost"], best = root, stay[row], stay[row]
        for slot in range(spans[row, 0], spans[row, 1]):
            column, cost = edges[slot]["column"], edges[slot]["cost"]
            if cost - potentials[column] < best:
                best = cost - potentials[column]
                node["parent"], node["cost"] = column, cost


@compiled
def gather_contested(
    nodes: Records,
    spans: IndexArray,
    edges: Records,
    stay: FloatArray,
    potentials: FloatArray,
    reach: float,
    out: Records,
) -> int:
    """Copy the arcs of reduced cost under `reach`, but for rows that have no choice."""
    root, count = len(potentials), 0
    for row in range(len(stay)):
        tail, first = root + 1 + row, count
        limit = reach - _potential(nodes, root, tail)
        arc = out[count]
        arc["tail"], arc["head"], arc["cost"] = tail, root, stay[row]
        count += stay[row] <= limit
        for slot in range(spans[row, 0], spans[row, 1]):
            column, cost = edges[slot]["column"], edges[slot]["cost"]
            arc = out[count]
            arc["tail"], arc["head"], arc["cost"] = tail, column, cost
            count += cost - potentials[column] <= limit
        if count == first + 1 and out[first]["head"] == nodes[tail]["parent"]:
            count = first
    return count
