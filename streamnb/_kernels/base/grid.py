"""Memory for statistics: numpy owns it, and the kernels index it raw."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import (
        Doubles,
        Index,
        Integers,
        Py_buffer,
        PyBUF_STRIDES,
        PyBuffer_Release,
        PyObject_GetBuffer,
    )

_MOST_COPIED = 1_000_000  # values, to check those that don't lie side by side


class Lent(np.ndarray):
    """A view of a model's own statistics. A core restored from it only checks them, for as long as
    that model's lock is held, and so needs no copy."""


def doubles(array: Any) -> Doubles:
    """The first element of a float64 array, which the caller keeps alive."""
    view = cython.declare(Py_buffer)
    PyObject_GetBuffer(array, cython.address(view), PyBUF_STRIDES)
    first: Doubles = cython.cast(Doubles, view.buf)
    PyBuffer_Release(cython.address(view))
    return first


def integers(array: Any) -> Integers:
    """The first element of an int64 array, which the caller keeps alive."""
    return cython.cast(Integers, doubles(array))


def checked(array: Any, shape: tuple[Any, ...], low: float = 0.0, high: float = 1e300) -> Any:
    """A stored array, refused unless it has this shape and all its values lie in range."""
    if not isinstance(array, np.ndarray) or array.dtype != np.float64 or array.shape != shape:
        raise ValueError(f"expected an array of floats with shape {shape}")
    if not array.flags.carray and array.size > _MOST_COPIED and len(array) > 1:
        for half in np.array_split(array, 2):
            checked(half, half.shape, low, high)
        return array
    flat = array if array.flags.carray else array.copy()
    values: Doubles = doubles(flat)
    position: Index
    for position in range(flat.size):
        if not low <= values[position] <= high:
            raise ValueError(f"a statistic lies outside {low:g} to {high:g}")
    return array


class Grid:
    """A table of doubles that grows in both directions. New cells are 0.

    Growing may move the table, so take row pointers afresh after `reserve`.
    """

    def __init__(self, rows: Index = 0, width: Index = 0) -> None:
        self.rows = self.capacity = rows
        self.width = self.stride = width
        self.owner = np.zeros((rows, width))
        self.data = doubles(self.owner)

    def row(self, index: Index) -> Doubles:
        return self.data + index * self.stride

    def reserve(self, rows: Index, width: Index) -> None:
        """Have at least this many rows and columns."""
        if rows > self.capacity or width > self.stride:
            capacity: Index = _grown(self.capacity, rows)
            stride: Index = _grown(self.stride, width)
            larger = np.zeros((capacity, stride))
            larger[: self.rows, : self.width] = self.array()
            self.owner, self.data = larger, doubles(larger)
            self.capacity, self.stride = capacity, stride
        self.rows = max(self.rows, rows)
        self.width = max(self.width, width)

    def array(self) -> Any:
        """A numpy view of the cells in use."""
        return self.owner[: self.rows, : self.width]

    def assign(self, values: Any) -> None:
        """Become a copy of a two-dimensional array."""
        if type(values) is Lent and values.size:
            self.owner, self.data = values, doubles(values)
            self.rows, self.width = values.shape
            self.capacity, self.stride = self.rows, max(values.strides[0] // 8, self.width)
            return
        self.owner = np.array(values, dtype=np.float64, order="C")
        self.data = doubles(self.owner)
        self.rows, self.width = self.owner.shape
        self.capacity, self.stride = self.rows, self.width


def _grown(size: Index, needed: Index) -> Index:
    return size if needed <= size else max(needed, size + size // 2)
