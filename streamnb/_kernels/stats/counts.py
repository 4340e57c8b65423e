"""Weights by name and class: the levels of a field, or a vocabulary."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.base.grid import Lent

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, exp, memset
    from streamnb._kernels.base.grid import Grid, checked, doubles, integers
    from streamnb._kernels.base.logmath import log_share
    from streamnb._kernels.base.names import Names, checked_names

MAX_LEVELS = 131_072
MAX_WORDS = 1_500_000
MAX_ENTRIES = 4_000_000
MAX_ENTRIES_TIMES_CLASSES = 128_000_000


def entry_budget(classes: Index) -> Index:
    """How many levels and words a model keeps in all."""
    return min(MAX_ENTRIES, MAX_ENTRIES_TIMES_CLASSES // max(classes, 1))


def lent(state: Any) -> Any:
    """A core's state, with its count tables marked so that restoring it doesn't copy them."""
    if isinstance(state, list):
        return [lent(each) for each in state]
    if not isinstance(state, dict):
        return state
    if isinstance(state.get("names"), Names) and "totals" in state:
        return state | {"counts": state["counts"].view(Lent)}
    return {key: lent(value) for key, value in state.items()}


class CountTable:
    def __init__(self, classes: Index, limit: Index) -> None:
        self.names = Names()
        self.counts, self.totals = Grid(0, classes), Grid(1, classes)
        self.limit, self.sheddings = limit, 0

    def __len__(self) -> int:
        return self.names.size

    def widen(self, classes: Index) -> None:
        self.counts.reserve(0, classes)
        self.totals.reserve(1, classes)

    def slot_of(self, name: Any) -> Index:
        """The name's slot, which is new if the name is. The owner sheds past the limit."""
        slot: Index = self.names.add(name)
        if slot == self.counts.rows:
            self.counts.reserve(slot + 1, 0)
        return slot

    def add(self, slot: Index, klass: Index, weight: float) -> None:
        self.counts.data[slot * self.counts.stride + klass] += weight
        self.totals.data[klass] += weight

    def add_row(
        self, slot: Index, weights: Doubles, classes: Integers, count: Index, factor: float
    ) -> None:
        position: Index
        for position in range(count):
            self.add(slot, classes[position], weights[position] * factor)

    def slots_of_columns(self, keys: Any, columns: Any, add: cython.bint) -> Any:
        """The slot, or -1, of each `keys[column]`. Those of a matrix's columns are remembered."""
        known = self._column_slots if type(keys) is range else None
        if known is None or len(known) < len(keys):
            known = np.full(len(keys), -1, dtype=np.int64)
            if type(keys) is range:
                self._column_slots: Any = known
        slots: Integers = integers(known)
        wanted: Integers = integers(columns)
        position: Index
        for position in range(len(columns)):
            column: Index = wanted[position]
            if slots[column] < 0:
                name = column if type(keys) is range else keys[column]
                slots[column] = self.slot_of(name) if add else self.names.find(name)
        return known.take(columns)

    def add_log_shares(self, slot: Index, times: float, smoothing: float, scores: Doubles) -> None:
        """Add `times` the smoothed log probability of a name, for each class."""
        counts: Doubles = self.counts.row(slot)
        klass: Index
        for klass in range(self.totals.width):
            scores[klass] += times * log_share(
                counts[klass], self.totals.data[klass], smoothing, self.names.size
            )

    def count(self, name: Any, klass: Index) -> float:
        """0 for an unknown name, or the class -1."""
        slot: Index = self.names.find(name)
        return self.counts.row(slot)[klass] if slot >= 0 and klass >= 0 else 0.0

    def share(self, name: Any, klass: Index, smoothing: float) -> float:
        total: float = self.totals.data[klass] if klass >= 0 else 0.0
        return exp(log_share(self.count(name, klass), total, smoothing, max(self.names.size, 1)))

    def shed(self) -> None:
        """Drop the rarest quarter, the oldest first among equals. Slots change."""
        size: Index = self.names.size
        classes: Index = self.totals.width
        array = np.empty(size, dtype=np.int64)
        new_slots: Integers = integers(array)
        weights: Doubles = doubles(array)  # until each is replaced by its slot
        slot: Index
        for slot in range(size):
            weights[slot] = self._weight_at(slot)
        rarest = array.view(np.float64)
        rarest.partition((size - 1) // 4)
        cut: float = weights[(size - 1) // 4]
        ties: Index = int(np.count_nonzero(rarest[: (size + 3) // 4] == cut))
        kept: Index = 0
        klass: Index
        memset(self.totals.data, 0, classes * 8)
        for slot in range(size):
            weight: float = self._weight_at(slot)
            if weight < cut or (weight == cut and ties > 0):
                new_slots[slot], ties = -1, ties - (weight == cut)
                continue
            for klass in range(classes):
                count: float = self.counts.data[slot * self.counts.stride + klass]
                self.counts.data[kept * self.counts.stride + klass] = count
                self.totals.data[klass] += count
            new_slots[slot], kept = kept, kept + 1
        self.counts.array()[kept:] = 0.0
        self.counts.rows, self._column_slots = kept, None
        self.sheddings += 1
        self.names.keep(new_slots)

    def _weight_at(self, slot: Index) -> float:
        weight: float = 0.0
        klass: Index
        for klass in range(self.totals.width):
            weight += self.counts.data[slot * self.counts.stride + klass]
        return weight

    def rescale(self, factor: float) -> None:
        self.counts.array()[:] *= factor
        self.totals.array()[:] *= factor

    def absorb(self, other: "CountTable", class_slots: Any, factor: float) -> None:
        classes: Integers = integers(class_slots)
        row: Index
        for row in range(other.names.size):
            slot: Index = self.slot_of(other.names.items[row])
            self.add_row(slot, other.counts.row(row), classes, other.totals.width, factor)

    def of_class(self, klass: Index, unit: float) -> dict[Any, float]:
        """The true weight of each name that the class has seen."""
        weights = (self.counts.array()[:, klass] / unit).tolist()
        return {name: w for name, w in zip(self.names.items, weights, strict=True) if w > 0}

    def dump(self) -> dict[str, Any]:
        return {"names": self.names, "counts": self.counts.array(), "totals": self.totals.array()}

    def restore(self, stored: Any) -> None:
        classes: Index = self.totals.width
        is_lent = type(stored["counts"]) is Lent and len(stored["names"]) <= self.limit
        self.names = stored["names"] if is_lent else checked_names(stored["names"], self.limit)
        self.counts.assign(checked(stored["counts"], (self.names.size, classes)))
        self.totals.assign(checked(stored["totals"], (1, classes)))
        if (self.counts.array().max(axis=0, initial=0.0) > self.totals.array()).any():
            raise ValueError("a count exceeds its total")
