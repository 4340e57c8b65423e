"""Turns the experts' opinions into one answer, and learns from labels how to do that."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.adaptive.experts.table import EXPERTS

if not cython.compiled:
    from streamnb._kernels.adaptive.arrays import checked_as
    from streamnb._kernels.adaptive.example import Example
    from streamnb._kernels.adaptive.hashing import Random
    from streamnb._kernels.adaptive.opinions import Opinions, Records
    from streamnb._kernels.adaptive.stacking import Calibration, Stacker
    from streamnb._kernels.base.c import Doubles, Index, memcpy, memset
    from streamnb._kernels.base.grid import Grid, doubles
    from streamnb._kernels.base.logmath import softmax

    Lesson = Any
    Lessons = Any

_MOST_LESSONS = cython.declare(cython.int, 8192)  # of about 100 bytes each
_MOST_SAY = cython.declare(cython.double, 10.0)  # a stored lesson with more is damaged


class Combiner:
    """The quick stacker weighs the cheap experts alone, and the full one all of them.

    The latest late labels are kept as lessons. While labels come grouped by class, it learns from
    lessons drawn at random, so that it doesn't lean toward the last group.
    """

    lessons: Lessons
    lesson_array: Any

    def __init__(self) -> None:
        self.opinions = Opinions([row.bit for row in EXPERTS])
        self.stacked = Grid(2, 0)  # with a row of scratch
        self.quick = Stacker(self.opinions, [row for row in EXPERTS if not row.is_costly])
        self.full = Stacker(self.opinions, EXPERTS)
        self.calibration, self.random = Calibration(), Random()
        self.corrections = [slot for slot, row in enumerate(EXPERTS) if row.is_correction]
        self.forget()

    def add_classes(self, classes: Index) -> None:
        grid: Grid
        for grid in (
            self.opinions.scores,
            self.quick.verdict,
            self.full.verdict,
            self.stacked,
            self.calibration.scratch,
        ):
            grid.reserve(0, classes)

    def stacker(self) -> Stacker:
        return self.full if self.opinions.is_hard else self.quick

    def is_idle(self, expert: Index) -> cython.bint:
        """Whether neither stacker has much use for it."""
        is_cheap: cython.bint = expert < self.quick.weights.rows
        return self.full.is_idle(expert) and (not is_cheap or self.quick.is_idle(expert))

    def conclude(self) -> None:
        """Write the calibrated scores in `stacked`. The quick stacker has combined already."""
        if self.opinions.is_hard:
            self.full.combine()
        stacker: Stacker = self.stacker()
        size: Index = self.opinions.size
        memcpy(self.stacked.data, stacker.verdict.data, size * cython.sizeof(cython.double))
        self.calibration.adjust(self.stacked.data, size, stacker.confidence)

    def find_errors(self, example: Example) -> None:
        """Note in the example how far the verdict would be off without the corrections."""
        opinions: Opinions = self.opinions
        stacker: Stacker = self.stacker()
        chances: Doubles = self.stacked.row(1)
        memcpy(chances, stacker.verdict.data, opinions.size * cython.sizeof(cython.double))
        expert: Index
        at: Index
        for expert in self.corrections:
            for at in range(opinions.size if opinions.spoke.data[expert] else 0):
                chances[at] -= stacker.trusts[expert] * opinions.scores.row(expert)[at]
        softmax(chances, opinions.size, 1)
        classes: Index = self.stacked.width
        example.errors.reserve(1, 2 * classes)
        memset(example.errors.data, 0, 2 * classes * cython.sizeof(cython.double))
        for at in range(opinions.size - opinions.has_rest):
            klass: Index = min(opinions.named[at], classes - 1) if opinions.has_rest else at
            example.errors.data[2 * klass] = (klass == example.klass) - chances[at]
            example.errors.data[2 * klass + 1] = chances[at] * (1 - chances[at])
        example.has_errors = True

    def learn(self, outcome: Index, say: float, is_changing: cython.bint) -> None:
        """Learn from the last conclusion."""
        self.calibration.learn(outcome, say)
        self.quick.learn(outcome, say, is_changing)
        if self.opinions.is_hard:
            self.full.learn(outcome, say, is_changing)

    def learn_late(
        self, record: Records, outcome: Index, say: float, is_grouped: cython.bint
    ) -> None:
        """Like `learn`, where the opinions were unpacked from this record."""
        if self.lesson_array is None:
            self._make_room()
        lesson: Lessons = self.lessons + self.lesson_count % _MOST_LESSONS
        lesson.record, lesson.outcome, lesson.say = record[0], outcome, say
        self.lesson_count += 1
        if is_grouped:
            self.random.state = self.lesson_count
            lesson = self.lessons + self.random.below(min(self.lesson_count, _MOST_LESSONS))
            if not self.opinions.fits(cython.address(lesson.record)):
                return
            self.opinions.unpack(cython.address(lesson.record))
            if not (0 <= lesson.outcome < self.opinions.size and 0 < lesson.say <= _MOST_SAY):
                return
            self.quick.combine()
            self.conclude()
        self.learn(lesson.outcome, lesson.say, False)  # by now, a spell of errors may be over

    def _make_room(self) -> None:
        self.lesson_array = np.zeros((_MOST_LESSONS, cython.sizeof(Lesson)), dtype=np.uint8)
        self.lessons = cython.cast(Lessons, doubles(self.lesson_array))

    def forget(self) -> None:
        parts: list[Any] = [self.quick, self.full, self.calibration]
        for part in parts:
            part.forget()
        self.lesson_array = None  # until a label comes late
        self.lesson_count = 0

    def dump(self) -> dict[str, Any]:
        return {
            "quick": self.quick.dump(),
            "full": self.full.dump(),
            "calibration": self.calibration.dump(),
            "lessons": self.lesson_array[: self.lesson_count] if self.lesson_count else None,
            "lesson_count": self.lesson_count,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.quick.restore(state["quick"])
        self.full.restore(state["full"])
        self.calibration.restore(state["calibration"])
        self.lesson_count = state["lesson_count"]
        if not 0 <= self.lesson_count < 2**62:
            raise ValueError("the count of late labels is out of range")
        if self.lesson_count:
            self._make_room()
            kept = self.lesson_array[: self.lesson_count]
            kept[:] = checked_as(state["lessons"], np.uint8, kept.shape, 0, 255)
