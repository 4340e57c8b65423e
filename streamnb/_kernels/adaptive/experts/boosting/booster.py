"""An expert with a long memory: boosted trees, each regrown in turn on what the others miss."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.arrays import Floats, Octets, checked_as
    from streamnb._kernels.adaptive.example import Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.experts.boosting.binning import BINS
    from streamnb._kernels.adaptive.experts.boosting.history import MOST_CLASSES, PAIRS, History
    from streamnb._kernels.adaptive.experts.boosting.splitter import DEPTH, LEAVES, Splits, Splitter
    from streamnb._kernels.adaptive.window import Window
    from streamnb._kernels.base.c import Doubles, Index, Vectorised, floor, memcmp, memcpy, memset
    from streamnb._kernels.base.grid import checked, doubles

    TREES, BLOCK, BANKS, ABREAST = 64, 2048, 4, 4
    Reached = Any
    ByBin = Any
    ByLeaf = Any

# Of a Newton step. It rises toward twice this as the history grows, and is halfway at that size.
_RATE = cython.declare(cython.double, 0.25)
_HALFWAY = cython.declare(cython.double, 20_000.0)
# With a lane for each class, one rises as its rival falls, which nearly doubles a step.
_RATE_AMONG_LANES = cython.declare(cython.double, 0.6)
_RIDGE = cython.declare(cython.double, 3.0)
# A tree takes time in proportion to the history, and so does the wait for the next: each event is
# then seen by so many trees while the history doubles, and the cost of an event stays the same.
_PASSES = cython.declare(cython.int, 96)
_SHORTEST_WAIT = cython.declare(cython.int, 16)  # events
# An event shortens the wait by its rarity, or by this, so that a new class is soon in many trees.
_LEAST_RARITY = cython.declare(cython.double, 0.5)
# Leaves are small multiples of this step, so that their sums are exact in any order. The history's
# scores then need not be stored.
_LEAF_STEP = cython.declare(cython.double, 2.0**-12)
_LARGEST_LEAF = cython.declare(cython.double, 4.0)
_PROBATION = cython.declare(cython.int, 3072)  # events after a change; the window holds them all
# A sweep recuts each column in turn. They come at 32, 128, 512 and 2,048 events, and then as the
# window turns over.
_FIRST_SWEEP = cython.declare(cython.int, 32)
_RAREST_SWEEP = cython.declare(cython.int, 4096)
_PAIRED_FROM = cython.declare(cython.int, 512)  # events, enough to measure a ratio of spreads

_SPLIT = np.dtype([("column", np.uint16), ("first", np.uint8), ("count", np.uint8)])


class Booster(Expert):
    """A leaf has a score for each class, in that class's lane. Two classes need only one lane.

    The work is spread out: an event regrows at most one tree, and recuts at most one column.
    """

    splits: Splits
    leaves: Floats
    bins: Octets
    judged_bins: Octets
    sums: Floats
    lanes: Index
    events: Index  # since it last started afresh
    wait: float  # events until the next tree
    sweep: Index  # columns still to recut
    probation: Index  # events until it must show that a change has left it of use

    def __init__(self, window: Window, most_rows: Index) -> None:
        self.window, self.most_rows, self.splitter = window, most_rows, Splitter()
        self._clear()

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        if not (self.grown and example.present_count):
            return False
        self._add_up(example)
        klass: Index
        for klass in range(self.window.classes):
            scores[klass] += self.sums[_lane(klass)] if _lane(klass) < self.lanes else 0.0
        return True

    def learn(self, example: Example) -> None:
        if self.window.classes > MOST_CLASSES or not self.window.columns.rows:
            if self.history.size:
                self._clear()
            return
        self.probation = max(self.probation - 1, -1)
        if not self.history.size or (self.probation == 0 and self.is_idle):
            self._restart()
            return
        self._widen()
        self.history.make_room(self.lanes)
        self._add_up(example)
        self.history.add(example, self.bins, self.sums)
        self.events += 1
        if self.events in (32, 128, 512, 2048) or not self.events % _RAREST_SWEEP:
            self._begin_sweep()
        while self.sweep:
            self.sweep -= 1
            if self.history.is_live(self.sweep):
                self._recut(self.sweep)
                break
        self.wait = max(self.wait - max(example.rarity, _LEAST_RARITY), 0.0)
        if self.wait <= 0 and self.window.classes > 1:
            self._regrow()
            self.wait = max(self.history.size // _PASSES, _SHORTEST_WAIT) * (1 + self.is_idle)

    def refit(self) -> None:
        """Many changes pass. The history is dropped only if the trees stay idle after one."""
        if not self.history.size:
            self._restart()
            return
        self.history.places.array()[:] = -1  # the window's rows have moved
        if self.probation <= 0:
            self.probation = _PROBATION

    def forget(self) -> None:
        self._clear()

    def _restart(self) -> None:
        self._clear()
        if self.window.classes <= MOST_CLASSES and self.window.columns.rows:
            self._widen()
            self.history.take_window(self.lanes)
            self.events = self.history.size
            if self.events >= _FIRST_SWEEP:
                self._begin_sweep()

    def _begin_sweep(self) -> None:
        self.sweep = self.sweep or self.history.columns
        if _PAIRED_FROM <= self.events <= 2 * _RAREST_SWEEP and not self.history.pairs.rows:
            self.history.find_pairs()

    def dump(self) -> dict[str, Any]:
        if not self.history.size:
            return {}
        splits = self.split_array[: self.grown]
        return {
            "history": self.history.dump(),
            "splits": {name: splits[name] for name in _SPLIT.names or ()},
            "leaves": (self.leaf_array[: self.grown] / _LEAF_STEP).astype(np.int16),
            "turns": np.array(
                [self.turn, self.wait, self.sweep, self.events, self.probation], dtype=np.float64
            ),
        }

    def restore(self, state: dict[str, Any]) -> None:
        if not state:
            return
        if self.window.classes > MOST_CLASSES:
            raise ValueError("the boosted trees have too many classes")
        if len(state["history"]["places"]) > self.window.size:  # the half-life has been shortened
            self._restart()
            return
        self._widen()
        self.history.restore(state["history"], self.lanes)
        turns = checked(state["turns"], (5,), -(2.0**40), 2.0**40)
        self.turn, _, self.sweep, self.events, self.probation = map(int, turns)
        self.wait = turns[1]
        self.grown = len(state["leaves"])
        is_in_turn = self.turn == self.grown < TREES or 0 <= self.turn < self.grown == TREES
        if not (is_in_turn and 0 <= self.sweep <= self.history.columns and self.history.size):
            raise ValueError("the boosted trees are out of turn")
        for name, most in ("column", self.history.columns - 1), ("first", 255), ("count", 255):
            stored = checked_as(state["splits"][name], _SPLIT[name], (self.grown, LEAVES), 0, most)
            self.split_array[name][: self.grown] = stored
        shape = self.grown, self.lanes, LEAVES
        leaves = checked_as(state["leaves"], np.int16, shape, -32768, 32767)
        self.leaf_array[: self.grown] = leaves * _LEAF_STEP
        found_array = np.empty(self.history.size, dtype=np.uint8)
        found: Octets = cython.cast(Octets, doubles(found_array))
        tree: Index
        for tree in range(self.grown):
            self._find_leaves(tree, found)
            self._apply(tree, found, 1)

    def _clear(self) -> None:
        self.history = History(self.window, self.most_rows)
        self.split_array: Any = np.zeros((TREES, LEAVES), dtype=_SPLIT)
        self.splits = cython.cast(Splits, doubles(self.split_array))
        self.leaf_array: Any = np.zeros((TREES, 0, LEAVES), dtype=np.float32)
        self.lanes = self.grown = self.turn = self.sweep = self.events = self.probation = 0
        self.wait, self.is_judged = _SHORTEST_WAIT, False
        memset(self.bins, 0, PAIRS)

    def _widen(self) -> None:
        lanes: Index = self.window.classes if self.window.classes > 2 else 1
        if lanes > self.lanes:
            self.leaf_array = np.pad(self.leaf_array, [(0, 0), (0, lanes - self.lanes), (0, 0)])
            self.leaves = cython.cast(Floats, doubles(self.leaf_array))
            self.lanes, self.is_judged = lanes, False

    def _add_up(self, example: Example) -> None:
        """Find the example's `bins` and `sums`. The trees go in step, so their waits overlap."""
        columns: Index = self.history.columns
        bins: Octets = self.bins
        self.history.bin_example(example, bins)
        if self.is_judged and memcmp(bins, self.judged_bins, columns) == 0:
            return
        memcpy(self.judged_bins, bins, columns)
        self.is_judged = True
        lanes: Index = self.lanes
        reached = cython.declare(Reached)
        sums: Floats = self.sums
        memset(sums, 0, lanes * cython.sizeof(cython.float))
        group: Index
        depth: Index
        nth: Index
        lane: Index
        for group in range((self.grown + ABREAST - 1) // ABREAST):  # an ungrown tree adds 0
            first: Index = group * ABREAST
            splits: Splits = self.splits + first * LEAVES
            for nth in range(ABREAST):
                reached[nth] = 0
            for depth in range(DEPTH):
                for nth in range(ABREAST):
                    split: Splits = splits + nth * LEAVES + (1 << depth) + reached[nth]
                    offset: cython.uchar = bins[split.column] - split.first
                    reached[nth] += -cython.cast(Index, offset < split.count) & 1 << depth
            leaves: Floats = self.leaves + first * lanes * LEAVES
            for lane in range(lanes):
                total: cython.float = 0
                for nth in range(ABREAST):
                    total += leaves[(nth * lanes + lane) * LEAVES + reached[nth]]
                sums[lane] += total

    def _recut(self, column: Index) -> None:
        """Recut the column, and renumber the splits on it. They test just what they did."""
        wanted = self.history.wanted(column)
        if not len(wanted):
            return
        is_level: cython.bint = self.history.are_levels[column]
        is_pinned = np.zeros(BINS, dtype=bool)  # by edge
        pins: Octets = cython.cast(Octets, doubles(is_pinned))
        split: Splits
        at: Index
        for at in range(self.grown * LEAVES):
            split = self.splits + at
            if split.column == column and split.count:
                pins[(split.first + BINS - 2 + is_level) % BINS] = True
        table = cython.declare(ByBin)
        self.history.recut(column, wanted, is_pinned, table)
        for at in range(self.grown * LEAVES):
            split = self.splits + at
            if split.column == column and split.count:
                split.count -= 0 if is_level else table[split.first] - split.first
                split.first = table[split.first]
        self.is_judged = False

    def _regrow(self) -> None:
        size: Index = self.history.size
        found_array = np.empty(size, dtype=np.uint8)  # by event, its leaf
        work = np.empty((self.lanes + 2, size), dtype=np.float32)
        found: Octets = cython.cast(Octets, doubles(found_array))
        slopes: Floats = cython.cast(Floats, doubles(work))
        curves: Floats = slopes + size
        chances: Floats = curves + size
        self.is_judged = False
        if self.turn < self.grown:
            self._find_leaves(self.turn, found)
            self._apply(self.turn, found, -1)
        self.splitter.random.state = self.window.clock << 20
        self._find_chances(chances, slopes)
        # The splits are chosen to tell a random set of the classes from the rest.
        chosen: Index = 1 + self.splitter.random.below(max((1 << self.lanes) - 2, 1))
        self._find_slopes(chances, chosen, slopes, curves)
        lane: Index
        splits: Splits = self.splits + self.turn * LEAVES
        if self.splitter.grow(self.history, slopes, curves, splits) or self.grown:
            self._find_leaves(self.turn, found)
            for lane in range(self.lanes):
                if self.lanes > 1:
                    self._find_slopes(chances, 1 << lane, slopes, curves)
                self._fit_leaves(lane, slopes, curves, found)
            self._apply(self.turn, found, 1)
            self.grown = max(self.grown, self.turn + 1)
            self.turn = (self.turn + 1) % TREES

    def _find_leaves(self, tree: Index, found: Octets) -> Vectorised:
        """Take all events through one split after another, many in each instruction."""
        history: History = self.history
        memset(found, 0, history.size)
        block: Index
        depth: Index
        at: Index
        row: Index
        for block in range(history.size // BLOCK + 1):
            leaves: Octets = found + block * BLOCK
            rows: Index = min(history.size - block * BLOCK, BLOCK)
            for depth in range(DEPTH):
                for at in range(1 << depth):
                    split: Splits = self.splits + tree * LEAVES + (1 << depth) + at
                    bins: Octets = history.bins + split.column * history.stride + block * BLOCK
                    leaf: cython.uchar = at
                    right: cython.uchar = at + (1 << depth)
                    first: cython.uchar = split.first
                    count: cython.uchar = split.count
                    for row in range(rows if count else 0):
                        offset: cython.uchar = bins[row] - first
                        was: cython.uchar = leaves[row]
                        leaves[row] = right if (was == leaf) & (offset < count) else was

    def _apply(self, tree: Index, found: Octets, sign: cython.float) -> Vectorised:
        """Add the tree's scores to the history's, or take them off."""
        size: Index = self.history.size
        lane: Index
        row: Index
        for lane in range(self.lanes):
            leaves: Floats = self.leaves + (tree * self.lanes + lane) * LEAVES
            scores: Floats = self.history.scores + lane * self.history.stride
            for row in range(size):
                scores[row] += sign * leaves[found[row]]

    def _find_chances(self, chances: Floats, totals: Floats) -> Vectorised:
        """By lane and event, the probability that the trees give, on top of the class's share."""
        history: History = self.history
        size: Index = history.size
        lane: Index
        row: Index
        start: cython.float = history.totals[0] + 1 if self.lanes == 1 else 0
        for row in range(size):
            totals[row] = start
        line: Floats
        for lane in range(self.lanes):
            line = chances + lane * size
            scores: Floats = history.scores + lane * history.stride
            count: cython.float = history.totals[_lane(lane)] + 1
            for row in range(size):
                line[row] = count * _exp(scores[row])
                totals[row] += line[row]
        for lane in range(self.lanes):
            line = chances + lane * size
            for row in range(size):
                line[row] /= totals[row]

    def _find_slopes(
        self, chances: Floats, chosen: Index, slopes: Floats, curves: Floats
    ) -> Vectorised:
        """By event, the log likelihood's slope and curvature along the lanes that have a bit."""
        size: Index = self.history.size
        classes: Octets = self.history.classes
        weights: Floats = self.history.weights
        memset(slopes, 0, 2 * size * cython.sizeof(cython.float))
        one: cython.float = 1
        lane: Index
        row: Index
        for lane in range(self.lanes):
            line: Floats = chances + lane * size
            klass: cython.uchar = _lane(lane)
            for row in range(size if chosen >> lane & 1 else 0):
                curves[row] += line[row]
                slopes[row] += classes[row] == klass
        for row in range(size):
            chance: cython.float = min(curves[row], one)
            slopes[row] = (slopes[row] - chance) * weights[row]
            curves[row] = chance * (one - chance) * weights[row]

    def _fit_leaves(self, lane: Index, slopes: Floats, curves: Floats, found: Octets) -> None:
        """A short Newton step, from all of the history."""
        sums = cython.declare(ByLeaf)  # in BANKS, so that an addition need not wait for the last
        memset(sums, 0, cython.sizeof(ByLeaf))
        at: Index
        bank: Index
        for at in range(self.history.size):
            bank = found[at] * BANKS + (at & BANKS - 1)
            slope: cython.float = sums[bank].slope + slopes[at]
            curve: cython.float = sums[bank].curve + curves[at]
            sums[bank].slope, sums[bank].curve = slope, curve
        rate: float = _RATE * (1 + self.history.size / (self.history.size + _HALFWAY))
        rate *= _RATE_AMONG_LANES if self.lanes > 1 else 1.0
        for at in range(LEAVES):
            slope, curve = 0, _RIDGE
            for bank in range(at * BANKS, (at + 1) * BANKS):
                slope += sums[bank].slope
                curve += sums[bank].curve
            step: float = max(min(rate * slope / curve, _LARGEST_LEAF), -_LARGEST_LEAF)
            step = floor(step / _LEAF_STEP + 0.5) * _LEAF_STEP
            self.leaves[(self.turn * self.lanes + lane) * LEAVES + at] = step


def _lane(klass: Index) -> Index:
    """The second class comes first. This also gives a lane's class."""
    return klass ^ (klass < 2)


def _exp(power: cython.float) -> cython.float:
    """Within a few percent where it matters, by sums and products that compilers vectorise."""
    one: cython.float = 1
    most: cython.float = 40
    small: cython.float = max(min(power, most), -most) / cython.cast(cython.float, 64)
    result: cython.float = one + small * (one + small / cython.cast(cython.float, 2))
    for _ in range(6):
        result *= result
    return result
