"""Batches of rows, held so that a kernel can read them without making dicts."""

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, Integers
    from streamnb._kernels.event import Event
    from streamnb._kernels.grid import doubles, integers
    from streamnb._kernels.names import Names
    from streamnb._kernels.reader import Reader, is_missing, shown


class Column:
    """One field of a batch, in one of three forms.

    - `array` alone: floats (NaN is missing) or integers.
    - `values` alone: one Python value a row.
    - Both: the array holds integer positions in `values`, or -1 for missing.
    """

    def __init__(self, key: Any, array: Any = None, values: list[Any] | None = None) -> None:
        self.key, self.values, self.plain = key, values, array is None
        if array is None:
            array = np.arange(len(values or ()))
        is_float = array.dtype.kind == "f" and values is None
        self.array = np.require(array, np.float64 if is_float else np.int64, "A")
        if self.array.ndim != 1:
            raise ValueError(f"column {shown(key)} must have one dimension")
        self.rows = len(self.array)
        self.stride = self.array.strides[0] // 8
        if is_float:
            self.floats = doubles(self.array)
        else:
            self.codes = integers(self.array)
        if values is not None and self.rows and self.array.max() >= len(values):
            raise ValueError(f"column {shown(key)} has a code beyond its values")

    def value(self, row: Index) -> Any:
        if not 0 <= row < self.rows:
            raise IndexError(row)
        if self.floats:
            return self.floats[row * self.stride]
        code: Index = self.codes[row * self.stride]
        if self.values is None:
            return code
        return self.values[code] if code >= 0 else None

    def put(self, row: Index, reader: Reader, event: Event) -> None:
        if self.floats:
            reader.put_number(self.key, self.floats[row * self.stride], event)
        else:
            reader.put(self.key, self.value(row), event)

    def coded(self) -> "Column":
        """The same values as codes, if they are strings, or whole numbers in a narrow range."""
        if self.plain:
            return self._coded_strings()
        if self.values is not None or not self.rows:
            return self
        low, high = np.fmin.reduce(self.array).item(), np.fmax.reduce(self.array).item()
        if not (high - low < self.rows and -(2**53) < low <= high < 2**53):
            return self
        codes = self.array - low if low else self.array
        if self.floats:
            if (np.floor(self.array) < self.array).any():
                return self
            codes = np.nan_to_num(codes, nan=-1).astype(np.int64)
        return Column(self.key, codes, list(range(int(low), int(high) + 1)))

    def _coded_strings(self) -> "Column":
        distinct: Names = Names()
        array = np.empty(self.rows, dtype=np.int64)
        codes: Integers = integers(array)
        row: Index
        for row in range(self.rows):
            value = self.value(row)
            if type(value) is str:
                codes[row] = distinct.add(value)
            elif is_missing(value):
                codes[row] = -1
            else:
                return self
        return Column(self.key, array, distinct.items)

    def as_labels(self, weights: Doubles) -> tuple[list[Any], Any]:
        """The distinct values of the rows that have weight, as first seen, and each row's index."""
        column: Column = self if self.plain else self.coded()
        labels: Names = Names()
        array = np.zeros(self.rows, dtype=np.int64)
        known = np.full(len(column.values or ()), -1, dtype=np.int64)
        indices: Integers = integers(array)
        index_of: Integers = integers(known)
        row: Index
        for row in range(self.rows):
            if weights[row] > 0:
                code: Index = -1 if column.values is None else column.codes[row * column.stride]
                if code < 0 or index_of[code] < 0:
                    indices[row] = labels.add(self.value(row))
                    if code >= 0:
                        index_of[code] = indices[row]
                else:
                    indices[row] = index_of[code]
        return labels.items, array

    def repeats(self, times: Index) -> cython.bint:
        """Whether it is coded, with over `times` rows for each distinct value."""
        return self.values is not None and len(self.values) * times < self.rows

    def gather(self, start: Index, rows: Integers, count: Index, out: Doubles) -> None:
        """Copy these rows of a numeric column, counted from `start`."""
        position: Index
        stride: Index = self.stride
        if self.floats:
            floats: Doubles = self.floats + start * stride
            for position in range(count):
                out[position] = floats[rows[position] * stride]
        else:
            codes: Integers = self.codes + start * stride
            for position in range(count):
                out[position] = codes[rows[position] * stride]


class Table:
    def __init__(self, rows: Index) -> None:
        self.rows = rows

    def fill(self, row: Index, reader: Reader, event: Event) -> None:
        """Read one row into the event, as `Reader.read` reads a mapping."""
        raise NotImplementedError


class Columns(Table):
    def __init__(self, columns: list[Column], rows: Index) -> None:
        self.columns, self.rows = list(columns), rows
        keys = set()
        column: Column
        for column in self.columns:
            if column.rows != rows:
                raise ValueError(f"column {shown(column.key)} has {column.rows} rows, not {rows}")
            if column.key in keys:
                raise ValueError(f"two columns are named {shown(column.key)}")
            keys.add(column.key)

    def fill(self, row: Index, reader: Reader, event: Event) -> None:
        event.size = 0
        column: Column
        for column in self.columns:
            column.put(row, reader, event)


class SparseRows(Table):
    """A scipy CSR matrix with sorted, distinct indices. Entries left out are 0."""

    def __init__(self, matrix: Any, keys: Sequence[Any]) -> None:
        self.keys = keys
        self.rows, self.width = matrix.shape
        starts = np.array(matrix.indptr, dtype=np.int64)
        indices = np.ascontiguousarray(matrix.indices, dtype=np.int64)
        numbers = np.ascontiguousarray(matrix.data, dtype=np.float64)
        if (
            len(keys) != self.width
            or len(starts) != self.rows + 1
            or (np.diff(starts, prepend=0, append=min(len(indices), len(numbers))) < 0).any()
            or (len(indices) and indices.view(np.uint64).max() >= self.width)
        ):
            raise ValueError("the sparse matrix has indices outside its shape")
        self._arrays = starts, indices, numbers
        self.starts, self.indices = integers(starts), integers(indices)
        self.numbers = doubles(numbers)

    def fill(self, row: Index, reader: Reader, event: Event) -> None:
        event.size = 0
        entry: Index = self.starts[row]
        end: Index = self.starts[row + 1]
        column: Index
        if reader.reads_counts():
            for entry in range(self.starts[row], end):
                reader.put_number(self.keys[self.indices[entry]], self.numbers[entry], event)
            return
        for column in range(self.width):
            stored: cython.bint = entry < end and self.indices[entry] == column
            reader.put_number(self.keys[column], self.numbers[entry] if stored else 0.0, event)
            entry += stored
