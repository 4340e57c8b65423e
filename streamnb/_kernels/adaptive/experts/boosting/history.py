"""Far more events than the window holds, at a byte for each value."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.adaptive.experts.boosting.binning import alike_pairs

if not cython.compiled:
    from streamnb._kernels.adaptive.arrays import Floats, Octets, checked_as
    from streamnb._kernels.adaptive.example import Example
    from streamnb._kernels.adaptive.experts.boosting.binning import (
        BINS,
        MOST_EDGES,
        best_edges,
        find_bins,
        renumber,
        wanted_edges,
    )
    from streamnb._kernels.adaptive.window import (
        BIRTH,
        CAPACITY,
        CLASS,
        IS_LEVEL,
        SPREAD,
        WEIGHT,
        Window,
        whole,
    )
    from streamnb._kernels.base.c import INFINITY, Doubles, Index
    from streamnb._kernels.base.grid import Grid, checked, doubles

    PAIRS, MOST_CLASSES = 8, 16
    FIRST, SECOND, RATIO, PAIR_WIDTH = range(4)

# These bound the memory, and the time that one tree takes.
_MOST_VALUES = cython.declare(cython.int, 12_000_000)
_MOST_SCORES = cython.declare(cython.int, 1 << 19)
# A column takes an odd number of these, or all columns would compete for one set of the cache.
_CACHE_LINE = cython.declare(cython.int, 64)


class History:
    """Events oldest first, column by column, each with the trees' scores for it.

    The first PAIRS columns hold differences between two numbers, and the window's columns follow.
    """

    bins: Octets
    classes: Octets
    weights: Floats
    scores: Floats
    are_levels: Octets  # by column
    values: Doubles  # scratch, by pair
    totals: Doubles  # by class, its events' weight

    def __init__(self, window: Window, most_rows: Index) -> None:
        self.window, self.most_rows = window, most_rows
        self.size = self.stride = self.columns = self.lanes = self.most_edges = 0
        self.edges, self.edge_counts = Grid(0, BINS), Grid(1, 0)  # unused edges are infinite
        self.pairs = Grid(0, PAIR_WIDTH)
        self.places = Grid(1, CAPACITY)  # by row of the window: its row here, or below 0
        self.bin_array: Any = np.zeros((0, 0), dtype=np.uint8)
        self.class_array: Any = np.zeros((1, 0), dtype=np.uint8)
        self.weight_array: Any = np.zeros((1, 0), dtype=np.float32)
        self.score_array: Any = np.zeros((0, 0), dtype=np.float32)

    def take_window(self, lanes: Index) -> None:
        """Fill a new history with the window's events. `recut` gives their values."""
        rows = self.window.rows.array()[: self.window.size]
        order = np.argsort(rows[:, BIRTH])
        self._reserve(len(rows), lanes)
        self.size = len(rows)
        self.class_array[0, : self.size] = rows[order, CLASS]
        self.weight_array[0, : self.size] = rows[order, WEIGHT]
        self.places.array()[0, order] = np.arange(self.size)
        self._add_up_weights()

    def edge_count(self, column: Index) -> Index:
        return cython.cast(Index, self.edge_counts.data[column])

    def is_live(self, column: Index) -> cython.bint:
        if column < PAIRS:
            return column < self.pairs.rows
        return self.window.columns.row(column - PAIRS)[SPREAD] > 0

    def bin_example(self, example: Example, bins: Octets) -> None:
        values: Doubles = self.values
        column: Index
        for column in range(self.pairs.rows):
            pair: Doubles = self.pairs.data + column * PAIR_WIDTH
            values[column] = example.values[cython.cast(Index, pair[FIRST])]
            values[column] -= pair[RATIO] * example.values[cython.cast(Index, pair[SECOND])]
        size: Index = self.columns - PAIRS
        edges: Doubles = self.edges.data
        find_bins(edges, BINS, self.most_edges, values, self.are_levels, self.pairs.rows, bins)
        edges += PAIRS * BINS
        levels: Octets = self.are_levels + PAIRS
        find_bins(edges, BINS, self.most_edges, example.values, levels, size, bins + PAIRS)

    def make_room(self, lanes: Index) -> None:
        """For one more event, in all of the window's columns and with so many scores."""
        most: Index = min(_MOST_VALUES // (PAIRS + self.window.columns.rows), _MOST_SCORES // lanes)
        if self.size >= min(most, self.most_rows):
            self._drop_oldest()
        self._reserve(self.size + 1, lanes)

    def add(self, example: Example, bins: Octets, scores: Floats) -> None:
        """Add the example that has just joined the window."""
        row: Index = self.size
        at: Index
        for at in range(self.columns):
            self.bins[at * self.stride + row] = bins[at]
        for at in range(self.lanes):
            self.scores[at * self.stride + row] = scores[at]
        self.classes[row], self.weights[row] = example.klass, example.weight
        self.totals[example.klass] += self.weights[row]
        self.places.data[cython.cast(Index, self.window.latest.data[example.klass])] = row
        self.size += 1

    def find_pairs(self) -> None:
        columns = [at - PAIRS for at in range(PAIRS, self.columns) if not self.are_levels[at]]
        values = self.window.values.array()[:, : min(self.window.size, 1024)]
        self.pairs.assign(np.reshape(alike_pairs(values, columns, PAIRS), (-1, PAIR_WIDTH)))

    def wanted(self, column: Index) -> Any:
        """The edges that the column lacks, to suit the window."""
        edges: Doubles = self.edges.row(column)
        values = self._recent(column)
        return wanted_edges(edges, self.edge_count(column), values, self.are_levels[column])

    def recut(self, column: Index, wanted: Any, is_pinned: Any, table: Octets) -> None:
        """Add these edges, and write each old bin's new number in the table."""
        is_level: cython.bint = self.are_levels[column]
        old = self.edges_of(column).copy()
        bins: Octets = self.bins + column * self.stride
        size: Index = self.size
        if len(old) + len(wanted) <= MOST_EDGES:
            new = np.concatenate([old, wanted[:, 0]])
        else:
            counts = np.bincount(self.bin_array[column, :size], minlength=BINS)
            new = best_edges(old, wanted, counts, is_pinned, is_level)
        new.sort()
        self._set_edges(column, new)
        renumber(old, self.edges.row(column), len(new), is_level, table)
        row: Index
        for row in range(size):
            bins[row] = table[bins[row]]
        values = self._recent(column)
        found = np.empty(len(values), dtype=np.uint8)
        recent: Octets = cython.cast(Octets, doubles(found))
        edges: Doubles = self.edges.row(column)
        find_bins(edges, 0, len(new), doubles(values), self.are_levels + column, len(found), recent)
        for row in range(self.window.size):
            place: Index = cython.cast(Index, self.places.data[row])
            if place >= 0 and recent[row]:
                bins[place] = recent[row]

    def edges_of(self, column: Index) -> Any:
        return self.edges.array()[column, : self.edge_count(column)]

    def dump(self) -> dict[str, Any]:
        return {
            "bins": self.bin_array[self._stored_columns(), : self.size],
            "classes": self.class_array[0, : self.size],
            "weights": self.weight_array[0, : self.size],
            "edges": [self.edges_of(column) for column in range(self.columns)],
            "pairs": self.pairs.array(),
            "places": self.places.array()[0, : self.window.size].astype(np.int32),
        }

    def restore(self, state: dict[str, Any], lanes: Index) -> None:
        """Fill a new history, but for its scores."""
        size = len(state["classes"])
        if size > _MOST_SCORES:
            raise ValueError("the history is too long")
        self._reserve(size, lanes)
        self.size = size
        classes = checked_as(state["classes"], np.uint8, (size,), 0, self.window.classes - 1)
        self.class_array[0, :size] = classes
        self.weight_array[0, :size] = checked_as(state["weights"], np.float32, (size,), 1e-7, 1002)
        for column, edges in zip(range(self.columns), state["edges"], strict=True):
            checked(edges, (min(len(edges), MOST_EDGES),), -1e300, 1e300)
            if (np.diff(edges) <= 0).any():
                raise ValueError("a column's edges are out of order")
            self._set_edges(column, edges)
        shape = min(len(state["pairs"]), PAIRS), PAIR_WIDTH
        self.pairs.assign(checked(state["pairs"], shape, -1e50, 1e50))
        members = whole(self.pairs.array()[:, :RATIO])
        checked(members, members.shape, 0, self.window.columns.rows - 1)
        columns = self._stored_columns()
        bins = checked_as(state["bins"], np.uint8, (len(columns), size), 0, BINS - 1)
        self.bin_array[columns, :size] = bins
        places = checked_as(state["places"], np.int32, (self.window.size,), -1, size - 1)
        self.places.array()[0, : len(places)] = places
        self._add_up_weights()

    def _recent(self, column: Index) -> Any:
        """The column's values in the window."""
        raw = self.window.values.array()[:, : self.window.size]
        if column >= PAIRS:
            return raw[column - PAIRS]
        first, second, ratio = self.pairs.array()[column]
        return raw[int(first)] - ratio * raw[int(second)]

    def _add_up_weights(self) -> None:
        at: Index
        for at in range(MOST_CLASSES):
            self.totals[at] = 0.0
        for at in range(self.size):
            self.totals[self.classes[at]] += self.weights[at]

    def _stored_columns(self) -> list[int]:
        return [*range(self.pairs.rows), *range(PAIRS, self.columns)]

    def _set_edges(self, column: Index, edges: Any) -> None:
        self.edges.array()[column] = INFINITY
        self.edges.array()[column, : len(edges)] = edges
        self.edge_counts.data[column] = len(edges)
        self.most_edges = max(self.most_edges, len(edges))

    def _reserve(self, rows: Index, lanes: Index) -> None:
        columns: Index = PAIRS + self.window.columns.rows
        if rows <= self.stride and columns == self.columns and lanes == self.lanes:
            return
        if rows > self.stride:
            self.stride = ((rows + rows // 4) // _CACHE_LINE + 2 | 1) * _CACHE_LINE
        self.edges.reserve(columns, BINS)
        self.edges.array()[self.columns :] = INFINITY
        self.edge_counts.reserve(1, columns)
        column: Index
        for column in range(PAIRS, columns):
            self.are_levels[column] = self.window.columns.row(column - PAIRS)[IS_LEVEL] > 0
        self.columns, self.lanes = columns, lanes
        self.bin_array = _resized(self.bin_array, columns, self.stride)
        self.class_array = _resized(self.class_array, 1, self.stride)
        self.weight_array = _resized(self.weight_array, 1, self.stride)
        self.score_array = _resized(self.score_array, lanes, self.stride)
        self.bins = cython.cast(Octets, doubles(self.bin_array))
        self.classes = cython.cast(Octets, doubles(self.class_array))
        self.weights = cython.cast(Floats, doubles(self.weight_array))
        self.scores = cython.cast(Floats, doubles(self.score_array))

    def _drop_oldest(self) -> None:
        """Drop the oldest quarter, but for each class's latest few."""
        end: Index = self.size // 4
        classes = self.class_array[0, : self.size]
        spare = end // 2 // self.window.classes - np.bincount(classes[end:], minlength=MOST_CLASSES)
        is_kept = np.zeros(end, dtype=bool)
        for klass in np.flatnonzero(spare > 0):
            is_kept[np.flip(np.flatnonzero(classes[:end] == klass))[: spare[klass]]] = True
        kept = np.flatnonzero(is_kept)
        dropped: Index = end - len(kept)
        for array in self.bin_array, self.class_array, self.weight_array, self.score_array:
            array[:, : len(kept)] = array[:, kept]
            for line in array:
                line[len(kept) : self.size - dropped] = line[end : self.size]
        self.size -= dropped
        self._add_up_weights()
        places = self.places.array()
        places[:] = np.where(places >= end, places - dropped, -1)


def _resized(array: Any, lines: Index, length: Index) -> Any:
    if array.shape == (lines, length):
        return array
    larger = np.zeros((lines, length), dtype=array.dtype)
    larger[: len(array), : array.shape[1]] = array
    return larger
