"""Compiled inner loops of a scan and of the shortlists that it fills."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, IndexArray, compiled
from skpuot.solvers._exact import NONE, Records

Floats = NDArray[np.floating[Any]]
Columns = NDArray[np.int32]
EDGE = np.dtype([("column", "i4"), ("cost", "f8")])
_LANES = 64
_FAR = 1e15

# Sums may be reordered and no NaN occurs, which lets the loops be vectorised.
_vectorised = compiled(fastmath={"reassoc", "contract", "nnan", "nsz"})


@_vectorised
def centre_rows(
    rows: FloatArray,
    centre: FloatArray,
    scale: float,
    shrink: float,
    kept: IndexArray,
    out: Floats,
) -> None:
    """Write ``[x[kept], shrink * |x| ** 2, 1]`` for each centred and scaled row x.

    Clipping keeps the squares finite, and only ever brings two points closer.
    """
    centred = np.empty(len(centre), out.dtype)
    for row in range(len(rows)):
        total = 0.0
        for feature in range(len(centre)):
            value = (rows[row, feature] - centre[feature]) * scale
            value = min(max(value, -_FAR), _FAR)
            centred[feature] = value
            total += value**2
        for slot in range(len(kept)):
            out[row, slot] = centred[kept[slot]]
        out[row, len(kept)], out[row, len(kept) + 1] = shrink * total, 1


@_vectorised
def dense_squared_distances(
    rows: FloatArray, points: FloatArray, i: IndexArray, j: IndexArray, out: FloatArray
) -> None:
    """Write the squared distance of each pair ``rows[i], points[j]``."""
    for pair in range(len(out)):
        row, point, total = i[pair], j[pair], 0.0
        for feature in range(rows.shape[1]):
            total += (rows[row, feature] - points[point, feature]) ** 2
        out[pair] = total


@_vectorised
def sparse_squared_distances(
    rows: tuple[FloatArray, IndexArray, IndexArray],
    points: tuple[FloatArray, IndexArray, IndexArray],
    i: IndexArray,
    j: IndexArray,
    out: FloatArray,
) -> None:
    """The same for CSR matrices with sorted indices, as (data, indices, indptr)."""
    x, x_features, x_starts = rows
    y, y_features, y_starts = points
    for pair in range(len(out)):
        left, left_end = x_starts[i[pair]], x_starts[i[pair] + 1]
        right, right_end = y_starts[j[pair]], y_starts[j[pair] + 1]
        total = 0.0
        while left < left_end or right < right_end:
            order = (left == left_end) - (right == right_end)
            if order == 0:
                order = x_features[left] - y_features[right]
            difference = 0.0
            if order <= 0:
                difference, left = x[left], left + 1
            if order >= 0:
                difference, right = difference - y[right], right + 1
            total += difference**2
        out[pair] = total


@compiled(inline="always")
def _replace_largest(values: FloatArray, keys: Columns, value: float, key: int) -> None:
    """Put an item in place of the top of a max-heap."""
    slot, child = 0, 1
    while child < len(values):
        if child + 1 < len(values) and values[child + 1] > values[child]:
            child += 1
        if values[child] <= value:
            break
        values[slot], keys[slot] = values[child], keys[child]
        slot, child = child, 2 * child + 1
    values[slot], keys[slot] = value, key


@_vectorised
def select_cheapest(
    block: Floats, potentials: Floats, reward: FloatArray, reach: float, width: int
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """List each row's lowest columns in ``block - potentials``, and bound the others.

    Only columns within `reach` of the row's best choice, which may be the dummy, are
    listed. Few pass that test, so a lane of columns is ruled out by its minimum.
    """
    n_rows, n_columns = block.shape
    rows, columns = np.empty(n_rows * width, np.intp), np.empty(n_rows * width, np.intp)
    bounds, count = np.empty(n_rows), 0
    lanes = np.empty(_LANES, block.dtype)
    heap, keys = np.empty(width + 1), np.empty(width + 1, np.int32)
    for row in range(n_rows):
        lanes[:] = np.inf
        for start in range(0, n_columns, _LANES):
            costs, prices = block[row, start:], potentials[start:]
            for lane in range(min(_LANES, n_columns - start)):
                value = costs[lane] - prices[lane]
                lanes[lane] = value if value < lanes[lane] else lanes[lane]
        lowest = lanes[0]
        for value in lanes:
            lowest = value if value < lowest else lowest
        limit = min(reward[row], lowest) + reach
        heap[:] = max(limit + 1e-15 * abs(limit), lowest)
        keys[:] = NONE
        for step in range(_LANES):
            # Rows start at different lanes, so that tied rows list different columns.
            lane = (step + 7 * row) % _LANES
            if lanes[lane] < heap[0]:
                for column in range(lane, n_columns, _LANES):
                    value = block[row, column] - potentials[column]
                    if value < heap[0]:
                        _replace_largest(heap, keys, value, column)
        bounds[row] = heap[0]
        for slot in range(1, width + 1):
            if keys[slot] != NONE:
                rows[count], columns[count] = row, keys[slot]
                count += 1
    return rows[:count], columns[:count], bounds


@_vectorised
def take_roots(squares: Floats) -> None:
    """Take square roots in place; a bound on a square may be below zero."""
    for index in range(len(squares)):
        square = squares[index]
        squares[index] = np.sqrt(square if square > 0 else square - square)


@_vectorised
def merge_edges(
    old_spans: IndexArray,
    new_counts: IndexArray,
    new_edges: Records,
    n_columns: int,
    edges: Records,
    end: int,
) -> IndexArray:
    """Append to ``edges[:end]`` each row's union of old and new; return the spans."""
    spans, seen_by = np.empty_like(old_spans), np.full(n_columns, NONE)
    position = 0
    for row in range(len(old_spans)):
        spans[row, 0] = end
        for _ in range(new_counts[row]):
            edges[end] = new_edges[position]
            seen_by[edges[end]["column"]] = row
            end, position = end + 1, position + 1
        for slot in range(old_spans[row, 0], old_spans[row, 1]):
            edges[end] = edges[slot]
            end += seen_by[edges[slot]["column"]] != row
        spans[row, 1] = end
    return spans


@_vectorised
def drop_dear_edges(
    spans: IndexArray,
    edges: Records,
    reward: FloatArray,
    potentials: FloatArray,
    reach: float,
    scanned_with: tuple[FloatArray, IndexArray],
    bounds: FloatArray,
) -> None:
    """Drop edges beyond `reach` of a row's best choice; its bound then covers them."""
    old_potentials, scan_of_row = scanned_with
    for row in range(len(spans)):
        start, stop, best = spans[row, 0], spans[row, 1], reward[row]
        for slot in range(start, stop):
            best = min(best, edges[slot]["cost"] - potentials[edges[slot]["column"]])
        for slot in range(start, stop):
            column, cost = edges[slot]["column"], edges[slot]["cost"]
            if cost - potentials[column] <= best + reach:
                edges[start], start = edges[slot], start + 1
            else:
                value = cost - old_potentials[scan_of_row[row], column]
                bounds[row] = min(bounds[row], value)
        spans[row, 1] = start


@compiled
def hang_rows(
    nodes: Records,
    spans: IndexArray,
    edges: Records,
    reward: FloatArray,
    potentials: FloatArray,
) -> None:
    """Make each row a leaf of its cheapest listed column, or of the root."""
    root = len(potentials)
    for row in range(len(reward)):
        node = nodes[root + 1 + row]
        node["parent"], node["cost"], best = root, reward[row], reward[row]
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
    reward: FloatArray,
    potentials: FloatArray,
    reach: float,
    out: Records,
) -> int:
    """Copy the arcs of reduced cost under `reach`, but for rows that have no choice."""
    root, count = len(potentials), 0
    for row in range(len(reward)):
        tail, first = root + 1 + row, count
        node = nodes[tail]
        limit = reach - (nodes[node["parent"]]["potential"] - node["cost"])
        arc = out[count]
        arc["tail"], arc["head"], arc["cost"] = tail, root, reward[row]
        count += reward[row] <= limit
        for slot in range(spans[row, 0], spans[row, 1]):
            column, cost = edges[slot]["column"], edges[slot]["cost"]
            arc = out[count]
            arc["tail"], arc["head"], arc["cost"] = tail, column, cost
            count += cost - potentials[column] <= limit
        if count == first + 1 and out[first]["head"] == nodes[tail]["parent"]:
            count = first
    return count
