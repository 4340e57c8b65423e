"""The latest events of a stream, kept column by column for the experts that refit or compare."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import NAN, Doubles, Index, Integers, Shorts, int64_t, isnan, sqrt
    from streamnb._kernels.expert import MAX_COLUMNS, Example
    from streamnb._kernels.grid import Grid, checked, doubles

    CAPACITY, STRIDE, ONE = 4096, 4136, 2000
    CLASS, WEIGHT, BIRTH, ORDINAL, ROW_WIDTH = range(5)
    IS_LEVEL, CENTRE, PRECISION, COLUMN_WIDTH = range(4)


class Memory:
    """A ring of events in which every class keeps its latest few, however long ago they came.

    A column holds one field's numbers or its levels' keys, NaN where missing. Its codes are the
    same in 16 bits, with ONE to a standard deviation. A live column can tell events apart.
    """

    live: Integers
    live_count: Index
    codes: Shorts
    _earlier: Integers  # by row: that of the same class's event before, unless since overwritten

    def __init__(self, reach: Index) -> None:
        self.rows, self.columns = Grid(CAPACITY, ROW_WIDTH), Grid(0, COLUMN_WIDTH)
        self.values = Grid(0, STRIDE)
        self.seen, self.latest = Grid(1, 0), Grid(1, 0)  # by class: its events, and its last row
        self.size = self.classes = self.cursor = 0
        self.reach = reach  # no expert looks further back
        self.clock = self.start = 0  # events learned, and those of them forgotten
        self._owner = np.zeros((0, STRIDE), dtype=np.int16)
        self.recode()

    def add_column(self, is_level: cython.bint) -> Index:
        """A new column, dormant until the next `recode`."""
        column: Index = self.columns.rows
        self.columns.reserve(column + 1, COLUMN_WIDTH)
        self.columns.row(column)[IS_LEVEL] = is_level
        self.values.reserve(column + 1, STRIDE)
        self.values.array()[column] = NAN
        return column

    def add_classes(self, classes: Index) -> None:
        self.classes = classes
        self.seen.reserve(1, classes)
        self.latest.reserve(1, classes)

    def is_due(self, period: Index, times: Index) -> cython.bint:
        """True once in `period` events (a power of two), or `times` over a shorter past."""
        events: int64_t = self.clock - self.start
        while period > 1 and times * period > min(events, 4 * self.reach):
            period >>= 1
        return events & (period - 1) == 0

    def is_recoding_due(self) -> cython.bint:
        return self.is_due(1024, 4)

    def list_present(self, example: Example) -> None:
        count: Index = 0
        at: Index
        for at in range(self.live_count):
            example.present[count] = self.live[at]
            count += not isnan(example.values[self.live[at]])
        example.present_count = count

    def standardise(self, example: Example) -> None:
        """Fill in the codes of the example's present columns."""
        at: Index
        for at in range(example.present_count):
            column: Index = example.present[at]
            scale: Doubles = self.columns.data + column * COLUMN_WIDTH
            example.codes[column] = _code(example.values[column], scale)

    def add(self, example: Example) -> Index:
        """Remember the example, and return its row."""
        row: Index = self.size
        if row < CAPACITY:
            self.size += 1
        else:
            # A long run of one class may only crowd out the others down to their fair share.
            row = self._evict(CAPACITY * 9 // 10 if example.in_run else CAPACITY // 4)
        klass: Index = example.klass
        self.clock += 1
        self.seen.data[klass] += 1
        self._earlier[row], self.latest.data[klass] = (
            cython.cast(Index, self.latest.data[klass]),
            row,
        )
        entry: Doubles = self.rows.data + row * ROW_WIDTH
        entry[CLASS], entry[WEIGHT] = klass, example.weight
        entry[BIRTH], entry[ORDINAL] = self.clock, self.seen.data[klass]
        column: Index
        for column in range(self.columns.rows):
            self.values.data[column * STRIDE + row] = example.values[column]
        at: Index
        for at in range(self.live_count):
            column = self.live[at]
            scale: Doubles = self.columns.data + column * COLUMN_WIDTH
            self.codes[column * STRIDE + row] = _code(example.values[column], scale)
        return row

    def select(self, horizon: Index, places: Index, out: Integers) -> Index:
        """List the last `horizon` events, and each class's latest for an equal share of `places`.

        Returns how many rows that makes.
        """
        row: Index
        if min(max(horizon, places), self.reach) >= CAPACITY:
            for row in range(self.size):
                out[row] = row
            return self.size
        oldest: float = self.clock - min(horizon, self.reach)
        share: Index = min(places, self.reach if places > horizon else self.reach // 4)
        share //= self.classes
        count: Index = 0
        klass: Index
        for klass in range(self.classes):
            ordinal: float = self.seen.data[klass]
            row = cython.cast(Index, self.latest.data[klass])
            while row < self.size and count < self.size:
                entry: Doubles = self.rows.data + row * ROW_WIDTH
                if entry[CLASS] != klass or entry[ORDINAL] != ordinal:
                    break
                if entry[BIRTH] <= oldest and self.seen.data[klass] - ordinal >= share:
                    break
                out[count] = row
                count += 1
                row, ordinal = self._earlier[row], ordinal - 1
        return count

    def recode(self) -> None:
        """Bring the codes in line with the columns' centres and precisions."""
        if len(self._owner) < self.columns.rows:
            self._owner = np.zeros((self.columns.rows, STRIDE), dtype=np.int16)
        self.codes = cython.cast(Shorts, doubles(self._owner))
        self.live_count = 0
        column: Index
        row: Index
        for column in range(self.columns.rows):
            scale: Doubles = self.columns.row(column)
            if scale[PRECISION] > 0:
                self.live[self.live_count] = column
                self.live_count += 1
                values: Doubles = self.values.row(column)
                codes: Shorts = self.codes + column * STRIDE
                for row in range(self.size):
                    codes[row] = _code(values[row], scale)

    def keep_latest(self, events: Index) -> None:
        kept = np.argsort(self.rows.array()[: self.size, BIRTH])[max(self.size - events, 0) :]
        self.size, self.cursor, self.start = len(kept), 0, self.clock - len(kept)
        self.rows.array()[: self.size] = self.rows.array()[kept]
        self.values.array()[:, : self.size] = self.values.array()[:, kept]
        self._relink()
        self.recode()

    def dump(self) -> dict[str, Any]:
        return {
            "rows": self.rows.array()[: self.size],
            "columns": self.columns.array(),
            "values": self.values.array()[:, : self.size],
            "seen": self.seen.array(),
            "cursor": self.cursor,
            "clock": self.clock,
            "start": self.start,
        }

    def restore(self, state: dict[str, Any]) -> None:
        size, width = len(state["rows"]), len(state["columns"])
        if size > CAPACITY or width > MAX_COLUMNS or not 0 <= state["cursor"] < CAPACITY:
            raise ValueError("the memory of events is too large")
        if not 0 <= state["start"] <= state["clock"] < 2**40:
            raise ValueError("the memory's clock is out of range")
        rows = checked(state["rows"], (size, ROW_WIDTH), 0, 2.0**53)
        if (whole(rows[:, CLASS]) >= self.classes).any() or (rows[:, WEIGHT] < 1e-9).any():
            raise ValueError("a remembered event has an unknown class or no weight")
        columns = checked(state["columns"], (width, COLUMN_WIDTH), -1e300)
        values = state["values"]
        checked(np.where(np.isnan(values), 0.0, values), (width, size), -1e100, 1e100)
        self.size, self.cursor = size, state["cursor"]
        self.clock, self.start = state["clock"], state["start"]
        self.seen.assign(checked(state["seen"], (1, self.classes), 0, 2.0**53))
        self.rows.array()[:size] = rows
        self.columns.assign(columns)
        self.values.reserve(width, STRIDE)
        self.values.array()[:, :size] = values
        self._relink()
        self.recode()

    def _relink(self) -> None:
        row: Index
        for row in np.argsort(self.rows.array()[: self.size, BIRTH]).tolist():
            latest: Doubles = self.latest.data + cython.cast(Index, self.rows.row(row)[CLASS])
            self._earlier[row], latest[0] = cython.cast(Index, latest[0]), row

    def _evict(self, places: Index) -> Index:
        """The next row in the ring that isn't within its class's equal share of `places`."""
        row: Index = 0
        for _ in range(CAPACITY):
            row, self.cursor = self.cursor, (self.cursor + 1) % CAPACITY
            entry: Doubles = self.rows.data + row * ROW_WIDTH
            later: float = self.seen.data[cython.cast(Index, entry[CLASS])] - entry[ORDINAL]
            if (later + 1) * self.classes > places:
                break
        return row


def whole(array: Any) -> Any:
    """Stored indices, refused unless they are whole numbers."""
    if (array != np.floor(array)).any():
        raise ValueError("an index is not a whole number")
    return array


def squashed(deviations: float) -> float:
    """Standard deviations from the centre: unchanged near 0, and never more than 8."""
    deviations = max(min(deviations, 31.0), -31.0)
    return deviations / sqrt(sqrt(1 + deviations * deviations / 4))


def _code(value: float, column: Doubles) -> cython.short:
    if column[IS_LEVEL]:
        return cython.cast(int64_t, value) & 0x7FFF if 0 <= value < 2.0**53 else -1
    deviations: float = 0.0 if isnan(value) else (value - column[CENTRE]) * column[PRECISION]
    return cython.cast(cython.short, ONE * squashed(deviations))
