"""Settles, from a file's first rows, what its ambiguous cells mean.

The first evidence decides, and a row waits only while one of its own cells is in doubt. So the
outcome doesn't depend on how a file's rows were batched.
"""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from streamnb._kernels.stream.cells import Cells, scan_all
from streamnb.sources.delimited import Block
from streamnb.sources.layout import SAMPLE_ROWS
from streamnb.sources.spelling import NO_NUMBER, number_in

NO_MARK = 256  # no byte


class Conventions:
    """`mark` is the decimal mark; `has_words` says if a column's first value is a word."""

    def __init__(self, delimiter: str, mark: str | None, free: list[int], target: int | None):
        """`free` are the columns whose cells may be numbers."""
        self.mark = mark
        self.has_words: dict[int, bool] = {}
        self._delimiter = delimiter
        self._target = target
        self._watched = free if target is None else [*free, target]
        self._rows = 0
        self._awaiting_a_value: set[int] = set()
        self._ambiguous: dict[int, tuple[int, str]] = {}
        self._has_integers: set[int] = set()

    def settled(
        self, blocks: Iterator[Block], note_wait: Callable[[str], None] | None
    ) -> Iterator[Block]:
        """The same blocks, each as soon as all its cells have one meaning.

        A live stream passes `note_wait`. It waits only for a number, where a guess could be a
        thousand times out, and takes an early NA as missing.
        """
        held: list[Block] = []
        for block in blocks:
            held.append(block)
            self._study(block)
            if self._ambiguous and not self.mark:
                if note_wait and len(held) == 1:
                    note_wait(f"waiting for more rows: {doubt(*min(self._ambiguous.values()))}")
            elif note_wait or not self._awaiting_a_value:
                yield from held
                held.clear()
        self._conclude()
        yield from held

    def number(self, word: str) -> int | float | None:
        """What a cell spells, by the file's decimal mark or else by the other one."""
        marks = "."
        if self.mark == "," and ("," in word or self._delimiter != ","):
            marks = ",."
        elif self._delimiter == ";":
            marks = ".," if self.mark else ",."
        elif not self.mark and "," in word:
            marks = ".,"
        numbers = (number_in(word, mark) for mark in marks)
        return next((number for number in numbers if number is not None), None)

    def _study(self, block: Block) -> None:
        if self._rows >= SAMPLE_ROWS:
            return
        columns = self._watched
        unmarked = set() if self.mark else only_integers(block, columns)
        for row, line in enumerate(block.lines[: SAMPLE_ROWS - self._rows]):
            # A column with a first value has only its decimal mark left to show.
            if self.mark:
                columns = [at for at in columns if at not in self.has_words]
            else:
                columns = [
                    at for at in columns if not (at in unmarked and at in self._has_integers)
                ]
            votes: Counter[str] = Counter()
            for at in columns:
                if word := block.cell(row, at):
                    votes.update(self._study_cell(at, word, line))
            if not self.mark and votes["."] != votes[","]:
                self.mark = votes.most_common(1)[0][0]
            self._rows += 1
            if self._rows == SAMPLE_ROWS:
                self._conclude()

    def _study_cell(self, at: int, word: str, line: int) -> str:
        """Note what a cell shows, and return the decimal mark it speaks for, if any."""
        if word == "?":
            return ""
        if word.lower() in NO_NUMBER:
            if at not in self.has_words:
                self._awaiting_a_value.add(at)
            return ""
        by_point, by_comma = number_in(word, "."), number_in(word, ",")
        self.has_words.setdefault(at, by_point is None and by_comma is None)
        self._awaiting_a_value.discard(at)
        if at == self._target:
            return ""
        if "." not in word and "," not in word:
            if by_point is not None:
                self._has_integers.add(at)
            return ""
        may_have_comma = "," in word or self._delimiter == ";"
        if by_comma is None or (by_point is not None and not may_have_comma):
            return "" if by_point is None else "."
        self._ambiguous.setdefault(at, (line, word))
        return "," if by_point is None and may_have_comma else ""

    def _conclude(self) -> None:
        """Decide what the first rows left open."""
        self._awaiting_a_value.clear()
        if self.mark or not self._ambiguous:
            return
        if self._delimiter == ",":
            self.mark = "."
            return
        # Where a column has 999 beside 1.234, the two readings give different models.
        for at, (line, word) in self._ambiguous.items():
            if at in self._has_integers:
                raise ValueError(doubt(line, word))
        self.mark = "," if "," in min(self._ambiguous.values())[1] else "."


def only_integers(block: Block, columns: list[int]) -> set[int]:
    """The columns with nothing else in this block."""
    filled = np.empty(len(block.lines), np.uint8)
    scanned = [Cells(*block.columns[at], NO_MARK, filled) for at in columns]
    scan_all(scanned)
    return {at for at, cells in zip(columns, scanned, strict=True) if (cells.codes < 0).all()}


def doubt(line: int, word: str) -> str:
    return (
        f"line {line}: {word!r} may have thousands or decimals: "
        "pass --decimal point or --decimal comma"
    )
