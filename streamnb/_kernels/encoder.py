"""Turns events into Examples, and follows each field's range and levels as they drift."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import NAN, Doubles, Index, sqrt
    from streamnb._kernels.draws import key_of
    from streamnb._kernels.event import CATEGORY, NUMBER, TEXT, Event
    from streamnb._kernels.expert import CELL_WIDTH, FIELD, KIND, MAX_COLUMNS, VALUE, Example
    from streamnb._kernels.grid import Grid, checked
    from streamnb._kernels.memory import CENTRE, PRECISION, Memory, whole
    from streamnb._kernels.names import Names
    from streamnb._kernels.terms import USES, Terms
    from streamnb._kernels.text import tokens_of

    # The columns of `Encoder.fields`. A field's memory columns count from 1; 0 is none.
    NAME, COUNT, MEAN, VARIANCE, LEVELS, NOVELTY, HAS_TEXT = range(7)
    NUMBER_COLUMN, LEVEL_COLUMN, WIDTH = range(7, 10)

_SCALE_HORIZON = cython.declare(cython.double, 1000.0)
_LONGEST_LEVEL = cython.declare(cython.int, 8)  # words
_MOST_WORDS = cython.declare(cython.int, 4000)


class Encoder:
    def __init__(self, memory: Memory, terms: Terms) -> None:
        self.fields, self.memory, self.terms = Grid(0, WIDTH), memory, terms

    def add_fields(self, names: Names) -> None:
        """Note the hashes of new fields' names: unlike slots, they don't depend on key order."""
        slot: Index
        for slot in range(self.fields.rows, names.size):
            self.fields.reserve(slot + 1, WIDTH)
            name = names.items[slot]
            self.fields.row(slot)[NAME] = key_of(isinstance(name, str), str(name))

    def read(self, event: Event, example: Example) -> None:
        """List the cells of a located event's known fields."""
        example.size, example.is_whole = 0, True
        cell: Index
        for cell in range(event.size):
            field: Index = event.slots[cell]
            if field < 0:
                continue
            name: float = self.fields.data[field * WIDTH + NAME]
            value = event.values[cell]
            if event.kinds[cell] == NUMBER:
                example.add(field, NUMBER, event.numbers[cell])
            elif event.kinds[cell] == TEXT:
                self._add_words(field, value, example)
                if 0 < len(value) <= _LONGEST_LEVEL:  # it may be a wordy category
                    example.add(field, CATEGORY, key_of(name, " ".join(value)))
            elif type(value) is str:
                example.add(field, CATEGORY, key_of(name, value))
                if self.fields.data[field * WIDTH + HAS_TEXT]:
                    self._add_words(field, tokens_of(value), example)
            else:
                example.add(field, CATEGORY, key_of(name + 2, repr(value)))

    def place(self, example: Example) -> None:
        """Find the example's terms and values from its cells. An unknown level is missing."""
        at: Index
        for at in range(self.memory.columns.rows):
            example.values[at] = NAN
        for at in range(example.size):
            cell: Doubles = example.cells.data + at * CELL_WIDTH
            field: Doubles = self.fields.data + cython.cast(Index, cell[FIELD]) * WIDTH
            column: float = field[NUMBER_COLUMN]
            if cell[KIND] != NUMBER:
                term: Index = self.terms.find(cell[VALUE])
                example.terms.data[at] = term
                column = field[LEVEL_COLUMN] if cell[KIND] == CATEGORY and term >= 0 else 0
            if column:
                example.values[cython.cast(Index, column) - 1] = cell[VALUE]

    def learn(self, example: Example) -> None:
        """Register a placed example's terms, and give its fields columns while any are free."""
        if self.terms.make_room(self.memory.classes):
            self.place(example)
        has_news: cython.bint = False
        wanted = []
        at: Index
        for at in range(example.size):
            cell: Doubles = example.cells.data + at * CELL_WIDTH
            slot: Index = cython.cast(Index, cell[FIELD])
            field: Doubles = self.fields.data + slot * WIDTH
            which: Index = NUMBER_COLUMN
            if cell[KIND] != NUMBER:
                term: Index = cython.cast(Index, example.terms.data[at])
                is_new: cython.bint = term < 0
                if is_new:
                    has_news, term = True, self.terms.add(cell[VALUE])
                if term >= 0:
                    self.terms.entries.data[2 * term + USES] += 1
                if cell[KIND] == TEXT:
                    field[HAS_TEXT] = True
                    continue
                which = LEVEL_COLUMN
                field[LEVELS] += is_new
                field[NOVELTY] += (is_new - field[NOVELTY]) / 32
            if not field[which] and self.memory.columns.rows < MAX_COLUMNS:
                wanted.append((field[NAME], slot, which))
        if wanted:
            self._add_columns(wanted)
        if wanted or has_news:
            self.place(example)
        self.follow(example)

    def follow(self, example: Example) -> None:
        """Move each number's centre and spread toward the example."""
        at: Index
        for at in range(example.size):
            cell: Doubles = example.cells.data + at * CELL_WIDTH
            if cell[KIND] != NUMBER:
                continue
            field: Doubles = self.fields.data + cython.cast(Index, cell[FIELD]) * WIDTH
            # Counting slowly lets a wild early value fade within hundreds of events.
            count: float = min(field[COUNT] + (1 if field[COUNT] < 8 else 0.5), _SCALE_HORIZON)
            step: float = cell[VALUE] - field[MEAN]
            share: float = 1 / count
            # Later, one value can about double the variance and no more.
            most: float = field[VARIANCE] * (count + 16 + 1e4 * share * share * share)
            if step * step > most > 0:
                step = sqrt(most) if step > 0 else -sqrt(most)
            field[COUNT] = count
            field[MEAN] += step * share
            field[VARIANCE] = (1 - share) * (field[VARIANCE] + step * step * share)

    def rescale(self) -> None:
        """Standardise the memory by the fields' present centres and spreads."""
        slot: Index
        for slot in range(self.fields.rows):
            field: Doubles = self.fields.row(slot)
            column: Doubles
            if field[NUMBER_COLUMN]:
                column = self.memory.columns.row(cython.cast(Index, field[NUMBER_COLUMN]) - 1)
                column[CENTRE] = field[MEAN]
                column[PRECISION] = 1 / sqrt(field[VARIANCE]) if field[VARIANCE] > 0 else 0
            if field[LEVEL_COLUMN]:
                column = self.memory.columns.row(cython.cast(Index, field[LEVEL_COLUMN]) - 1)
                column[PRECISION] = tells_levels_apart(field)
        self.memory.recode()

    def dump(self) -> dict[str, Any]:
        return {"fields": self.fields.array(), "terms": self.terms.dump()}

    def restore(self, state: dict[str, Any]) -> None:
        fields = checked(state["fields"], (self.fields.rows, WIDTH), -1e101, 1e203)
        columns = whole(fields[:, [NUMBER_COLUMN, LEVEL_COLUMN]])
        if (np.delete(fields, MEAN, axis=1) < 0).any() or (
            columns > self.memory.columns.rows
        ).any():
            raise ValueError("a field's scale or column is out of range")
        checked(fields[:, NAME], (self.fields.rows,), 0, 2.0**52)
        self.fields.assign(fields)
        self.terms.restore(state["terms"], self.memory.classes)

    def _add_words(self, field: Index, words: list[Any], example: Example) -> None:
        at: Index
        example.is_whole &= len(words) <= _MOST_WORDS
        for at in range(min(len(words), _MOST_WORDS)):
            example.add(field, TEXT, key_of(self.fields.data[field * WIDTH + NAME] + 1, words[at]))

    def _add_columns(self, wanted: list[Any]) -> None:
        """In the order of their names' hashes: key order can't matter, and a cut is unbiased."""
        slot: Index
        which: Index
        for _, slot, which in sorted(wanted)[: MAX_COLUMNS - self.memory.columns.rows]:
            self.fields.row(slot)[which] = self.memory.add_column(which == LEVEL_COLUMN) + 1


def tells_levels_apart(field: Doubles) -> cython.bint:
    """False for a constant, and for an id, whose levels are nearly always new."""
    return field[LEVELS] > 1 and field[NOVELTY] < 0.75
