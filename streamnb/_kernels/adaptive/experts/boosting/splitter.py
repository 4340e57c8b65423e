"""Chooses the splits of one boosted tree, from histograms of a sample of the history."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.arrays import Floats, Octets
    from streamnb._kernels.adaptive.experts.boosting.binning import BINS
    from streamnb._kernels.adaptive.experts.boosting.history import History
    from streamnb._kernels.adaptive.hashing import Random
    from streamnb._kernels.base.c import Index, Integers, Vectorised, memset
    from streamnb._kernels.base.grid import doubles

    DEPTH, LEAVES, MOST_TRIED, CERTAIN = 6, 64, 32, 1 << 20
    Split = Any
    Splits = Any
    Sums = Any
    Histogram = Any
    Row = Any
    Rows = Any
    Members = Any

# Of the history's events and of its columns, a tree sees about these shares, and a few more.
_SAMPLED_SHARE = cython.declare(cython.double, 0.5)
_TRIED_SHARE = cython.declare(cython.double, 0.4)
_MOST_SAMPLED = cython.declare(cython.int, 10_000)  # events
# A tree merges a number's bins until they hold so many events each, or are this few. Each tree
# merges them differently, which is quicker than using them all and gives smoother steps.
_EVENTS_A_BIN = cython.declare(cython.int, 64)
_FEWEST_BINS = cython.declare(cython.int, 64)
_RIDGE = cython.declare(cython.double, 0.3)  # small, so that a few events of a rare class can split
_LEAST_GAIN = cython.declare(cython.double, 3.0)  # times what a split that tells nothing gains


class Splitter:
    """An event starts in leaf 0. At each depth, the split `2**depth + leaf` adds `2**depth` to its
    leaf if its bin is one of `count` from `first` on. The bins wrap around, so that this one test
    serves a threshold, with the missing values on either side, and a level.
    """

    columns: Integers  # those tried for this tree come first
    starts: Integers  # of their bins in a histogram
    # There, a bin's number is `(bin + offset) >> shift`, or 0 for the missing values.
    shifts: Integers
    offsets: Integers
    count: Index  # of the events drawn

    def __init__(self) -> None:
        self.random = Random()

    def grow(self, history: History, slopes: Floats, curves: Floats, splits: Splits) -> cython.bint:
        """Write the splits, given the log likelihood's slope and curvature at each event."""
        self.history, self.splits = history, splits
        memset(splits, 0, LEAVES * cython.sizeof(Split))
        self._choose_columns()
        if not self.tried:
            return False
        rows: Index = min(history.size, _MOST_SAMPLED) + 2
        memory = [
            np.empty(rows * cython.sizeof(Row), dtype=np.uint8),
            np.empty(rows, dtype=np.int32),
            np.empty((DEPTH + 1) * self.width * cython.sizeof(Sums), dtype=np.uint8),
            np.empty(history.size, dtype=np.int32),
        ]
        self.rows: Rows = cython.cast(Rows, doubles(memory[0]))
        self.members: Members = cython.cast(Members, doubles(memory[1]))
        self.histograms: Histogram = cython.cast(Histogram, doubles(memory[2]))
        self._sample(slopes, curves, cython.cast(Members, doubles(memory[3])))
        self._gather()
        self._count(self.members, self.count, self.histograms)
        self._branch(0, 0, self.members, self.count, self.histograms)
        return True

    def _choose_columns(self) -> None:
        live: Index = 0
        at: Index
        for at in range(self.history.columns):
            self.columns[live] = at
            live += self.history.is_live(at) and self.history.edge_count(at) > 0
        wanted: Index = cython.cast(Index, _TRIED_SHARE * live) + 2
        self.tried, self.width = min(live, wanted, MOST_TRIED), 0
        most: Index = max(self.history.size // _EVENTS_A_BIN, _FEWEST_BINS)
        for at in range(self.tried):
            other: Index = at + self.random.below(live - at)
            self.columns[at], self.columns[other] = self.columns[other], self.columns[at]
            last: Index = self.history.edge_count(self.columns[at]) + 1
            shift: Index = 0
            while last >> shift > most and not self.history.are_levels[self.columns[at]]:
                shift += 1
            self.shifts[at], self.starts[at] = shift, self.width
            self.offsets[at] = (1 << shift) - 1 + self.random.below(1 << shift)
            self.width += ((last + self.offsets[at]) >> shift) + 1
        self.starts[self.tried] = self.width

    def _sample(self, slopes: Floats, curves: Floats, shares: Members) -> Vectorised:
        """Draw events in proportion to what they can teach, and weigh them to make up for that."""
        size: Index = self.history.size
        certain: cython.float = CERTAIN
        total: Index = 1
        row: Index
        for row in range(size):  # a weight is at most 1,002, so this fits 31 bits
            shares[row] = cython.cast(cython.int, (abs(slopes[row]) + curves[row]) * certain)
            total += shares[row]
        scale: cython.float = min(_MOST_SAMPLED, _SAMPLED_SHARE * size + 128) * certain / total
        for row in range(size):
            shares[row] = cython.cast(cython.int, min(shares[row] * scale, certain))
        members: Members = self.members
        due: cython.size_t = self.random.below(CERTAIN)
        for row in range(size):
            members[due // CERTAIN] = row
            due += shares[row]
        self.count = due // CERTAIN
        squares: float = 0.0
        curve: float = _RIDGE
        at: Index
        for at in range(self.count):
            row = members[at]
            weight: cython.float = certain / shares[row]
            self.rows[at].sums.slope = slopes[row] * weight
            self.rows[at].sums.curve = curves[row] * weight
            squares += self.rows[at].sums.slope * self.rows[at].sums.slope
            curve += self.rows[at].sums.curve
        self.noise = squares / curve + 1e-3  # the gain of a split that tells nothing, on average

    def _gather(self) -> None:
        """Copy the drawn events' bins into their rows, which then become the members."""
        rows: Rows = self.rows
        members: Members = self.members
        count: Index = self.count
        nth: Index
        at: Index
        for nth in range(self.tried):
            bins: Octets = self.history.bins + self.columns[nth] * self.history.stride
            last: Index = self.history.edge_count(self.columns[nth]) + 1
            offset: Index = self.offsets[nth]
            shift: Index = self.shifts[nth]
            for at in range(count):
                fine: Index = min(bins[members[at]], last)
                rows[at].bins[nth] = ((fine + offset) >> shift) * (fine > 0)
        for at in range(count):
            members[at] = at

    def _count(self, members: Members, count: Index, histogram: Histogram) -> None:
        memset(histogram, 0, self.width * cython.sizeof(Sums))
        at: Index
        nth: Index
        for at in range(count):
            row: Rows = self.rows + members[at]
            slope: cython.float = row.sums.slope
            curve: cython.float = row.sums.curve
            for nth in range(self.tried):
                sums: Histogram = histogram + self.starts[nth] + row.bins[nth]
                sums.slope += slope
                sums.curve += curve

    def _branch(
        self, depth: Index, leaf: Index, members: Members, count: Index, histogram: Histogram
    ) -> None:
        slope: float = 0.0
        curve: float = 0.0
        at: Index
        for at in range(self.starts[1]):
            slope += histogram[at].slope
            curve += histogram[at].curve
        split: Splits = self.splits + (1 << depth) + leaf
        self.gain = slope * slope / (curve + _RIDGE) + _LEAST_GAIN * self.noise
        best: Index = -1
        for at in range(self.tried):
            if self._try_column(at, histogram + self.starts[at], slope, curve, split):
                best = at
        if best < 0:
            return
        left: Index = 0
        for at in range(count if depth + 1 < DEPTH else 0):
            member: cython.int = members[at]
            members[at], members[left] = members[left], member
            left += 1 - goes_right(split, self.rows[member].bins[best])
        self._refine(best, split)
        if depth + 1 == DEPTH:
            return
        # Count the smaller side. The larger is what remains.
        smaller: Histogram = self.histograms + (depth + 1) * self.width
        is_left_smaller: cython.bint = 2 * left < count
        if is_left_smaller:
            self._count(members, left, smaller)
        else:
            self._count(members + left, count - left, smaller)
        for at in range(self.width):
            histogram[at].slope -= smaller[at].slope
            histogram[at].curve -= smaller[at].curve
        right: Index = leaf + (1 << depth)
        self._branch(depth + 1, leaf, members, left, smaller if is_left_smaller else histogram)
        self._branch(
            depth + 1,
            right,
            members + left,
            count - left,
            histogram if is_left_smaller else smaller,
        )

    def _try_column(
        self, nth: Index, histogram: Histogram, slope: float, curve: float, split: Splits
    ) -> cython.bint:
        """Take the column's best split, if it gains more than any so far."""
        is_level: cython.bint = self.history.are_levels[self.columns[nth]]
        has_missing: cython.bint = histogram[0].curve > 1e-4 * curve and not is_level
        gain: float = self.gain
        best: Index = 0
        missing_go_right: cython.bint = False
        with_missing: Index
        at: Index
        for with_missing in range(1 + has_missing):
            ours: float = with_missing * histogram[0].slope
            our_curve: float = with_missing * histogram[0].curve
            # After the last bin, only the missing values are left to go right.
            end: Index = self.starts[nth + 1] - self.starts[nth] - 1 + has_missing - with_missing
            for at in range(1, end):
                if is_level:
                    ours = our_curve = 0.0
                ours += histogram[at].slope
                our_curve += histogram[at].curve
                theirs: float = slope - ours
                first: float = our_curve + _RIDGE
                second: float = curve - our_curve + _RIDGE
                both: float = ours * ours * second + theirs * theirs * first
                if both > gain * first * second:
                    gain, best = both / (first * second), at
                    missing_go_right = not with_missing if has_missing else second > first
        if not best:
            return False
        self.gain, split.column = gain, self.columns[nth]
        split.first = best if is_level else best + 1
        split.count = 1 if is_level else BINS - 1 - best + missing_go_right
        return True

    def _refine(self, nth: Index, split: Splits) -> None:
        """Restate a split of merged bins in the history's bins."""
        if self.shifts[nth]:
            first: Index = (split.first << self.shifts[nth]) - self.offsets[nth]
            first = min(first, self.history.edge_count(split.column) + 2)
            split.count -= first - split.first
            split.first = first


def goes_right(split: Splits, bin: cython.uchar) -> Index:
    offset: cython.uchar = bin - split.first
    count: cython.uchar = split.count
    return offset < count
