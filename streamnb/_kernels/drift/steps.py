"""Finds large, clean steps in a number's latest values, however soon one follows another."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, memcpy
    from streamnb._kernels.drift.change_test import BLOCK

    KEPT = BEFORE = AFTER = STRETCH = 0  # set in steps.pxd
    Sums = Any
    Noise = Any

_LARGE = cython.declare(cython.double, 2.0)  # standard deviations of the values on either side
# The next three are shares of the step. A sine wave wobbles by a quarter, and turns more slowly.
_WOBBLE = cython.declare(cython.double, 1.0 / 6)
_SUDDEN = cython.declare(cython.double, 0.7)
_FAIRLY_SUDDEN = cython.declare(cython.double, 0.65)
# Noise more correlated than this wanders as far as a step, which must then be sharp to count.
_MOST_CORRELATION = cython.declare(cython.double, 0.7)
_SHARP = cython.declare(cython.double, 6.0)  # times the mean square of the other single moves
# The share of such a step that is left between lines fitted to its two sides. A season's is less.
_UNTILTED = cython.declare(cython.double, 0.8)
_NEAR = cython.declare(cython.int, 2)  # values by which noise may misplace a step
# Values more correlated than this are a slow signal that is read often, not a level with noise.
SMOOTH = 0.8
_SMOOTH = cython.declare(cython.double, SMOOTH)


def _jump(sums: Doubles, split: Index, width: Index) -> float:
    """From the mean of so many values before the split to that of so many after it."""
    return (2 * sums[split] - sums[split - width] - sums[split + width]) / width


class StepFinder:
    """`before` and `after` are the two levels of the last step found."""

    STATE = ("recent", "blocks", "before", "after")

    if not cython.compiled:
        recent: list[float]  # a ring

    def __init__(self) -> None:
        self.blocks = 0
        self.before = self.after = 0.0

    def push(self, values: Doubles) -> None:
        slot: Index = (self.blocks * BLOCK) & (KEPT - 1)
        memcpy(cython.address(self.recent[slot]), values, BLOCK * cython.sizeof(cython.double))
        self.blocks += 1

    def clear(self) -> None:
        slot: Index
        for slot in range(KEPT):
            self.recent[slot] = 0.0
        self.blocks = 0
        self.before = self.after = 0.0

    def value(self, ago: Index) -> float:
        return self.recent[(self.blocks * BLOCK - 1 - ago) & (KEPT - 1)]

    def find(self) -> Index:
        """How many values ago there was a step, or 0. Each place is tried after one block only."""
        if self.blocks * BLOCK < KEPT:
            return 0
        origin: float = self.value(0)  # keeps the sums exact enough for large values
        sums = cython.declare(Sums)
        sums[0] = 0.0
        ago: Index
        for ago in range(KEPT):
            sums[ago + 1] = sums[ago] + (self.value(ago) - origin)
        split: Index = AFTER
        most: float = 0.0
        for ago in range(AFTER, AFTER + BLOCK):
            gap: float = sums[ago] / ago - (sums[ago + BEFORE] - sums[ago]) / BEFORE
            if gap * gap * ago / (ago + BEFORE) > most:
                split, most = ago, gap * gap * ago / (ago + BEFORE)
        after: float = sums[split] / split
        before: float = (sums[split + BEFORE] - sums[split]) / BEFORE
        step: float = after - before
        wobble: float = 0.0
        stretches: Index = (split + BEFORE) // STRETCH
        for ago in range(stretches):
            start: Index = split % STRETCH + ago * STRETCH
            gap = (sums[start + STRETCH] - sums[start]) / STRETCH
            gap -= after if start < split else before
            wobble += gap * gap / stretches
        before, after = origin + before, origin + after
        old: Noise = self.noise(split, BEFORE, before)
        new: Noise = self.noise(0, split, after)
        variance: float = (old.squares + new.squares) / (split + BEFORE)
        if not old.moves or not new.moves or step * step < _LARGE * _LARGE * variance:
            return 0
        moves: float = (old.moves + new.moves) / (split + BEFORE)
        correlation: float = 1 - min(old.moves / old.squares, new.moves / new.squares) / 2
        wobble /= (_WOBBLE * step) ** 2
        jump: float = _jump(sums, split, STRETCH) / step
        is_level: bool = jump > _SUDDEN and wobble < 1 and correlation < _MOST_CORRELATION
        # Correlated noise wobbles, but moves little from one value to the next, so a step shows.
        leap: float = 0.0
        for ago in range(split - _NEAR, split + _NEAR + 1):
            leap = max(leap, _jump(sums, ago, 1) / step)
        is_sharp: bool = (
            (leap * step) ** 2 > _SHARP * moves * max(wobble, 1.0)
            and (jump + _jump(sums, split, STRETCH // 4) / step) / 2 > _FAIRLY_SUDDEN
            and (step + old.tilt + new.tilt) / step > _UNTILTED
            and moves > 2 * (1 - _SMOOTH) * variance
        )
        if not (is_level or is_sharp):
            if jump > _FAIRLY_SUDDEN and step * (self.after - self.before) < 0:
                self.before = self.after = 0.0  # it stepped back, so the next is no repeat
            return 0
        # The same step twice, with no step back, is a ramp that starts again.
        is_repeat: bool = 3 * max(abs(before - self.before), abs(after - self.after)) < abs(step)
        self.before, self.after = before, after
        return 0 if is_repeat else split

    def noise(self, first: Index, count: Index, mean: float) -> Noise:
        """The values' sums of squares, about their mean and from each to the next, and how far
        above the mean a line through them begins."""
        found = cython.declare(Noise)
        found.squares = found.moves = found.tilt = 0.0
        at: Index
        for at in range(count):
            offset: float = self.value(first + at) - mean
            found.squares += offset * offset
            found.tilt += offset * (2 * at + 1 - count) * 3 / (count * count)
            if at:
                found.moves += (self.value(first + at) - self.value(first + at - 1)) ** 2
        return found
