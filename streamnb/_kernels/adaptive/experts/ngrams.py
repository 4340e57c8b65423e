"""An expert for text: softmax regression on the TF-IDF of words, word pairs and pieces of words."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.base.limits import MAX_CLASSES

if not cython.compiled:
    from streamnb._kernels.adaptive.arrays import Counts, Floats, checked_as
    from streamnb._kernels.adaptive.example import CELL_WIDTH, FIELD, KIND, VALUE, Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.experts.replay_buffer import ReplayBuffer
    from streamnb._kernels.adaptive.hashing import Random, key_of_pair
    from streamnb._kernels.adaptive.window import Window
    from streamnb._kernels.base.c import (
        Doubles,
        Index,
        Vectorised,
        fabs,
        memcpy,
        memset,
        sqrt,
    )
    from streamnb._kernels.base.grid import Grid, checked, doubles
    from streamnb._kernels.base.logmath import best_of, softmax
    from streamnb._kernels.values.event import TEXT

    SLOTS, LISTED = 1 << 20, 1 << 15  # LISTED marks a count while a text is being listed
    Grams = Any

_RATE = cython.declare(cython.double, 6.0)  # a text has length 1, so a step moves its score so far
_REPLAYED = cython.declare(cython.double, 0.5)  # the weight of a text learned again, outside a run
_MARGIN = cython.declare(cython.double, 1.5)  # in nats: it goes on learning until this far ahead
_PLAIN = cython.declare(cython.double, 0.03)  # smaller errors are skipped, so most weights stay 0
_PART = cython.declare(cython.double, 0.7)  # what a pair or a piece counts for, next to a word
_FEWEST_TEXTS = cython.declare(cython.int, 8)  # before it speaks
_MOST_WEIGHT = cython.declare(cython.double, 1000.0)  # in size, so that scores stay finite
# A text is strange if more of it than this fails to speak for its class, and more than in all but
# this share of the texts learned lately. Doubt is complete a little further on.
_LEAST_STRANGENESS = cython.declare(cython.double, 0.6)
_STRANGE_SHARE = cython.declare(cython.double, 0.08)
_QUANTILE_STEP = cython.declare(cython.double, 0.01)
_DOUBT_RAMP = cython.declare(cython.double, 0.04)

_LOGS = Grid()  # of each count plus 1
_LOGS.assign(np.log1p(np.arange(LISTED + 3))[None])


class Ngrams(Expert):
    """An n-gram hashes to a slot, and its weights for all classes lie from twice that slot on.

    So n-grams overlap, but each speaks of few classes, and the table never has to grow or shed.
    """

    weights: Floats
    counts: Counts  # by slot: the texts that had it
    grams: Grams  # those of the text at hand
    logs: Grid

    def __init__(self, window: Window, replay_buffer: ReplayBuffer) -> None:
        self.window, self.replay_buffer, self.logs = window, replay_buffer, _LOGS
        self.recalled, self.random = Example(), Random()
        self.listed, self.errors = Grid(0, 2), Grid(1, 0)  # `listed` owns `grams`
        self.size, self.knows_a_word = 0, False
        self.forget()

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        if self.texts < _FEWEST_TEXTS or not example.has_words:
            return False
        self._list(example, True)
        self._add_weights(scores)
        return self.knows_a_word

    def doubt(self, klass: Index) -> float:
        """From 0 to 1: how unlike the texts of this class is the one just judged."""
        excess: float = self._unexplained(klass) - max(self.usual_strangeness, _LEAST_STRANGENESS)
        return max(min(excess / _DOUBT_RAMP, 1.0), 0.0)

    def learn(self, example: Example) -> None:
        if not example.has_words:
            return
        if self.weight_array is None:
            self._allocate()
        classes: Index = self.window.classes
        self.errors.reserve(1, classes)
        # A run is paired with examples of other classes, which are kept without their pieces.
        self._list(example, not example.in_run)
        memset(self.errors.data, 0, classes * cython.sizeof(cython.double))
        if not example.in_run:
            memcpy(self.errors.data, example.prior.data, classes * cython.sizeof(cython.double))
        self._add_weights(self.errors.data)
        if not example.in_run:
            strangeness: float = self._unexplained(best_of(self.errors.data, classes, 1))
            is_strange: cython.bint = strangeness > self.usual_strangeness
            self.usual_strangeness += _QUANTILE_STEP * (is_strange - _STRANGE_SHARE)
        self._step(example.klass, example.step_weight())
        at: Index
        for at in range(self.size):
            self.counts[self.grams[at].slot] += 1
        self.texts += 1
        if self.texts >= LISTED - 1:
            self.texts //= 2
            self.count_array >>= 1
        if classes > 1:
            self._replay(example)

    def _replay(self, example: Example) -> None:
        """Learn again a text of another class."""
        classes: Index = self.window.classes
        self.random.state = self.window.clock
        other: Index = (example.klass + 1 + self.random.below(classes - 1)) % classes
        if self.replay_buffer.kept[other]:
            back: Index = self.random.below(len(self.replay_buffer.kept[other]))
            self.replay_buffer.recall(other, back, self.recalled)
            self._list(self.recalled, False)
            memset(self.errors.data, 0, classes * cython.sizeof(cython.double))
            self._add_weights(self.errors.data)
            self._step(other, 1.0 if example.in_run else _REPLAYED)

    def forget(self) -> None:
        self.weight_array: Any = None  # most streams have no text
        self.count_array: Any = None
        self.texts, self.usual_strangeness = 0.0, 1.0

    def dump(self) -> dict[str, Any]:
        state: dict[str, Any] = {"texts": np.array([self.texts, self.usual_strangeness])}
        for name, array in ("weights", self.weight_array), ("counts", self.count_array):
            if array is not None:
                used = np.flatnonzero(array != 0)
                state[name] = {"at": used.astype(np.uint32), "values": array[used]}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.texts, self.usual_strangeness = checked(state["texts"], (2,), -1, LISTED - 2).tolist()
        if self.texts <= 0:
            self.texts = 0
            return
        self._allocate()
        for name, array, most in (
            ("weights", self.weight_array, _MOST_WEIGHT),
            ("counts", self.count_array, self.texts),
        ):
            shape = (len(state[name]["at"]),)
            used = checked_as(state[name]["at"], np.uint32, shape, 0, len(array) - 1)
            array[used] = checked_as(state[name]["values"], array.dtype, shape, -most, most)

    def _allocate(self) -> None:
        self.weight_array = np.zeros(2 * SLOTS + MAX_CLASSES, dtype=np.float32)
        self.count_array = np.zeros(SLOTS, dtype=np.uint16)
        self.weights = cython.cast(Floats, doubles(self.weight_array))
        self.counts = cython.cast(Counts, doubles(self.count_array))

    def _list(self, example: Example, with_pieces: cython.bint) -> None:
        """List the distinct n-grams, scaled so that their squares add up to 1."""
        self.listed.reserve(3 * example.size + example.piece_count, 2)
        self.grams = cython.cast(Grams, self.listed.data)
        self.size, self.knows_a_word = 0, False
        previous: float = 0.0  # 0 stands for the start or the end of a text
        at: Index
        for at in range(example.size):
            cell: Doubles = example.cells.data + at * CELL_WIDTH
            if cell[KIND] != TEXT:
                continue
            self.knows_a_word |= self._note(cell[VALUE], 1.0) > 0
            self._note(key_of_pair(previous, cell[VALUE]), _PART)
            previous = cell[VALUE]
            after: Doubles = cell + CELL_WIDTH
            if at + 1 == example.size or after[KIND] != TEXT or after[FIELD] != cell[FIELD]:
                self._note(key_of_pair(previous, 0.0), _PART)
                previous = 0.0
        for at in range(example.piece_count if with_pieces else 0):
            self._note(example.pieces.data[at], _PART)
        squares: float = 0.0
        for at in range(self.size):
            self.counts[self.grams[at].slot] -= LISTED
            squares += self.grams[at].amount * self.grams[at].amount
        for at in range(self.size):
            self.grams[at].amount /= sqrt(squares)

    def _note(self, key: float, amount: float) -> Index:
        """List an n-gram unless it is listed. Returns how many texts had it."""
        slot: Index = cython.cast(Index, key) & (SLOTS - 1)
        count: Index = self.counts[slot]
        if count < LISTED:
            self.counts[slot] += LISTED
            rarity: float = (
                self.logs.data[cython.cast(Index, self.texts) + 2] - self.logs.data[count]
            )
            self.grams[self.size].slot, self.grams[self.size].amount = slot, amount * rarity
            self.size += 1
        return count % LISTED

    def _add_weights(self, scores: Doubles) -> Vectorised:
        classes: Index = self.window.classes
        at: Index
        klass: Index
        for at in range(self.size):
            weights: Floats = self.weights + 2 * self.grams[at].slot
            amount: float = self.grams[at].amount
            for klass in range(classes if self.counts[self.grams[at].slot] else 0):
                scores[klass] += amount * weights[klass]

    def _unexplained(self, klass: Index) -> float:
        """The share of the listed text that doesn't speak for the class."""
        share: float = 0.0
        at: Index
        for at in range(self.size):
            slot: Index = self.grams[at].slot
            if not self.counts[slot] or self.weights[2 * slot + klass] <= 0:
                share += self.grams[at].amount * self.grams[at].amount
        return share

    def _step(self, klass: Index, weight: float) -> None:
        """A gradient step on the log loss of the scores in `errors`."""
        errors: Doubles = self.errors.data
        errors[klass] -= _MARGIN
        softmax(errors, self.window.classes, 1)
        errors[klass] -= 1
        other: Index
        at: Index
        for other in range(self.window.classes):
            step: float = _RATE * errors[other] * weight
            for at in range(self.size if fabs(errors[other]) > _PLAIN else 0):
                cell: Floats = self.weights + 2 * self.grams[at].slot + other
                moved: float = cell[0] - step * self.grams[at].amount
                cell[0] = max(min(moved, _MOST_WEIGHT), -_MOST_WEIGHT)
