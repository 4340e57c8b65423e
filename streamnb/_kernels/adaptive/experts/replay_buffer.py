"""Whole examples of each class, words and all, kept to be learned again."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.example import CELL_WIDTH, FIELD, KIND, VALUE, Example
    from streamnb._kernels.adaptive.window import whole
    from streamnb._kernels.base.c import Index, PyBytes_FromStringAndSize, memcpy
    from streamnb._kernels.base.grid import Grid, checked, doubles
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.values.event import NUMBER

_KEPT = cython.declare(cython.int, 128)  # examples of each class
_KEPT_BYTES = 4_000_000
_CELL = cython.declare(cython.int, 8 * CELL_WIDTH)  # bytes


class ReplayBuffer:
    """Each class's latest examples, oldest first, as the bytes of their cells."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.kept: list[list[bytes]] = []
        self.sizes = Grid(1, 0)
        self.most_bytes = 0

    def add_classes(self, classes: Index) -> None:
        if classes > len(self.kept):
            self.kept += [[] for _ in range(len(self.kept), classes)]
            self.sizes.reserve(1, classes)
            most: Index = _KEPT_BYTES >> (len(self.kept) - 1).bit_length()
            if most != self.most_bytes:
                self.most_bytes = most
                for klass in range(classes):
                    self._trim(klass)

    def add(self, example: Example) -> None:
        cells: cython.p_char = cython.cast(cython.p_char, example.cells.data)
        self._keep(example.klass, PyBytes_FromStringAndSize(cells, example.size * _CELL))

    def recall(self, klass: Index, back: Index, example: Example) -> None:
        """Fill the example's cells with the class's latest but `back`."""
        kept: list[bytes] = self.kept[klass]
        stored: bytes = kept[len(kept) - 1 - back]
        example.size = len(stored) // _CELL
        example.reserve(example.size)
        memcpy(example.cells.data, doubles(stored), len(stored))

    def dump(self) -> dict[str, Any]:
        shapes = [(c, len(cells) // _CELL) for c, kept in enumerate(self.kept) for cells in kept]
        joined = b"".join([cells for kept in self.kept for cells in kept])
        return {
            "shapes": np.array(shapes, dtype=np.float64).reshape(-1, 2),
            "cells": np.frombuffer(joined).reshape(-1, CELL_WIDTH),
        }

    def restore(self, state: dict[str, Any], fields: Index) -> None:
        shapes = whole(checked(state["shapes"], (len(state["shapes"]), 2), 0, 1e9)).astype(np.int64)
        cells = checked(
            state["cells"], (int(shapes[:, 1].sum()), CELL_WIDTH), -LARGEST_NUMBER, LARGEST_NUMBER
        )
        slots, keys = whole(cells[:, FIELD]), cells[cells[:, KIND] != NUMBER, VALUE]
        checked(slots, slots.shape, 0, fields - 1)
        checked(keys, keys.shape, 0, 2.0**53)
        if (shapes[:, 0] >= len(self.kept)).any():
            raise ValueError("an event in the replay buffer has an unknown class")
        start = 0
        for klass, size in shapes.tolist():
            self._keep(klass, cells[start : start + size].tobytes())
            start += size

    def _keep(self, klass: Index, cells: bytes) -> None:
        self.kept[klass].append(cells)
        self.sizes.data[klass] += len(cells)
        self._trim(klass)

    def _trim(self, klass: Index) -> None:
        kept: list[bytes] = self.kept[klass]
        while len(kept) > _KEPT or self.sizes.data[klass] > self.most_bytes:
            self.sizes.data[klass] -= len(kept.pop(0))
