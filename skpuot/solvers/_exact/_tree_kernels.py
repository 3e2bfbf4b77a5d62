"""The compiled network simplex: one basis tree, and two ways to price arcs.

`pivot_on` prices a list of arcs, for the solver that never holds the cost matrix.
`solve_dense` prices whole rows of a small matrix, in vector instructions.

Nodes numbered above the root are rows. Nearly each sends all its mass to one column,
so it is a leaf. Those leaves are left out of the child lists and their potentials are
derived on demand, which makes a pivot's cost depend on the number of columns alone.

An arc's reduced cost is ``cost + potential[tail] - potential[head]``. Flows are
integers, so that the rule against cycling (a strongly feasible tree) holds exactly.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, IndexArray, compiled

Records = NDArray[np.void]
# Indices are unsigned, which spares each look-up the test for a negative one.
NONE = 2**32 - 1
# `flow`, `cost` and `points_up` describe the arc to the parent. `magnitude` is the
# largest potential on the way from the root, which bounds the rounding error.
NODE = np.dtype(
    [
        ("potential", "f8"),
        ("cost", "f8"),
        ("parent", "u4"),
        ("depth", "u4"),
        ("child", "u4"),
        ("next", "u4"),
        ("previous", "u4"),
        ("points_up", "?"),
        ("is_linked", "?"),
        ("flow", "i8"),
        ("magnitude", "f8"),
    ],
    align=True,
)
ARC = np.dtype([("tail", "u4"), ("head", "u4"), ("cost", "f8")], align=True)
TOLERANCE = 1e-12
_ANY_FLOW = 2**63 - 1
_SIGN_BIT, _INDEX_BITS = np.uint64(2**63), np.uint64(2**32 - 1)

# Indices get one type before a call, so that each kernel is compiled once.
_index: Any = np.uint32
_internal = compiled(no_cpython_wrapper=True)


@_internal
def _link(nodes: Records, index: int) -> None:
    node = nodes[index]
    parent = nodes[node["parent"]]
    node["previous"], node["next"], node["is_linked"] = NONE, parent["child"], True
    if parent["child"] != NONE:
        nodes[parent["child"]]["previous"] = index
    parent["child"] = index


@_internal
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
def refresh(nodes: Records, queue: NDArray[np.uint32], first: int, end: int) -> int:
    """Derive depths and potentials in the subtrees of siblings, `first` up to `end`.

    Return how many nodes were visited after `first`; `queue` starts with them.
    """
    done = size = 0
    index = first
    while True:
        node = nodes[index]
        parent = nodes[node["parent"]]
        step = -node["cost"] if node["points_up"] else node["cost"]
        node["potential"] = potential = parent["potential"] + step
        node["depth"], magnitude = parent["depth"] + 1, parent["magnitude"]
        node["magnitude"] = abs(potential) if abs(potential) > magnitude else magnitude
        # Child and sibling are queued without a branch, which would be mispredicted.
        queue[_index(size)] = node["child"]
        size += node["child"] != NONE
        queue[_index(size)] = node["next"]
        size += (node["next"] != NONE) & (node["next"] != end)
        if done == size:
            return size
        index, done = queue[_index(done)], done + 1


@_internal
def _pivot(
    nodes: Records,
    queue: NDArray[np.uint32],
    root: int,
    tail: int,
    head: int,
    cost: float,
) -> int:
    """Bring an arc into the tree, and push flow round the cycle that it closes.

    Return how many nodes got a new potential; `queue` starts with them.
    """
    node = nodes[tail]
    if tail > root and not node["is_linked"]:
        _link(nodes, tail)
        node["depth"] = nodes[node["parent"]]["depth"] + 1
        node["potential"] = nodes[node["parent"]]["potential"] - node["cost"]
        node["magnitude"] = nodes[node["parent"]]["magnitude"]
        if abs(node["potential"]) > node["magnitude"]:
            node["magnitude"] = abs(node["potential"])

    # Of the blocking arcs, the last one met on a walk from the apex must leave.
    tail_room = head_room = _ANY_FLOW
    left = tail_block = tail
    right = head_block = head
    while left != right:
        if nodes[left]["depth"] >= nodes[right]["depth"]:
            node = nodes[left]
            if node["points_up"] & (node["flow"] < tail_room):
                tail_room, tail_block = node["flow"], left
            left = node["parent"]
        else:
            node = nodes[right]
            if (not node["points_up"]) & (node["flow"] <= head_room):
                head_room, head_block = node["flow"], right
            right = node["parent"]
    points_up = tail_room < head_room
    flow = tail_room if points_up else head_room
    index, change = tail, -flow
    for _ in range(2):
        while index != left:
            node = nodes[index]
            node["flow"] += change if node["points_up"] else -change
            index = node["parent"]
        index, change = head, flow

    # Hang the cut-off part from the new arc, reversing the path to the leaving one.
    top, parent, leaving = head, tail, head_block
    if points_up:
        top, parent, leaving = tail, head, tail_block
    index = top
    while True:
        node = nodes[index]
        old_parent = node["parent"]
        _unlink(nodes, index)
        node["parent"] = parent
        node["flow"], flow = flow, node["flow"]
        node["cost"], cost = cost, node["cost"]
        node["points_up"], points_up = points_up, not node["points_up"]
        _link(nodes, index)
        if index == leaving:
            break
        parent, index = index, old_parent

    size = refresh(nodes, queue, top, nodes[top]["next"])
    queue[size] = top
    # The leaving arc joined a row to a column, or a node to the root.
    row = leaving if leaving > old_parent else old_parent
    if row > root and nodes[row]["child"] == NONE:
        _unlink(nodes, row)
    return size + 1


@compiled
def pivot_on(
    nodes: Records,
    queue: NDArray[np.uint32],
    root: int,
    arcs: Records,
    block: int,
    max_pivots: int,
) -> int:
    """Pivot on the best arc of each block until none helps; return the pivot count."""
    n_pivots = n_idle = position = 0
    while n_idle < len(arcs) and n_pivots < max_pivots:
        best, best_reduced = -1, 0.0
        stop = position + block if position + block < len(arcs) else len(arcs)
        n_idle += stop - position
        while position < stop:
            arc = arcs[np.uint64(position)]
            anchor, head = nodes[arc["tail"]], nodes[arc["head"]]
            potential = anchor["potential"]
            if arc["tail"] > root:
                step, anchor = anchor["cost"], nodes[anchor["parent"]]
                potential = anchor["potential"] - step
            reduced = arc["cost"] + potential - head["potential"]
            if reduced < best_reduced:
                size = anchor["magnitude"] + head["magnitude"] + abs(arc["cost"])
                if -reduced > TOLERANCE * size:
                    best, best_reduced = position, reduced
            position += 1
        if position == len(arcs):
            position = 0
        if best >= 0:
            arc = arcs[best]
            _pivot(nodes, queue, root, arc["tail"], arc["head"], arc["cost"])
            n_pivots += 1
            n_idle = 0
    return n_pivots


@compiled
def _fill_greedily(
    nodes: Records, left: IndexArray, cost: FloatArray, stride: int
) -> int:
    """Fill each row's cheapest open columns in turn, and return the root.

    Every step uses up one of its two nodes, which becomes a child of the other.
    """
    n, m = cost.shape
    column = n
    for step in range(n):
        row = step * stride % n
        while left[row] > 0:
            lowest = np.inf
            for j in range(m):
                if cost[row, j] < lowest and left[n + j] > 0:
                    lowest, column = cost[row, j], n + j
            spent, other = (row, column) if left[row] <= left[column] else (column, row)
            node = nodes[spent]
            node["parent"], node["flow"], node["cost"] = other, left[spent], lowest
            node["points_up"] = spent == row
            left[other], left[spent] = left[other] - left[spent], 0
            _link(nodes, _index(spent))
    return column


@compiled
def solve_dense(
    weights: FloatArray, cost: FloatArray, tolerance: float, plan: FloatArray
) -> float:
    """Return the least cost, within `tolerance`; the rows' `weights` come first.

    Each side sums to one. The flows are written in `plan` unless it is empty. NaN
    means that rounding errors above `tolerance` kept the pivots going.
    """
    n, m = cost.shape
    # Masses are perturbed so that no flow in any basis is zero (Orden's rule).
    unit = 2 * n + 1
    total = 2**61 // unit
    nodes, prices = np.zeros(n + m, NODE), np.zeros(n + m)
    left, queue = np.empty(n + m, np.int64), np.empty(n + m + 2, np.uint32)
    for start, stop in ((0, n), (n, n + m)):
        largest, rest = start, total
        for index in range(start, stop):
            share = max(1, int(weights[index] * total))
            left[index], rest = share * unit + (index < n), rest - share
            largest = index if weights[index] > weights[largest] else largest
            nodes[index]["child"] = NONE
        left[largest] += rest * unit
    left[-1] += n
    # Neighbouring rows want the same columns, so visit the rows in a scattered order.
    stride = int(0.382 * n)
    while math.gcd(stride, n) != 1:
        stride += 1
    root = _fill_greedily(nodes, left, cost, stride)
    refresh(nodes, queue, nodes[root]["child"], _index(NONE))
    for index in range(n + m):  # A copy without gaps, for the vector instructions.
        prices[index] = nodes[index]["potential"]

    block = min(n, 1 + int(4 * math.sqrt(n / m)))
    row = n_idle = n_pivots = 0
    while n_idle < n:
        best, best_row = np.uint64(0), row
        for _ in range(block):
            row += stride if row + stride < n else stride - n
            # The more negative a float, the larger its bits. A maximum of integers
            # compiles to vector instructions, and an argmin of floats does not.
            key, threshold = np.uint64(0), -nodes[row]["potential"] - tolerance
            for j in range(m):
                reduced = cost[row, j] - prices[np.uint64(n + j)] - threshold
                bits = np.float64(reduced).view(np.uint64)
                key = max(key, bits & ~_INDEX_BITS | np.uint64(j))
            if key > best:
                best, best_row = key, row
        n_idle += block
        if best >= _SIGN_BIT:
            column = np.int64(best & _INDEX_BITS)
            tail, head = _index(best_row), _index(n + column)
            size = _pivot(nodes, queue, n + m, tail, head, cost[best_row, column])
            for place in range(size):
                changed = queue[_index(place)]
                prices[changed] = nodes[changed]["potential"]
            n_idle, n_pivots = 0, n_pivots + 1
            if n_pivots > 1000 * (n + m):
                return np.nan

    objective = 0.0
    for index in range(n + m):
        if index != root:
            node = nodes[index]
            flow = (node["flow"] + n) // unit / total  # Without the perturbation.
            objective += flow * node["cost"]
            if plan.size:
                parent = int(node["parent"])
                plan[min(index, parent), max(index, parent) - n] = flow
    return objective
