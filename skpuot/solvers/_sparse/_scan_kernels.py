"""Compiled inner loops of a scan and of the shortlists that it fills.

They allocate nothing and call no built-in such as `min`: each would be compiled apart,
and together that would double the wait at a first fit.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skpuot._utils import FloatArray, IndexArray, compiled
from skpuot.solvers._exact import TOLERANCE, Records

Floats = NDArray[np.floating[Any]]
EDGE = np.dtype([("column", "u4"), ("cost", "f8")])
LANE_SIZE = 8
_MAX_HALVINGS = 12
_FAR = 1e15
_SIGN_BIT, _INDEX_BITS = np.uint64(2**63), np.uint64(2**32 - 1)

# Sums may be reordered and no NaN occurs, which lets the loops be vectorised.
_vectorised = compiled(fastmath={"reassoc", "contract", "nnan", "nsz"})
# An unsigned index spares a look-up the test for a negative one.
_at: Any = np.uint64


@_vectorised
def centre_rows(
    X: FloatArray,
    rows: IndexArray,
    centre: FloatArray,
    scale: float,
    shrink: float,
    kept: NDArray[np.uint32],
    centred: Floats,
    out: Floats,
) -> None:
    """Write ``[x[kept], shrink * |x| ** 2, 1]`` for each centred and scaled row x.

    Clipping keeps the squares finite, and only ever brings two points closer.
    """
    for index in range(len(rows)):
        row, total = rows[index], 0.0
        for feature in range(len(centre)):
            value = (X[row, feature] - centre[feature]) * scale
            value = -_FAR if value < -_FAR else value
            value = _FAR if value > _FAR else value
            centred[feature] = value
            total += value * value
        for slot in range(len(kept)):
            out[index, slot] = centred[kept[slot]]
        out[index, len(kept)], out[index, len(kept) + 1] = shrink * total, 1


@_vectorised
def dense_squared_distances(
    rows: FloatArray, points: FloatArray, i: IndexArray, j: IndexArray, out: FloatArray
) -> None:
    """Write the squared distance of each pair ``rows[i], points[j]``."""
    for pair in range(len(out)):
        row, point, total = _at(i[pair]), _at(j[pair]), 0.0
        for feature in range(rows.shape[1]):
            difference = rows[row, feature] - points[point, feature]
            total += difference * difference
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


@_vectorised
def select_cheapest(
    block: Floats,
    potentials: Floats,
    ceilings: FloatArray,
    reach: float,
    width: int,
    lanes: Floats,
    heap: FloatArray,
    keys: IndexArray,
    columns: IndexArray,
    counts: IndexArray,
    bounds: FloatArray,
) -> int:
    """List each row's lowest columns in ``block - potentials``, and bound the others.

    Only columns below the row's ceiling and within `reach` of its lowest are
    listed: more than `width` if there are so many, and fewer than there are `keys`.
    Few pass, so a lane of columns is ruled out by its minimum, and the reach is halved
    while enough lanes stay within it. `heap`, a max-heap padded with ``-inf``, is for
    the rows that still have too many.
    """
    n_columns, n_lanes, count = block.shape[1], len(lanes), 0
    for row in range(len(ceilings)):
        for lane in range(n_lanes):
            least = block[row, lane] - potentials[lane]
            for place in range(1, LANE_SIZE):
                column = _at(place * n_lanes + lane)
                value = block[row, column] - potentials[column]
                least = value if value < least else least
            lanes[lane] = least
        lowest = highest = block[row, 0] - potentials[0]
        for lane in range(n_lanes):
            lowest = lanes[lane] if lanes[lane] < lowest else lowest
            highest = lanes[lane] if lanes[lane] > highest else highest
        for rest in range(LANE_SIZE * n_lanes, n_columns):
            value = block[row, _at(rest)] - potentials[_at(rest)]
            lowest = value if value < lowest else lowest
        top = ceilings[row] if ceilings[row] < lowest + reach else lowest + reach
        top += 1e-15 * abs(top)
        bounds[row], counts[row] = lowest, 0
        if top <= lowest:
            continue

        low, high = lowest, highest if highest < top else top
        middle = high
        for _ in range(_MAX_HALVINGS):
            n_below = 0
            for lane in range(n_lanes):
                n_below += lanes[lane] < middle
            if n_below > width:
                top = high = middle
            else:
                low = middle
            if low == high or width < n_below <= width + 1 + width // 8:
                break
            middle = 0.5 * (low + high)

        # The lanes to read are noted past the room that their columns can take.
        first = end = count
        start = stop = count + n_columns
        # Rows start at different lanes, so that tied rows list different columns.
        lane = 7 * row % n_lanes if n_lanes else 0
        for _ in range(n_lanes):
            columns[_at(stop)] = lane
            stop += lanes[_at(lane)] < top
            lane = lane + 1 if lane + 1 < n_lanes else 0
        for position in range(start, stop):
            lane = columns[_at(position)]
            for place in range(LANE_SIZE):
                columns[_at(end)] = column = _at(place * n_lanes + lane)
                end += block[row, column] - potentials[column] < top
        for rest in range(LANE_SIZE * n_lanes, n_columns):
            columns[_at(end)] = rest
            end += block[row, _at(rest)] - potentials[_at(rest)] < top

        count = end
        if end - first >= len(keys):
            for slot in range(len(keys)):
                heap[slot] = top
            for position in range(first, end):
                column = _at(columns[_at(position)])
                value = block[row, column] - potentials[column]
                parent = child = _at(0)
                while heap[child] > value:
                    heap[parent], keys[parent] = heap[child], keys[child]
                    parent, child = child, child + child + _at(1)
                    child += _at(heap[child + _at(1)] > heap[child])
                if child:
                    heap[parent], keys[parent] = value, column
            for slot in range(1, len(keys)):
                columns[_at(first + slot - 1)] = keys[slot]
            top, count = heap[0], first + len(keys) - 1
        bounds[row], counts[row] = top, count - first
    return count


@_vectorised
def take_roots(squares: Floats) -> None:
    """Take square roots in place; a bound on a square may be below zero."""
    for index in range(len(squares)):
        square = squares[index]
        squares[index] = np.sqrt(square if square > 0 else square - square)


@compiled
def merge_edges(
    rows: IndexArray,
    new_spans: IndexArray,
    new_edges: Records,
    spans: IndexArray,
    old_edges: Records,
    seen_by: IndexArray,
    out: Records,
    end: int,
) -> int:
    """Append to ``out[:end]`` each row's union of new and old; return the new end."""
    for index in range(len(rows)):
        row, slot, stop = rows[index], new_spans[index, 0], new_spans[index, 1]
        start = end
        while slot < stop:
            out[_at(end)] = edge = new_edges[_at(slot)]
            seen_by[edge["column"]] = row
            end, slot = end + 1, slot + 1
        slot, stop = spans[row, 0], spans[row, 1]
        while slot < stop:
            out[_at(end)] = edge = old_edges[_at(slot)]
            end, slot = end + (seen_by[edge["column"]] != row), slot + 1
        spans[row, 0], spans[row, 1] = start, end
    return end


@compiled
def find_best_choices(
    spans: IndexArray,
    edges: Records,
    potentials: FloatArray,
    values: FloatArray,
    slots: IndexArray,
) -> None:
    """Lower `values` to each row's least ``cost - potential``, and note its slot."""
    for row in range(len(values)):
        slot, best, best_slot = spans[row, 0], values[row], -1
        while slot < spans[row, 1]:
            edge = edges[_at(slot)]
            value = edge["cost"] - potentials[edge["column"]]
            if value < best:
                best, best_slot = value, slot
            slot += 1
        values[row], slots[row] = best, best_slot


@compiled
def drop_dear_edges(
    spans: IndexArray,
    edges: Records,
    potentials: FloatArray,
    limits: FloatArray,
    old_potentials: FloatArray,
    scan_of_row: IndexArray,
    bounds: FloatArray,
) -> None:
    """Drop the edges above a row's limit; its bound then covers them."""
    for row in range(len(limits)):
        slot = end = spans[row, 0]
        while slot < spans[row, 1]:
            edges[_at(end)] = edge = edges[_at(slot)]
            is_kept = edge["cost"] - potentials[edge["column"]] <= limits[row]
            value = edge["cost"] - old_potentials[scan_of_row[row], edge["column"]]
            if (not is_kept) & (value < bounds[row]):
                bounds[row] = value
            slot, end = slot + 1, end + is_kept
        spans[row, 1] = end


@compiled
def derive_flows(nodes: Records, order: IndexArray, excess: NDArray[np.int64]) -> None:
    """Send each node's `excess` to its parent; in `order`, children come first."""
    for index in order:
        node = nodes[index]
        node["flow"] = excess[index] if node["points_up"] else -excess[index]
        excess[node["parent"]] += excess[index]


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
        node = nodes[_at(tail)]
        limit = reach - (nodes[node["parent"]]["potential"] - node["cost"])
        arc = out[_at(count)]
        arc["tail"], arc["head"], arc["cost"] = tail, root, reward[row]
        count += reward[row] <= limit
        slot, stop = spans[row, 0], spans[row, 1]
        while slot < stop:
            column, cost = edges[_at(slot)]["column"], edges[_at(slot)]["cost"]
            arc = out[_at(count)]
            arc["tail"], arc["head"], arc["cost"] = tail, column, cost
            slot, count = slot + 1, count + (cost - potentials[column] <= limit)
        count -= (count == first + 1) & (out[_at(first)]["head"] == node["parent"])
    return count


@compiled
def gather_best(
    nodes: Records,
    cost: FloatArray,
    least_costs: FloatArray,
    reward: FloatArray,
    out: Records,
) -> int:
    """Copy the best arc of each row and of each column of a matrix, if it helps.

    Rounding errors count against an arc, lest one that only seems to help hide another.
    """
    root, count, highest = cost.shape[1], 0, -np.inf
    prices = np.empty(root)
    for column in range(root):
        node = nodes[column]
        prices[column] = price = node["potential"] - TOLERANCE * node["magnitude"]
        highest = price if price > highest else highest
    # A maximum in place is a conditional store, which some processors do slowly.
    of_column, updated = np.zeros(root, np.uint64), np.empty(root, np.uint64)
    for row in range(len(cost)):
        tail = root + 1 + row
        node = nodes[tail]
        parent = nodes[node["parent"]]
        error = TOLERANCE * (parent["magnitude"] + abs(node["cost"]))
        dual = node["cost"] - parent["potential"] - error
        arc = out[_at(count)]
        arc["tail"], arc["head"], arc["cost"] = tail, root, reward[row]
        count += reward[row] < dual
        if least_costs[row] - highest >= dual:
            continue
        # The more negative a float, the larger its bits. A maximum of integers
        # compiles to vector instructions, and an argmin of floats does not.
        best = _at(0)
        for column in range(root):
            reduced = np.float64(cost[row, column] - prices[column] - dual)
            bits = reduced.view(np.uint64) & ~_INDEX_BITS
            key = bits | _at(column)
            best = key if key > best else best
            key = bits | _at(row)
            updated[column] = key if key > of_column[column] else of_column[column]
        of_column, updated = updated, of_column
        arc, head = out[_at(count)], best & _INDEX_BITS
        arc["tail"], arc["head"], arc["cost"] = tail, head, cost[row, head]
        count += best >= _SIGN_BIT
    for column in range(root):
        arc, source = out[_at(count)], of_column[column] & _INDEX_BITS
        arc["tail"], arc["head"] = _at(root + 1) + source, column
        arc["cost"] = cost[source, column]
        count += of_column[column] >= _SIGN_BIT
    return count
