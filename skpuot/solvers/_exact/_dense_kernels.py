"""Compiled transportation simplex for small dense problems, solved by the thousand.

The basis is a tree over the nodes: the n rows, then the m columns. Each node but the
root stands for the arc to its parent. Masses are integers, perturbed so that no flow
in any basis is zero (Orden's rule), hence every pivot lowers the cost and none cycles.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, compiled

Integers = NDArray[np.int64]
# Columns of the table that holds the tree.
_PARENT, _CHILD, _NEXT, _PREVIOUS, _DEPTH, _FLOW = range(6)
_NONE = -1
_TOTAL = 2**61
_SIGN_BIT, _INDEX_BITS = np.uint64(2**63), np.uint64(2**32 - 1)


@compiled
def _to_integers(weights: FloatArray, total: int, out: Integers) -> None:
    """Round weights of sum one to positive integers of sum `total`."""
    largest = 0
    for index in range(len(weights)):
        out[index] = max(1, int(weights[index] * total))
        if weights[index] > weights[largest]:
            largest = index
    for index in range(len(weights)):
        total -= out[index]
    out[largest] += total


@compiled(inline="always")
def _link(tree: Integers, node: int, parent: int) -> None:
    sibling = tree[parent, _CHILD]
    tree[node, _PARENT], tree[node, _NEXT] = parent, sibling
    tree[node, _PREVIOUS], tree[parent, _CHILD] = _NONE, node
    if sibling != _NONE:
        tree[sibling, _PREVIOUS] = node


@compiled(inline="always")
def _unlink(tree: Integers, node: int) -> None:
    before, after = tree[node, _PREVIOUS], tree[node, _NEXT]
    if before == _NONE:
        tree[tree[node, _PARENT], _CHILD] = after
    else:
        tree[before, _NEXT] = after
    if after != _NONE:
        tree[after, _PREVIOUS] = before


@compiled
def _start(tree: Integers, left: Integers, cost: FloatArray, stride: int) -> int:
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
            _link(tree, spent, other)
            tree[spent, _FLOW] = left[spent]
            left[other] -= left[spent]
            left[spent] = 0
    return column


@compiled
def _refresh(
    tree: Integers, duals: FloatArray, prices: FloatArray, queue: Integers, top: int
) -> None:
    """Derive the depths and duals of all that hangs below `top`."""
    queue[0], done, size = top, 0, 1
    while done < size:
        parent = queue[done]
        done, dual, depth = done + 1, duals[parent], tree[parent, _DEPTH] + 1
        child = tree[parent, _CHILD]
        while child != _NONE:
            node = np.uint64(child)  # An unsigned index needs no test for wrapping.
            duals[node], tree[node, _DEPTH] = prices[node] - dual, depth
            queue[np.uint64(size)] = child
            size += tree[node, _CHILD] != _NONE
            child = tree[node, _NEXT]


@compiled
def _pivot(
    tree: Integers, prices: FloatArray, n: int, row: int, column: int, price: float
) -> int:
    """Bring an arc into the tree, and return the top of the part that has moved."""
    # Flow falls on the arcs of rows above `row`, and of columns above `column`.
    flow, leaving, is_above_row = _TOTAL * 2, _NONE, True
    left, right = row, column
    while left != right:
        if tree[left, _DEPTH] >= tree[right, _DEPTH]:
            if left < n and tree[left, _FLOW] < flow:
                flow, leaving, is_above_row = tree[left, _FLOW], left, True
            left = tree[left, _PARENT]
        else:
            if right >= n and tree[right, _FLOW] < flow:
                flow, leaving, is_above_row = tree[right, _FLOW], right, False
            right = tree[right, _PARENT]
    for node, change in ((row, -flow), (column, -flow)):
        while node != left:
            tree[node, _FLOW] += change
            node, change = tree[node, _PARENT], -change

    top, parent = (row, column) if is_above_row else (column, row)
    node = top
    while True:  # Reverse the path from the new arc to the one that leaves.
        old_parent = tree[node, _PARENT]
        _unlink(tree, node)
        _link(tree, node, parent)
        tree[node, _FLOW], flow = flow, tree[node, _FLOW]
        prices[node], price = price, prices[node]
        if node == leaving:
            return top
        parent, node = node, old_parent


@compiled(inline="always")
def _steepest(cost: FloatArray, duals: FloatArray, row: int, tolerance: float) -> Any:
    """Return a row's most negative reduced cost as bits, the low ones its column.

    The more negative a float, the larger its bits as an unsigned integer. A maximum
    of integers compiles to vector instructions, and an argmin of floats does not.
    """
    n, m = cost.shape
    best, threshold = np.uint64(0), duals[row] - tolerance
    for j in range(m):
        reduced = cost[row, j] - duals[np.uint64(n + j)] - threshold
        bits = np.float64(reduced).view(np.uint64)
        best = max(best, bits & ~_INDEX_BITS | np.uint64(j))
    return best


@compiled
def solve_dense(
    a: FloatArray, b: FloatArray, cost: FloatArray, tolerance: float, plan: FloatArray
) -> float:
    """Return the least cost, within `tolerance`, for weights that sum to one.

    The flows are written in `plan` unless it is empty. NaN means that rounding
    errors above `tolerance` kept the pivots going.
    """
    n, m = cost.shape
    unit = 2 * n + 1
    total = _TOTAL // unit
    left, queue = np.empty(n + m, np.int64), np.empty(n + m, np.int64)
    duals, prices = np.empty(n + m), np.empty(n + m)
    tree = np.empty((n + m, 6), np.int64)
    _to_integers(a, total, left[:n])
    _to_integers(b, total, left[n:])
    for node in range(n + m):
        left[node] = left[node] * unit + (node < n)
        tree[node, _CHILD] = _NONE
    left[-1] += n
    # Neighbouring rows want the same columns, so visit the rows in a scattered order.
    stride = int(0.382 * n)
    while math.gcd(stride, n) != 1:
        stride += 1
    root = _start(tree, left, cost, stride)
    for node in range(n + m):
        if node != root:
            parent = tree[node, _PARENT]
            prices[node] = cost[min(node, parent), max(node, parent) - n]
    duals[root], tree[root, _DEPTH] = 0.0, 0
    _refresh(tree, duals, prices, queue, root)

    block = min(n, 1 + int(4 * math.sqrt(n / m)))
    row = n_idle = n_pivots = 0
    while n_idle < n:
        best, best_row = np.uint64(0), row
        for _ in range(block):
            row += stride if row + stride < n else stride - n
            key = _steepest(cost, duals, row, tolerance)
            if key > best:
                best, best_row = key, row
        n_idle += block
        if best >= _SIGN_BIT:
            j = np.int64(best & _INDEX_BITS)
            top = _pivot(tree, prices, n, best_row, n + j, cost[best_row, j])
            parent = tree[top, _PARENT]
            duals[top] = prices[top] - duals[parent]
            tree[top, _DEPTH] = tree[parent, _DEPTH] + 1
            _refresh(tree, duals, prices, queue, top)
            n_idle, n_pivots = 0, n_pivots + 1
            if n_pivots > 1000 * (n + m):
                return np.nan

    objective = 0.0
    for node in range(n + m):
        if node != root:
            flow = (tree[node, _FLOW] + n) // unit / total  # Without the perturbation.
            objective += flow * prices[node]
            if plan.size:
                parent = tree[node, _PARENT]
                plan[min(node, parent), max(node, parent) - n] = flow
    return objective
