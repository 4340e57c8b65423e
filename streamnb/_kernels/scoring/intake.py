"""How a stream's values enter an event, by the rules of the model's reader."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, fabs, prefetch
    from streamnb._kernels.base.grid import integers
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.values.event import NUMBER, Event
    from streamnb._kernels.values.reader import AS_NUMBER, Reader
    from streamnb._kernels.values.table import Column

    UNREAD, LEFT_OUT = -2, -1


def read_fields(
    fields: dict[Any, Any], hidden: tuple[Any, ...], reader: Reader, event: Event
) -> None:
    """Fill the event with a record's fields, other than the hidden ones."""
    event.size = 0
    for key, value in fields.items():
        if key not in hidden:
            if type(value) is float:
                reader.put_number(key, value, event)
            else:
                reader.put(key, value, event)


class Feed:
    """Reads the rows of some columns. A value that repeats is read once, unless it is ambiguous."""

    def __init__(self, columns: list[Any], reader: Reader, features: list[Any]) -> None:
        self.columns = [column for column in columns if not reader.ignores(column.key)]
        self.keys: list[Any] = []
        self.known = Event()
        # By column: the address of its numbers, if they need no more than a look at their size,
        # and where its values start in `cells`, or -1. Each of those is a cell of `known`.
        self._plan = np.zeros((2, len(self.columns)), np.int64)
        self.numbers = integers(self._plan)
        self.firsts = self.numbers + len(self.columns)
        # The model finds its own key objects without comparing their text.
        own_keys = {key: key for key in features}
        entries: Index = 0
        at: Index
        column: Column
        for at, column in enumerate(self.columns):
            self.keys.append(own_keys.get(column.key, column.key))
            self.firsts[at] = -1
            if column.stride == 1 and reader.mode_of(column.key) <= AS_NUMBER:
                self.numbers[at] = cython.cast(Index, column.floats)
            if column.values is not None and 2 * len(column.values) <= column.rows:
                self.firsts[at] = entries
                entries += len(column.values)
        self._cells = np.full(entries, UNREAD, np.int64)
        self.cells = integers(self._cells)

    def fill(self, row: Index, reader: Reader, event: Event) -> None:
        """`reader` has the kinds of the first, and differs from it once the model is reset."""
        event.size = 0
        numbered = reader.history.numbered
        at: Index
        for at in range(len(self.keys)):
            numbers: Doubles = cython.cast(Doubles, self.numbers[at])
            is_plain: cython.bint = len(numbered) == 0 or self.keys[at] not in numbered
            if numbers and is_plain and fabs(numbers[row]) <= LARGEST_NUMBER:
                prefetch(numbers + row + 8)  # the processor follows only a few columns by itself
                event.add_number(self.keys[at], numbers[row])
            else:
                self._put(at, row, reader, event)

    def fields(self, row: Index) -> dict[Any, Any]:
        """The row's values as they came."""
        return {column.key: column.value(row) for column in self.columns}

    def _put(self, at: Index, row: Index, reader: Reader, event: Event) -> None:
        column: Column = cython.cast(Column, self.columns[at])
        key = self.keys[at]
        if self.firsts[at] < 0:
            reader.put(key, column.value(row), event)
            return
        code: Index = column.codes[row * column.stride]
        cells: Integers = self.cells + self.firsts[at]
        cell: Index = cells[code] if code >= 0 else LEFT_OUT
        if cell >= 0:
            event.add(key, self.known.kinds[cell], self.known.values[cell])
        elif cell != LEFT_OUT:
            first: Index = event.size
            questions = reader.history.questions
            reader.put(key, column.value(row), event)
            if reader.history.questions != questions:
                return
            if event.size == first:
                cells[code] = LEFT_OUT
            elif (
                event.size == first + 1
                and event.keys[first] is key
                and event.kinds[first] != NUMBER
            ):
                cells[code] = self.known.add(key, event.kinds[first], event.values[first])
