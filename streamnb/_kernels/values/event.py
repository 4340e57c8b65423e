"""One record after reading: what models and monitors take."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import (
        Borrowed,
        Doubles,
        Index,
        Integers,
        Pair,
        Positions,
        PyDict_Next,
        PyFloat_AS_DOUBLE,
        PyList_GET_ITEM,
        memcpy,
    )
    from streamnb._kernels.base.limits import LARGEST_NUMBER

    NUMBER, CATEGORY, TEXT = range(3)


class Event:
    """Cells `0` to `size - 1` as parallel arrays. Missing values have no cell.

    A NUMBER is in `numbers`. A CATEGORY has its level in `values`, and a TEXT its list of tokens.
    `slots` is scratch, where whoever takes the event notes its own slot for each key.
    A date or vector has several cells. The first has their count in `parts`, and the field's own
    name in `wholes`.
    """

    kinds: Integers

    def __init__(self) -> None:
        self.size = 0
        self.keys: list[Any] = []
        self.values: list[Any] = []
        self.wholes: list[Any] = []
        self.has_had_parts = False
        self._grow()

    def add_number(self, key: Any, number: float) -> Index:
        """Append a NUMBER, and return its cell."""
        cell: Index = self._append(key, NUMBER)
        self.numbers[cell] = number
        return cell

    def add_floats(self, x: Any, position: Positions, lowest: float, other: Pair) -> cython.bint:
        """Append a dict's floats from `lowest` to the limit, going on from `position[0]`.

        Returns False at the end, or True with the first other key and value in `other`.
        """
        key = cython.declare(Borrowed)
        value = cython.declare(Borrowed)
        # Growing could run any Python code, which a borrowed key may not outlive.
        room: Index = len(self.keys)
        cell: Index = self.size
        numbers, kinds, parts = self.numbers, self.kinds, self.parts
        while PyDict_Next(x, position, cython.address(key), cython.address(value)):
            if type(cython.cast(object, value)) is float and cell < room:
                number: float = PyFloat_AS_DOUBLE(cython.cast(object, value))
                if lowest <= number <= LARGEST_NUMBER:
                    if PyList_GET_ITEM(self.keys, cell) != key:
                        self.keys[cell] = cython.cast(object, key)
                    numbers[cell], kinds[cell], parts[cell] = number, NUMBER, 0
                    cell += 1
                    continue
            other[0], other[1], self.size = key, value, cell
            return True
        self.size = cell
        return False

    def add(self, key: Any, kind: Index, value: Any) -> Index:
        cell: Index = self._append(key, kind)
        self.values[cell] = value
        return cell

    def group(self, key: Any, first: Index) -> None:
        """Note that the cells from `first` on are the parts of one field."""
        if first < self.size:
            self.parts[first], self.wholes[first] = self.size - first, key
            self.has_had_parts = True

    def take(self, source: "Event", cell: Index) -> None:
        """Append a cell of another event."""
        at: Index = self.add(source.keys[cell], source.kinds[cell], source.values[cell])
        self.numbers[at], self.slots[at] = source.numbers[cell], source.slots[cell]

    def _append(self, key: Any, kind: Index) -> Index:
        cell: Index = self.size
        if cell == len(self.keys):
            self._grow()
        if self.keys[cell] is not key:
            self.keys[cell] = key
        self.kinds[cell], self.parts[cell] = kind, 0
        self.size = cell + 1
        return cell

    def _grow(self) -> None:
        extra: Index = len(self.keys) + 16
        had: Index = len(self.keys)
        memory = bytearray(4 * 8 * (had + extra))
        cells: Integers = cython.cast(Integers, cython.cast(cython.p_char, memory))
        line: Index
        for line in range(4 if had else 0):
            memcpy(cells + line * (had + extra), self.kinds + line * had, 8 * had)
        self.keys += [None] * extra
        self.values += [None] * extra
        self.wholes += [None] * extra
        self._memory: Any = memory
        self.kinds = cells
        self.slots = self.kinds + len(self.keys)
        self.parts = self.slots + len(self.keys)
        self.numbers = cython.cast(Doubles, self.parts + len(self.keys))
