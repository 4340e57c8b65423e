"""Chooses the bins of a column, and the pairs of columns whose difference is worth a column.

A column's edges are sorted. A number's bin is 1 plus the count of edges below it. A level's edges
are its keys, so its bin is found in the same way, or is OTHER. Bin 0 is for missing values.
The edges are followed by infinities, up to BINS.
"""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.arrays import Octets
    from streamnb._kernels.base.c import Doubles, Index, isnan, memset
    from streamnb._kernels.base.grid import doubles

    BINS, MOST_EDGES, OTHER = 256, 254, 255

_FEW_VALUES = cython.declare(cython.int, 128)  # a column with no more gets a bin for each
# Under MOST_EDGES, so that a steady column soon needs no more edges.
_QUANTILES = cython.declare(cython.int, 200)
# Of the way to the next value: exactly half is often a value itself.
_NEARLY_HALF = cython.declare(cython.double, 0.499)
_MOST_COMPARED = 64  # columns
_ALIKE = 0.9  # a correlation


def find_bins(
    edges: Doubles,
    stride: Index,
    most: Index,
    values: Doubles,
    are_levels: Octets,
    size: Index,
    bins: Octets,
) -> None:
    """The nth value's bin, by the edges from `n * stride` on, of which there are at `most` so many.

    The searches go in step and with no branch, so that the processor overlaps them.
    """
    memset(bins, 0, size)
    step: Index = BINS // 2
    at: Index
    while step > most:
        step >>= 1
    while step:
        for at in range(size):
            below: Index = bins[at]
            bins[at] = below + step * (edges[at * stride + below + step - 1] < values[at])
        step >>= 1
    for at in range(size):
        is_other: Index = are_levels[at if stride else 0] & (
            edges[at * stride + bins[at]] != values[at]
        )
        bins[at] = 0 if isnan(values[at]) else OTHER if is_other else bins[at] + 1


def bin_of(edges: Doubles, count: Index, value: float, is_level: cython.bint) -> Index:
    found: cython.uchar = 0
    flag: cython.uchar = is_level
    values: Doubles = cython.cast(Doubles, cython.address(value))
    find_bins(edges, 0, count, values, cython.address(flag), 1, cython.address(found))
    return found


def wanted_edges(edges: Doubles, count: Index, values: Any, is_level: cython.bint) -> Any:
    """A row for each edge that these recent values call for: it, and the share that it serves."""
    owner, wanted = np.sort(values), np.empty((len(values), 2))
    ordered: Doubles = doubles(owner)
    size: Index = len(owner)
    while size and isnan(ordered[size - 1]):
        size -= 1
    if is_level:
        return wanted[: _new_levels(edges, count, ordered, size, doubles(wanted))]
    return wanted[: _new_edges(edges, ordered, size, doubles(wanted))]


def _new_levels(
    edges: Doubles, count: Index, ordered: Doubles, size: Index, found: Doubles
) -> Index:
    """The levels that have come twice and have no bin."""
    new: Index = 0
    start: Index = 0
    while start < size:
        end: Index = _end_of_run(ordered, start, size)
        if end - start > 1 and bin_of(edges, count, ordered[start], True) == OTHER:
            found[2 * new] = ordered[start]
            found[2 * new + 1] = (end - start) / cython.cast(cython.double, size)
            new += 1
        start = end
    return new


def _new_edges(edges: Doubles, ordered: Doubles, size: Index, found: Doubles) -> Index:
    """Edges inside the bins that are too full: at quantiles, and beside common values."""
    steps: Index = 0
    at: Index
    for at in range(1, size):
        steps += ordered[at] != ordered[at - 1]
    has_few: cython.bint = steps < _FEW_VALUES
    new: Index = 0
    end: Index = 0
    while end < size:  # a bin at a time
        start: Index = end
        while end < size and ordered[end] <= edges[0]:
            end += 1
        edges += 1
        share: float = (end - start) / cython.cast(cython.double, size)
        at = _end_of_run(ordered, start, end) if has_few or share * _QUANTILES > 2 else end
        while at < end:
            after: Index = _end_of_run(ordered, at, end)
            ends_quantile: cython.bint = at * _QUANTILES // size > start * _QUANTILES // size
            if has_few or ends_quantile or (after - at) * _QUANTILES >= size:
                edge: float = ordered[start] + (ordered[at] - ordered[start]) * _NEARLY_HALF
                found[2 * new], found[2 * new + 1] = edge, share
                new += edge < ordered[at]
            start, at = at, after
    return new


def _end_of_run(ordered: Doubles, start: Index, size: Index) -> Index:
    end: Index = start
    while end < size and ordered[end] == ordered[start]:
        end += 1
    return end


def best_edges(old: Any, wanted: Any, counts: Any, is_pinned: Any, is_level: cython.bint) -> Any:
    """As many as fit. `counts` has the history's events by bin. Pinned edges are in use."""
    served = counts[1 : len(old) + 1] + (0 if is_level else counts[2 : len(old) + 2])
    worth = np.append(np.where(is_pinned[: len(old)], np.inf, served / counts.sum()), wanted[:, 1])
    return np.append(old, wanted[:, 0])[np.argsort(-worth, kind="stable")[:MOST_EDGES]]


def renumber(old: Any, edges: Doubles, count: Index, is_level: cython.bint, table: Octets) -> None:
    """Write the new bin for each old one. The events of a bin that is split go to its low end,
    but those of the first bin to its high end."""
    before: Doubles = doubles(old)
    size: Index = len(old)
    memset(table, OTHER, BINS)
    table[0] = 0
    at: Index
    if is_level:
        for at in range(size):
            table[at + 1] = bin_of(edges, count, before[at], True)
        return
    table[1] = bin_of(edges, count, before[0], False) if size else 1
    for at in range(size):
        below: Index = bin_of(edges, count, before[at], False) - 1
        table[at + 2] = below + 1 + (edges[below] == before[at])
    if size + 2 < BINS:  # no event is past the last bin, but a split may start there
        table[size + 2] = (count + 2) % BINS


def alike_pairs(values: Any, columns: list[int], most: int) -> list[tuple[int, int, float]]:
    """Pairs of these rows of `values` that move together, each with the ratio of their spreads.

    What tells in such a pair is often the small difference, which takes a tree many splits to see.
    """
    whole = [column for column in columns if not np.isnan(values[column]).any()][:_MOST_COMPARED]
    if len(whole) < 2:
        return []
    ordered, tail = np.sort(values[whole]), values.shape[1] // 50
    tame = np.clip(values[whole], ordered[:, [tail]], ordered[:, [-1 - tail]])
    tame -= tame.mean(axis=1, keepdims=True)
    spreads = np.sqrt((tame * tame).sum(axis=1))
    tame /= np.maximum(spreads, 1e-300)[:, None]
    correlations = np.einsum("ar,br->ab", tame, tame).round(6)
    np.fill_diagonal(correlations, 0)
    partners = enumerate(np.abs(correlations).argmax(axis=1).tolist())
    pairs = sorted({(-abs(correlations[a, b]), min(a, b), max(a, b)) for a, b in partners})
    return [
        (whole[a], whole[b], np.sign(correlations[a, b]) * spreads[a] / spreads[b])
        for rank, a, b in pairs
        if _ALIKE < -rank < 1 and 1e-50 < spreads[a] / spreads[b] < 1e50
    ][:most]
