"""An expert for classes of any shape: a kernel vote of the nearest events in the window."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.adaptive.adagrad import Weights, adagrad_step
    from streamnb._kernels.adaptive.example import MAX_COLUMNS, Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.window import (
        BIRTH,
        CLASS,
        COLUMN_WIDTH,
        IS_LEVEL,
        ONE,
        ROW_WIDTH,
        STRIDE,
        WEIGHT,
        Window,
    )
    from streamnb._kernels.base.c import (
        Doubles,
        Index,
        Integers,
        Shorts,
        Vectorised,
        exp,
        log,
        memset,
    )
    from streamnb._kernels.base.grid import Grid, checked

    NEAREST, MOST_FOUND, GROUPS, FAR, FALL = 16, 64, 256, 32767, 5
    Axis = Any
    Axes = Any

# A late label's event is compared without so many of those learned since it was served.
_EMBARGO = cython.declare(cython.int, 32)
# A vote falls with the eighth power of the distance plus this, which keeps a twin's vote finite.
_NEAR = cython.declare(cython.double, 0.02 * ONE)
# Every class gets this share of a vote from the edge of those found, and all share the floor.
_EDGE = cython.declare(cython.double, 0.5)
_FLOOR = cython.declare(cython.double, 0.001)
_SLIGHT = cython.declare(cython.double, 0.15)  # an axis so far under the mean relevance is left out
# An event's age is an axis too, so that the vote follows a drift. It never outweighs the fields.
_FIRST_AGE_RELEVANCE = cython.declare(cython.double, 0.5)
_MOST_AGE_SHARE = cython.declare(cython.double, 0.25)
# Births are coded afresh this often, in events. With 2 to an event, a full window's spread is ONE.
_EPOCH = cython.declare(cython.int, 1024)
_OLDEST = cython.declare(cython.double, 6144.0)  # events; any older count as this old
# AdaGrad's settings, and the range of a relevance, which starts at 1.
_RATE = cython.declare(cython.double, 0.2)
_DAMPING = cython.declare(cython.double, 0.01)
_LEAST_RELEVANCE = cython.declare(cython.double, 0.02)
_MOST_RELEVANCE = cython.declare(cython.double, 50.0)
# For making shares whole: a half, and the most that 16 bits hold. Both are just off, so that
# rounding can't tip the even shares that columns start with.
_ROUND_UP = cython.declare(cython.double, 0.501)
_WHOLE_SHARE = cython.declare(cython.double, 65534.9)


class Neighbours(Expert):
    """Distance is the mean gap between codes, weighted by a relevance learned for each column.

    It is held in 16 bits, so that the compiler measures many rows in one instruction.
    """

    distances: Shorts
    minima: Shorts
    rows: Integers
    births: Shorts  # by row: a code for when it was learned, counted from `dated_at`
    nearest: Integers
    pulls: Doubles
    axes: Axes  # the `size` along which the last event was measured
    numbers: Axes  # scratch

    def __init__(self, window: Window) -> None:
        self.window = window
        self.metric = Grid(1 + MAX_COLUMNS, 2)  # owns `relevances`: the age's, then each column's
        self.relevances = cython.cast(Weights, self.metric.data)
        self.found = self.closest = self.width = 0
        self.mass = 0.0
        self.forget()

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        self.found = 0
        if example.present_count:
            self._list_axes(example)
            self._measure()
            self._hide(min(self.window.clock - example.served_at, _EMBARGO))
            self._find_nearest()
        if not self.found:
            return False
        classes: Index = self.window.classes
        memset(scores, 0, classes * cython.sizeof(cython.double))
        closest: float = self.closest + _NEAR
        at: Index
        for at in range(self.found):
            entry: Doubles = self.window.rows.data + self.nearest[at] * ROW_WIDTH
            vote: float = _eighth_power(closest / (self.distances[self.nearest[at]] + _NEAR))
            scores[cython.cast(Index, entry[CLASS])] += vote * entry[WEIGHT]
        floor: float = _EDGE * _eighth_power(closest / (closest + self.width)) + _FLOOR / classes
        nobody: float = log(floor)
        for at in range(classes):
            scores[at] = log(scores[at] + floor) if scores[at] > 0 else nobody
        return True

    def learn(self, example: Example) -> None:
        """An AdaGrad step on the log relevances, toward a larger share for the true class."""
        if self.window.clock % _EPOCH:
            self._date(cython.cast(Index, self.window.latest.data[example.klass]))
        else:
            self.refit()
        if not self.was_asked or example.in_run:
            return
        total: float = 0.0
        right: float = 0.0
        at: Index
        for at in range(self.found):
            entry: Doubles = self.window.rows.data + self.nearest[at] * ROW_WIDTH
            beyond: float = self.distances[self.nearest[at]] - self.closest
            # Falls to nothing at the edge, so it doesn't matter who just misses out.
            self.pulls[at] = (exp(-FALL * beyond / self.width) - exp(-FALL)) * entry[WEIGHT]
            total += self.pulls[at]
            right += self.pulls[at] if entry[CLASS] == example.klass else 0.0
        if not 0 < right < total:
            return
        for at in range(self.found):  # each pull becomes the share of the vote it should not have
            is_right: cython.bint = (
                self.window.rows.data[self.nearest[at] * ROW_WIDTH + CLASS] == example.klass
            )
            self.pulls[at] *= 1 / total - (1 / right if is_right else 0.0)
        # Only the ratios of relevances matter, so take out the part that would move them all.
        shared: float = 0.0
        axis: Axes
        for at in range(self.size):
            axis = self.axes + at
            if at < example.present_count:  # the window's codes may have moved
                axis.codes = self.window.codes + example.present[at] * STRIDE
            axis.slope = self._find_slope(axis)
            shared += axis.slope * axis.relevance.value
        scale: float = example.step_weight() / (self.mass * self.width)
        for at in range(self.size):
            axis = self.axes + at
            slope: float = (axis.slope - shared / self.mass) * axis.relevance.value * scale
            step: float = adagrad_step(axis.relevance, slope, _RATE, _DAMPING)
            moved: float = axis.relevance.value * (2 + step) / (2 - step)  # close to exp(step)
            axis.relevance.value = max(min(moved, _MOST_RELEVANCE), _LEAST_RELEVANCE)

    def refit(self) -> None:
        self.dated_at = self.window.clock - self.window.clock % _EPOCH
        row: Index
        for row in range(self.window.size):
            self._date(row)

    def forget(self) -> None:
        self.metric.array()[:] = 1.0, 0.0
        self.relevances[0].value = _FIRST_AGE_RELEVANCE

    def dump(self) -> dict[str, Any]:
        return {"metric": self.metric.array()[: 1 + self.window.columns.rows]}

    def restore(self, state: dict[str, Any]) -> None:
        axes = 1 + self.window.columns.rows
        metric = checked(state["metric"], (axes, 2))
        checked(metric[:, 0], (axes,), _LEAST_RELEVANCE, _MOST_RELEVANCE)
        self.metric.array()[:axes] = metric
        self.refit()

    def _date(self, row: Index) -> None:
        since: float = self.window.rows.data[row * ROW_WIDTH + BIRTH] - self.dated_at
        self.births[row] = cython.cast(cython.short, 2 * max(min(since, _EPOCH), -_OLDEST))

    def _list_axes(self, example: Example) -> None:
        self.window.standardise(example)
        self.size, self.mass = example.present_count, 0.0
        axis: Axes
        at: Index
        for at in range(self.size):
            column: Index = example.present[at]
            axis = self.axes + at
            axis.codes, axis.code = self.window.codes + column * STRIDE, example.codes[column]
            axis.is_level = self.window.columns.data[column * COLUMN_WIDTH + IS_LEVEL] > 0
            axis.relevance = self.relevances + 1 + column
            self.mass += axis.relevance.value
        if not example.is_grouped:  # or the last run's label would win
            axis = self.axes + self.size
            axis.codes, axis.code = self.births, 2 * (self.window.clock - self.dated_at)
            axis.is_level, axis.relevance = False, self.relevances
            self.mass += axis.relevance.value
            self.size += 1

    def _measure(self) -> Vectorised:
        distances: Shorts = self.distances
        size: Index = self.window.size
        memset(distances, 0, size * cython.sizeof(cython.short))
        count: Index = 0
        at: Index
        row: Index
        for at in range(self.size):
            axis: Axis = self.axes[at]
            share: float = axis.relevance.value / self.mass
            if axis.codes == self.births:
                share = min(share, _MOST_AGE_SHARE)
            if share * self.size < _SLIGHT:
                continue
            if axis.is_level:
                unlike: cython.short = cython.cast(cython.short, share * ONE + _ROUND_UP)
                for row in range(size):
                    distances[row] += unlike if axis.codes[row] != axis.code else 0
            else:
                axis.share = cython.cast(cython.ushort, share * _WHOLE_SHARE)
                self.numbers[count] = axis
                count += 1
        for at in range(count, count + 3):
            self.numbers[at].codes, self.numbers[at].share = self.births, 0
        for at in range(0, count, 4):  # four at a time, to pass over `distances` less often
            a: Axis = self.numbers[at]
            b: Axis = self.numbers[at + 1]
            c: Axis = self.numbers[at + 2]
            d: Axis = self.numbers[at + 3]
            for row in range(size):
                distances[row] += _along(a, row) + _along(b, row) + _along(c, row) + _along(d, row)

    def _hide(self, events: Index) -> None:
        """Put the latest events out of range."""
        window: Window = self.window
        at: Index
        events = min(events, window.size // 4)
        if events:
            for at in range(window.select(events, 0, self.rows)):
                klass: Index = cython.cast(
                    Index, window.rows.data[self.rows[at] * ROW_WIDTH + CLASS]
                )
                if window.seen.data[klass] >= 2 * events:  # a small class has none to spare
                    self.distances[self.rows[at]] = FAR

    def _find_nearest(self) -> Vectorised:
        """Find about NEAREST rows without sorting: deal them into groups, and rank the minima."""
        distances: Shorts = self.distances
        minima: Shorts = self.minima
        size: Index = self.window.size
        laps: Index = (size + GROUPS - 1) // GROUPS
        group: Index
        lap: Index
        for group in range(GROUPS):
            minima[group] = FAR
        for lap in range(size, laps * GROUPS):
            distances[lap] = FAR
        for lap in range(laps):
            for group in range(GROUPS):
                minima[group] = min(minima[group], distances[lap * GROUPS + group])
        closest: cython.short = FAR
        edge: cython.short = 0
        for group in range(GROUPS):
            closest = min(closest, minima[group])
            edge = max(edge, minima[group] if minima[group] < FAR else edge)
        if closest == FAR:
            return
        low: cython.short = closest
        while low < edge:
            middle: cython.short = (low + edge) >> 1
            within: cython.short = 0
            for group in range(GROUPS):
                within += minima[group] <= middle
            edge = middle if within >= NEAREST else edge
            low = low if within >= NEAREST else middle + 1
        self.closest, self.width = closest, max(edge - closest, 1)
        edge = closest + self.width
        found: Index = 0
        for group in range(GROUPS):
            if minima[group] < edge:
                for lap in range(laps):  # with no branch, which the processor could not predict
                    self.nearest[found] = lap * GROUPS + group
                    found += distances[lap * GROUPS + group] < edge
                found = min(found, MOST_FOUND)
        self.found = found

    def _find_slope(self, axis: Axes) -> float:
        slope: float = 0.0
        nth: Index
        for nth in range(self.found):
            gap: Index = _gap(axis.codes[self.nearest[nth]], axis.code)
            slope += self.pulls[nth] * ((gap > 0) * ONE if axis.is_level else gap)
        return slope


def _gap(first: cython.short, second: cython.short) -> cython.ushort:
    return max(first, second) - min(first, second)


def _along(axis: Axis, row: Index) -> cython.ushort:
    step: cython.short = axis.codes[row] - axis.code  # the codes of numbers lie within 16,000 of 0
    gap: cython.ushort = abs(cython.cast(cython.int, step))
    share: cython.ushort = axis.share
    return cython.cast(cython.uint, gap) * share >> 16


def _eighth_power(value: float) -> float:
    square: float = value * value
    return (square * square) * (square * square)
