"""Name tables: each class, feature, level or word gets the next free slot."""

from collections.abc import Iterable
from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import (
        Index,
        Integers,
        PyList_GET_ITEM,
        PySequence_Fast_ITEMS,
        PyUnicode_DATA,
        PyUnicode_GET_LENGTH,
        PyUnicode_KIND,
        int64_t,
        memcmp,
        memcpy,
        prefetch,
        uint64_t,
    )

_SLOT_BITS = cython.declare(cython.longlong, 0xFFFFFFFF)
_GOLDEN = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)  # spreads out the hashes of integers
_AHEAD = cython.declare(cython.int, 32)  # cells, whose slots are fetched before they are needed
_FEWEST_CELLS = cython.declare(cython.int, 16)


class Names:
    """Distinct names in the order first seen.

    They are found by linear probing, in cells that hold a mark from the hash and the slot plus one.
    That takes a fraction of a dict's memory, and lets the words of a text be fetched side by side.
    """

    def __init__(self, names: Iterable[Any] = ()) -> None:
        self.items: list[Any] = []
        self.size = 0
        self._allocate(_FEWEST_CELLS)
        for name in names:
            self.add(name)

    def __len__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return Names, (self.items,)

    def find(self, name: Any) -> Index:
        """The name's slot, or -1."""
        return self._find(name, _mark_of(name))

    def find_at(self, name: Any, guess: Index) -> Index:
        """`find` without hashing when the guess is right: events mostly repeat their key order."""
        if guess < self.size:
            known = self.items[guess]
            if known is name or _same_text(known, name):
                return guess
        return self.find(name)

    def find_all(self, names: list[Any], count: Index, slots: Integers) -> Index:
        """Write the slots of the first `count` names, and return how many are unknown."""
        unknown: Index = 0
        slot: Index = -1
        position: Index
        for position in range(count):
            slot += 1
            name = PyList_GET_ITEM(names, position)
            if slot >= self.size or not (
                PyList_GET_ITEM(self.items, slot) == name
                or _same_text(
                    cython.cast(object, PyList_GET_ITEM(self.items, slot)),
                    cython.cast(object, name),
                )
            ):
                slot = self.find(names[position])
                unknown += slot < 0
            slots[position] = slot
        return unknown

    def find_each(self, names: list[Any], first: Index, count: Index, slots: Integers) -> Index:
        """Write the slots of names in no usual order. The waits for memory overlap."""
        at: Index
        for at in range(count):
            slots[at] = _mark_of(names[first + at])
            prefetch(self._cells + self._home(slots[at]))
        for at in range(count):
            guess: Index = (self._cells[self._home(slots[at])] & _SLOT_BITS) - 1
            if guess >= 0:
                prefetch(PyList_GET_ITEM(self.items, guess))
        for at in range(count):
            slots[at] = self._find(names[first + at], slots[at])
        return 0

    def add(self, name: Any) -> Index:
        """The name's slot, which is new if the name is."""
        mark: int64_t = _mark_of(name)
        slot: Index = self._find(name, mark)
        if slot < 0:
            if 4 * self.size > 3 * self._last:
                self._rebuild(2 * (self._last + 1), cython.NULL)  # type: ignore[arg-type]
            slot = self.size
            self.items.append(name)
            self._insert(mark << 32 | (slot + 1))
            self.size += 1
        return slot

    def count_new(self, other: "Names") -> Index:
        """How many of the other table's names this one lacks."""
        count: Index = 0
        for name in other.items:
            count += self.find(name) < 0
        return count

    def add_all(self, other: "Names") -> Any:
        """Add the other table's names, and return an array of their slots here."""
        return np.array([self.add(name) for name in other.items], dtype=np.int64)

    def copy(self) -> "Names":
        twin: Names = Names()
        twin._allocate(self._last + 1)
        memcpy(twin._cells, self._cells, 8 * (self._last + 1))
        twin.items, twin.size = self.items.copy(), self.size
        return twin

    def keep(self, new_slots: Integers) -> None:
        """Drop each name whose new slot is -1. The others' must count up from 0."""
        self._rebuild(self._last + 1, new_slots)
        items = PySequence_Fast_ITEMS(self.items)  # swapping these touches none of the objects
        kept: Index = 0
        slot: Index
        for slot in range(self.size):
            if new_slots[slot] >= 0:
                items[kept], items[slot] = items[slot], items[kept]
                kept += 1
        self.size = kept
        del self.items[kept:]

    def _home(self, mark: int64_t) -> Index:
        return mark * (self._last + 1) >> 31

    def _find(self, name: Any, mark: int64_t) -> Index:
        at: Index = self._home(mark)
        # A name's __eq__ may run any code, so the table is read afresh in each step.
        while self._cells[at & self._last]:
            cell: int64_t = self._cells[at & self._last]
            if cell >> 32 == mark:
                slot: Index = (cell & _SLOT_BITS) - 1
                known = self.items[slot]
                if known is name or _same_text(known, name):
                    return slot
                if hash(known) == hash(name) and known == name:
                    return slot
            at += 1
        return -1

    def _insert(self, cell: int64_t) -> None:
        at: Index = self._home(cell >> 32)
        while self._cells[at]:
            at = (at + 1) & self._last
        self._cells[at] = cell

    def _allocate(self, cells: Index) -> None:
        memory = bytearray(8 * cells)
        self._cells = cython.cast(Integers, cython.cast(cython.p_char, memory))
        self._memory: Any = memory
        self._last = cells - 1

    def _rebuild(self, cells: Index, new_slots: Integers) -> None:
        """In place, if the number of cells stays the same."""
        memory = self._memory
        old: Integers = self._cells
        last: Index = self._last
        if cells > last + 1:
            self._allocate(cells)
        first: Index = 0
        while old[first]:  # from an empty cell on, each moves back or stays
            first += 1
        at: Index
        for at in range(first, first + last + 1):
            cell: int64_t = old[at & last]
            old[at & last] = 0
            if new_slots:
                prefetch(new_slots + (old[(at + _AHEAD) & last] & _SLOT_BITS))
            if cell and new_slots:
                slot: Index = new_slots[(cell & _SLOT_BITS) - 1]
                cell = cell & ~_SLOT_BITS | (slot + 1) if slot >= 0 else 0
            if cell:
                self._insert(cell)
        del memory


def checked_names(stored: Any, limit: Index) -> Names:
    """A copy of a stored name table, refused if it is something else or too long."""
    if not isinstance(stored, Names) or len(stored) > limit:
        raise ValueError(f"expected a table of at most {limit:,} names")
    return stored.copy()


def _mark_of(name: Any) -> int64_t:
    """31 bits."""
    return cython.cast(uint64_t, hash(name)) * _GOLDEN >> 33


def _same_text(first: object, second: object) -> cython.bint:
    if type(first) is not str or type(second) is not str:
        return False
    length: Index = PyUnicode_GET_LENGTH(first)
    kind: Index = PyUnicode_KIND(first)
    return (
        length == PyUnicode_GET_LENGTH(second)
        and kind == PyUnicode_KIND(second)
        and memcmp(PyUnicode_DATA(first), PyUnicode_DATA(second), length * kind) == 0
    )
