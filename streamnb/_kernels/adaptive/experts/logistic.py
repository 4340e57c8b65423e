"""An expert that adds up an effect for each level, word and stretch of a number's range."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.adaptive.adagrad import Weights, adagrad_step
    from streamnb._kernels.adaptive.encoder import (
        LEVELS,
        MEAN,
        NUMBER_COLUMN,
        SEEN,
        VARIANCE,
        WIDTH,
        Encoder,
        tells_levels_apart,
    )
    from streamnb._kernels.adaptive.example import CELL_WIDTH, FIELD, KIND, VALUE, Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.experts.replay_buffer import ReplayBuffer
    from streamnb._kernels.adaptive.hashing import Random
    from streamnb._kernels.adaptive.terms import USES, checked_effects
    from streamnb._kernels.adaptive.window import squashed
    from streamnb._kernels.base.c import Doubles, Index, Integers, fabs, memcpy, memset, sqrt
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.base.logmath import softmax
    from streamnb._kernels.values.event import CATEGORY, NUMBER, TEXT

    COARSE, KNOTS = 9, 9 + 33
    TermList = Any

# AdaGrad's settings.
_RATE = cython.declare(cython.double, 0.2)
_DAMPING = cython.declare(cython.double, 0.1)
_FULL_RATE_TERMS = cython.declare(cython.double, 128.0)
_MOST_CLASSES_FOR_KNOTS = cython.declare(cython.int, 128)
# Most classes are plainly not the answer, and most events plainly right. Errors this small are
# skipped.
_PLAIN = cython.declare(cython.double, 0.03)
_REPLAY_PERIOD = cython.declare(cython.int, 16)  # events, and fewer while there are few
_REACH = cython.declare(cython.double, 4.0)  # of the knots either way, in standard deviations
_BELOW_LAST_KNOT = cython.declare(cython.double, 3.999)  # a position needs a knot above it


class Logistic(Expert):
    """Naive Bayes's form, fitted by gradient, so that related fields don't count twice.

    A number has a slope and two broken lines, whose knots move with its centre and spread.
    Gradient steps favour whichever class came last, so earlier events are replayed among them.
    """

    def __init__(self, encoder: Encoder, replay_buffer: ReplayBuffer) -> None:
        self.encoder, self.window = encoder, encoder.window
        self.replay_buffer, self.recalled, self.random = replay_buffer, Example(), Random()
        # Rows as in Terms. In `slopes`, the intercept, then each field's slope and the effect of
        # its being there at all. In `knots`, KNOTS for each column.
        self.slopes, self.knots = Grid(), Grid()
        self.active, self.scratch = Grid(0, 2), Grid(2, 0)  # active: the example's Term structs
        self.size = self.judged_classes = 0
        self._grow()

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        self._expand(example)
        self._add_effects(scores)
        self.judged_classes = self.window.classes
        memcpy(self.scratch.data, scores, self.window.classes * cython.sizeof(cython.double))
        return self.size > 0

    def learn(self, example: Example) -> None:
        classes: Index = self.window.classes
        self._grow()
        self.random.state = self.window.clock
        if example.weight >= 1 or self.random.fraction() < example.weight:
            self.replay_buffer.add(example)
        if classes < 2:
            return
        weight: float = example.step_weight()
        if example.in_run or (self.was_asked and self.judged_classes < classes):
            # Paired with another class's example, it is no longer a sample from the prior.
            self._step_evenly(example, example.klass, weight)
            self._replay((example.klass + 1 + self.random.below(classes - 1)) % classes, True)
        elif self.was_asked:
            self._step(example, example.klass, weight, False)
            if self.window.is_due(_REPLAY_PERIOD, 32):
                self._replay(self.random.below(classes), False)

    def refit(self) -> None:
        self._grow()

    def forget(self) -> None:
        for grid in self.slopes, self.knots, self.encoder.terms.effects:
            grid.array()[:] = 0
        self.replay_buffer.clear()
        self._grow()

    def dump(self) -> dict[str, Any]:
        return {
            "slopes": self.slopes.array(),
            "knots": self.knots.array(),
            "replay_buffer": self.replay_buffer.dump(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._grow()
        grid: Grid
        for name, grid in ("slopes", self.slopes), ("knots", self.knots):
            grid.assign(checked_effects(state[name], grid.rows, grid.width // 2))
        self.replay_buffer.restore(state["replay_buffer"], self.encoder.fields.rows)

    def _grow(self) -> None:
        classes: Index = self.window.classes
        self.scratch.reserve(2, classes)
        self.replay_buffer.add_classes(classes)
        self.slopes.reserve(1 + 2 * self.encoder.fields.rows, 2 * classes)
        if classes <= _MOST_CLASSES_FOR_KNOTS:
            self.knots.reserve(KNOTS * self.window.columns.rows, 2 * classes)
        elif self.knots.width:
            self.knots = Grid()

    def _replay(self, klass: Index, follow: cython.bint) -> None:
        choices: Index = len(self.replay_buffer.kept[klass])
        if choices:
            choices = min(choices, 1 + self.window.capacity // self.window.classes)
            self.replay_buffer.recall(klass, self.random.below(choices), self.recalled)
            self.encoder.place(self.recalled)
            if follow:  # or a long run would leave every scale fitted to one class
                self.encoder.follow(self.recalled)
            self._step_evenly(self.recalled, klass, 1.0)

    def _step_evenly(self, example: Example, klass: Index, weight: float) -> None:
        """A step in which the classes count as equally likely."""
        memset(self.scratch.data, 0, self.window.classes * cython.sizeof(cython.double))
        self._expand(example)
        self._add_effects(self.scratch.data)
        self._step(example, klass, weight, True)

    def _step(
        self, example: Example, klass: Index, weight: float, is_expanded: cython.bint
    ) -> None:
        """One AdaGrad step on the log loss of the scores in `scratch`."""
        errors: Doubles = self.scratch.data
        softmax(errors, self.window.classes, 1)
        errors[klass] -= 1
        wrong: Integers = cython.cast(Integers, self.scratch.row(1))
        count: Index = 0
        other: Index
        for other in range(self.window.classes):
            wrong[count] = other
            count += fabs(errors[other]) > _PLAIN
        if not count:
            return
        if not is_expanded:  # afresh, since the tables may have moved
            self._expand(example)
        # Every term takes a step, so with many terms each must be shorter.
        rate: float = _RATE * min(1.0, sqrt(_FULL_RATE_TERMS / (self.size + 1)))
        terms: TermList = cython.cast(TermList, self.active.data)
        at: Index
        nth: Index
        is_mirrored: cython.bint = self.window.classes == 2  # one step then serves both
        for nth in range(1 if is_mirrored else count):
            other = 0 if is_mirrored else wrong[nth]
            error: float = errors[other] * weight
            for at in range(self.size):
                effect: Weights = terms[at].effects + other
                step: float = adagrad_step(effect, error * terms[at].amount, rate, _DAMPING)
                effect[0].value -= step
                if is_mirrored:
                    effect[1].value += step
                    effect[1].squares = effect[0].squares

    def _expand(self, example: Example) -> None:
        """List the known terms of a placed example in `active`."""
        if self.active.rows <= 6 * example.size:
            self.active.reserve(6 * example.size + 1, 2)
        first: TermList = cython.cast(TermList, self.active.data)
        term: TermList = first
        known: Grid = self.encoder.terms.effects
        rows: Doubles = example.terms.data
        # A number that is seldom there, like a count in a bag of words, is a word of sorts.
        seldom: float = self.window.clock / 2.0
        words: Index = 0
        at: Index
        cell: Doubles
        field: Doubles
        for at in range(example.size):
            cell = example.cells.data + at * CELL_WIDTH
            field = self.encoder.fields.data + cython.cast(Index, cell[FIELD]) * WIDTH
            if cell[KIND] == NUMBER:
                words += field[SEEN] < seldom
            elif rows[at] >= 0:
                words += cell[KIND] == TEXT or self._is_mark(field, rows[at])
        loudness: float = 4 / sqrt(max(words, 1))  # a long text should not outshout a short one
        for at in range(example.size):
            cell = example.cells.data + at * CELL_WIDTH
            slot: Index = cython.cast(Index, cell[FIELD])
            field = self.encoder.fields.data + slot * WIDTH
            if cell[KIND] != NUMBER:
                if rows[at] < 0:
                    continue
                term.effects = _effects(known, cython.cast(Index, rows[at]))
                if cell[KIND] == CATEGORY and self._is_mark(field, rows[at]):
                    term.amount = min(loudness, 1.0)
                    term += 1
                elif cell[KIND] != CATEGORY or tells_levels_apart(field):
                    term.amount = 1.0 if cell[KIND] == CATEGORY else loudness
                    term += 1
                continue
            if field[SEEN] < seldom:
                term.effects, term.amount = _effects(self.slopes, 2 * slot + 2), min(loudness, 1.0)
                term += 1
            if field[VARIANCE] > 0 and not self.encoder.is_clock(field):
                code: float = squashed(cell[VALUE] - field[MEAN], sqrt(field[VARIANCE]))
                term.effects, term.amount = _effects(self.slopes, 2 * slot + 1), code
                term += 1
                if field[NUMBER_COLUMN] and self.knots.width:
                    column: Index = cython.cast(Index, field[NUMBER_COLUMN]) - 1
                    position: float = max(min(code, _BELOW_LAST_KNOT), -_REACH) + _REACH
                    term = _add_knots(term, self.knots, column * KNOTS, position)
                    term = _add_knots(term, self.knots, column * KNOTS + COARSE, 4 * position)
        if term != first:
            term.effects, term.amount = _effects(self.slopes, 0), 1.0
            term += 1
        self.size = term - first

    def _is_mark(self, field: Doubles, term: float) -> cython.bint:
        """Whether it is a field's only level and seldom there, as in `{word: True}`."""
        uses: float = self.encoder.terms.entries.data[2 * cython.cast(Index, term) + USES]
        return field[LEVELS] == 1 and not field[SEEN] and uses < self.window.clock / 2.0

    def _add_effects(self, scores: Doubles) -> None:
        terms: TermList = cython.cast(TermList, self.active.data)
        at: Index
        klass: Index
        for klass in range(0, self.window.classes, 2):  # two at once, to overlap their additions
            second: Index = min(klass + 1, self.window.classes - 1)
            one: float = scores[klass]
            other: float = scores[second]
            for at in range(self.size):
                one += terms[at].effects[klass].value * terms[at].amount
                other += terms[at].effects[second].value * terms[at].amount
            scores[klass], scores[second] = one, other


def _effects(grid: Grid, row: Index) -> Weights:
    """A term's effect on each class."""
    return cython.cast(Weights, grid.data + row * grid.stride)


def _add_knots(term: TermList, knots: Grid, first: Index, position: float) -> TermList:
    """Share a position between the knots on either side. Returns the next free term."""
    knot: Index = cython.cast(Index, position)
    term[0].effects, term[0].amount = _effects(knots, first + knot), (1 - position + knot) / 2
    term[1].effects, term[1].amount = _effects(knots, first + knot + 1), (position - knot) / 2
    return term + 2
