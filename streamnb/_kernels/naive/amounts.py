"""What a value counts for in a count model, and the loops that apply that to whole batches."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, Lanes, Vectorised, prefetch
    from streamnb._kernels.base.grid import doubles
    from streamnb._kernels.base.jobs import Job
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.values.block import LINES, Block, in_range
    from streamnb._kernels.values.event import Event
    from streamnb._kernels.values.reader import Reader
    from streamnb._kernels.values.table import BLOCK, SparseRows

_AHEAD = cython.declare(cython.int, 16)  # entries, whose terms are fetched before they are needed


class SparseGrid:
    """A number for each column of a sparse table and each class. Unused rows cost no memory."""

    def __init__(self, table: Any, classes: Index) -> None:
        self.table: SparseRows = table
        self.classes = classes
        self._memory = np.zeros(self.table.width * classes + 4)  # Lanes may read past the last
        self._marks = np.zeros(self.table.width, dtype=np.int8)
        self.cells = doubles(self._memory)
        self.marks = cython.cast(cython.p_char, doubles(self._marks))

    def row(self, column: Index) -> Doubles:
        return self.cells + column * self.classes

    def mark_all(self, reader: Reader) -> None:
        """Mark each column that has an entry, or refuse what the reader would in an event."""
        entries: Index = self.table.starts[self.table.rows]
        columns: cython.p_int = self.table.indices
        marks: cython.p_char = self.marks
        position: Index
        if not in_range(self.table.numbers, entries, True):
            event: Event = Event()
            for position in range(self.table.rows):
                self.table.fill(position, reader, event)
        for position in range(entries):
            marks[columns[position]] |= 1

    def used(self) -> Any:
        """The columns that were marked since the last call."""
        columns = np.flatnonzero(self._marks == 1).astype(np.int64, copy=False)
        self._marks[columns] = 3
        return columns


class Amounts:
    def __init__(self, threshold: float) -> None:
        self.threshold, self.binary = threshold, False

    def of(self, count: float) -> float:
        return _amount(count, self.threshold, self.binary)

    def sum_block(self, block: Block, codes: Integers, weights: Doubles, sums: Doubles) -> None:
        """A class's first line takes the amounts. Its second takes the weight of occurrences."""
        _sum_block(self, block, codes, weights, sums)

    def score_column(self, values: Doubles, count: Index, evidence: float, out: Doubles) -> None:
        _score_column(self, values, count, evidence, out)

    def sum_sparse(
        self, sums: SparseGrid, codes: Integers, weights: Doubles, reader: Reader
    ) -> float:
        """Returns the weight of all occurrences."""
        occurrences: float = 0.0
        row: Index
        for row in range(sums.table.rows):
            if weights[row] > 0:
                found: Index = _sum_entries(self, sums, row, codes[row], weights[row])
                if found < 0:
                    sums.table.fill(row, reader, Event())  # raises, and names the field
                occurrences += weights[row] * found
        return occurrences


class SparseJob(Job):
    """Adds the evidence of a sparse table's words to `out[class * rows + row]`."""

    out: Doubles

    def __init__(self, rule: Amounts, evidence: SparseGrid) -> None:
        entries: Index = evidence.table.starts[evidence.table.rows] // max(evidence.table.rows, 1)
        Job.__init__(self, BLOCK, (entries + 2) * (1 + evidence.classes // 4))
        self.rule, self.evidence = rule, evidence

    def run(self, start: Index, count: Index, thread: Index) -> None:
        _score_sparse(self, start, start + count)


def _amount(count: float, threshold: float, binary: cython.bint) -> float:
    """NaN counts for nothing. The loops pass local copies, which their writes can't touch."""
    return (1.0 if binary else count) if count > threshold else 0.0


def _sum_block(
    rule: Amounts, block: Block, codes: Integers, weights: Doubles, sums: Doubles
) -> Vectorised:
    threshold: float = rule.threshold
    binary: cython.bint = rule.binary
    width: Index = block.width
    step: Index = block.step
    row: Index
    column: Index
    for row in range(block.rows):
        weight: float = weights[row]
        values: Doubles = block.values + row * width
        lines: Doubles = sums + codes[row] * LINES * step
        for column in range(width if weight > 0 else 0):
            count: float = values[column]
            lines[column] += weight * _amount(count, threshold, binary)
            lines[step + column] += weight if count > 0 else 0.0


def _score_column(
    rule: Amounts, values: Doubles, count: Index, evidence: float, out: Doubles
) -> Vectorised:
    threshold: float = rule.threshold
    binary: cython.bint = rule.binary
    row: Index
    for row in range(count):
        amount: float = _amount(values[row], threshold, binary)
        term: float = amount * evidence  # NaN where 0 meets an infinity
        out[row] += term if amount > 0 else 0.0


def _sum_entries(rule: Amounts, sums: SparseGrid, row: Index, klass: Index, weight: float) -> Index:
    """How many words occur, or -1 if the row holds what is not a count."""
    found: Index = sums.table.starts[row + 1] - sums.table.starts[row]
    threshold: float = rule.threshold
    binary: cython.bint = rule.binary
    columns: cython.p_int = sums.table.indices
    numbers: Doubles = sums.table.numbers
    cells: Doubles = sums.cells + klass
    marks: cython.p_char = sums.marks
    classes: Index = sums.classes
    entry: Index
    for entry in range(sums.table.starts[row], sums.table.starts[row + 1]):
        count: float = numbers[entry]
        if 0 < count <= LARGEST_NUMBER:
            column: Index = columns[entry]
            cells[column * classes] += weight * _amount(count, threshold, binary)
            marks[column] = 1
        elif count < 0 or count > LARGEST_NUMBER:
            return -1
        else:
            found -= 1
    return found


def _score_sparse(job: SparseJob, start: Index, stop: Index) -> Vectorised:
    """Eight classes at a time, or four, in registers. Lanes past the last class are dropped."""
    klass: Index = 0
    while job.evidence.classes - klass > 4:
        _score_lanes(job, start, stop, klass, True)
        klass += 8
    if klass < job.evidence.classes:
        _score_lanes(job, start, stop, klass, False)


def _score_lanes(
    job: SparseJob, start: Index, stop: Index, klass: Index, are_eight: cython.bint
) -> None:
    threshold: float = job.rule.threshold
    binary: cython.bint = job.rule.binary
    classes: Index = job.evidence.classes
    cells: Doubles = job.evidence.cells + klass
    starts: Integers = job.evidence.table.starts
    numbers: Doubles = job.evidence.table.numbers
    columns: cython.p_int = job.evidence.table.indices
    rows: Index = job.evidence.table.rows
    last: Index = starts[stop] - 1
    low = cython.declare(Lanes)
    high = cython.declare(Lanes)
    row: Index
    entry: Index
    lane: Index
    for row in range(start, stop):
        for lane in range(4):
            low[lane] = high[lane] = 0.0
        for entry in range(starts[row], starts[row + 1]):
            prefetch(cells + columns[min(entry + _AHEAD, last)] * classes)
            times: float = _amount(numbers[entry], threshold, binary)
            if times > 0:
                terms: Doubles = cells + columns[entry] * classes
                for lane in range(4):
                    low[lane] += times * terms[lane]
                for lane in range(4 if are_eight else 0):
                    high[lane] += times * terms[4 + lane]
        for lane in range(4):
            if klass + lane < classes:
                job.out[(klass + lane) * rows + row] += low[lane]
            if are_eight and klass + 4 + lane < classes:
                job.out[(klass + 4 + lane) * rows + row] += high[lane]
