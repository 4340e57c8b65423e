"""What readers hand over: some rows, as columns or as records, and those that can't be read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class BadRow(NamedTuple):
    line: int
    reason: str


class Coded(NamedTuple):
    """A column as an index into `values` for each row; -1 is a missing value."""

    codes: NDArray[np.int32]
    values: list[Any]


Column = NDArray[np.float64] | Coded | list[Any]


@dataclass
class Batch:
    """`lines` says where each row is in the file. The rows are in `columns` or in `records`."""

    lines: Sequence[int]
    bad: list[BadRow] = field(default_factory=list)
    columns: dict[str, Column] | None = None
    records: list[dict[str, Any]] = field(default_factory=list)

    def in_order(self) -> list[dict[str, Any] | BadRow]:
        """Every row in the order of the file, as a record or as the reason it is bad."""
        records = self.records
        if self.columns is not None:
            rows = zip(*map(values_of, self.columns.values()), strict=True)
            records = [dict(zip(self.columns, row, strict=True)) for row in rows]
            for record in records:
                if None in record.values():
                    for name in [name for name, value in record.items() if value is None]:
                        del record[name]
        if not self.bad:
            return [*records]
        placed: dict[int, dict[str, Any] | BadRow] = dict(zip(self.lines, records, strict=True))
        placed.update((bad.line, bad) for bad in self.bad)
        return [placed[line] for line in sorted(placed)]


def merged(numbers: NDArray[np.float64], codes: NDArray[np.int32], values: list[Any]) -> Column:
    """One column from its plain numbers, and the values of its other cells by their codes."""
    if not values:
        return numbers
    if {float, NoneType}.issuperset(map(type, values)):
        return np.where(codes < 0, numbers, np.array(values, np.float64)[codes])
    plain = np.flatnonzero(numbers == numbers)
    codes[plain] = np.arange(len(values), len(values) + len(plain))
    return Coded(codes, values + numbers[plain].tolist())


def values_of(column: Column) -> list[Any]:
    if isinstance(column, Coded):
        return list(map([*column.values, None].__getitem__, column.codes.tolist()))
    if isinstance(column, list):
        return column
    return [number if number == number else None for number in column.tolist()]
