"""Watches a numeric feature's location and spread, through the ranks of its values."""

from typing import Any

import cython

from streamnb._kernels.drift.bins import ROUNDING, edges_for, moved_range, name_bins
from streamnb._kernels.drift.steps import SMOOTH

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Lanes, Vectorised, sqrt
    from streamnb._kernels.drift.change_test import BLOCK, RING, ChangeTest
    from streamnb._kernels.drift.extremes import Envelope, Peak, Streak
    from streamnb._kernels.drift.steps import StepFinder
    from streamnb._kernels.drift.watch import Watch

    EDGES = 0  # set in watch_numbers.pxd

_TWO_TESTS = cython.declare(cython.double, 0.7)  # log 2: location and spread share the false alarms
# How many times its highest so far a deviation must be, to be an extreme. A clock's values spread
# out whenever the traffic thins.
_WIDENING = cython.declare(cython.double, 3.0)
_CLOCK_WIDENING = cython.declare(cython.double, 300.0)
# Too small to matter: this share of the standard deviation, or of all values.
_SMALL_MOVE = cython.declare(cython.double, 0.1)
_SMOOTH = cython.declare(cython.double, SMOOTH)
_FEWEST_OUTSIDE = cython.declare(cython.int, 6)  # 6 of 8 values are so once in a million streams


class NumberWatch(Watch):
    """The first block of a reference fixes bins, and each value scores by its bin's rank."""

    STATE = (
        *Watch.STATE,
        *("values", "edges", "ranks", "means", "deviations", "counts"),
        *("edge_count", "rises", "falls", "location", "spread", "envelope", "widest", "stillness"),
        *("steps", "first_mean", "first_deviation", "has_first"),
        *("edge_values", "usual_low", "usual_high", "has_usual"),
    )

    if not cython.compiled:
        values: list[float]  # the open block
        edges: list[float]
        edge_values: list[float]
        ranks: list[float]  # by bin, from 0 to 1
        means: list[float]  # this ring and the next two describe past blocks, for alerts
        deviations: list[float]
        counts: list[int]

    def __init__(self) -> None:
        Watch.__init__(self)
        self.location = ChangeTest()
        self.spread = ChangeTest()
        self.envelope, self.widest, self.stillness = Envelope(), Peak(), Streak()
        self.edge_count = self.rises = self.falls = 0
        self.steps = StepFinder()
        self.first_mean = self.first_deviation = 0.0  # of a reference that has outgrown the ring
        self.usual_low = self.usual_high = 0.0  # of the stream before this one
        self.has_first = self.has_usual = False

    def is_sound(self) -> bool:
        return (
            self.filled < BLOCK
            and self.edge_count <= EDGES
            and (self.edge_count > 0 or self.location.blocks == 0)
            and self.location.blocks == self.spread.blocks
            and self.envelope.outside < 2
            # An alert describes the blocks before a record, so there must be some.
            and max(self.widest.age, self.stillness.age) <= self.closed
        )

    def add(self, value: float, now: Index, rarity: float) -> dict[str, Any] | None:
        self.values[self.filled] = value
        self.filled += 1
        return self.review(now, rarity) if self.filled == BLOCK else None

    def restart(self) -> None:
        self.location.restart()
        self.spread.restart()
        self.filled = 0
        self.has_first = False

    def start_over(self) -> None:
        """Go on after an alert. A feature that keeps changing keeps the range it has covered."""
        self.restart()
        self.widest.relearn()
        self.stillness.pass_over()
        if self.alert_filter.is_muted():
            self.envelope.cover(self.means[self.closed & (RING - 1)])
        else:
            self.envelope.restart()

    def keep_only_range(self) -> None:
        """Keep the range of the latest values for `first_look`, and none of the values."""
        slot: Index
        if self.steps.blocks:
            usual = [self.steps.value(slot) for slot in range(BLOCK)]
            usual += [
                self.means[(self.closed - slot) & (RING - 1)]
                for slot in range(min(self.closed, RING))
            ]
            low, high = min(usual), max(usual)
            # A few values in a row say little of a signal that moves slowly.
            margin = (
                2 * max(self.correlation, 0.0) * (high - low) if high > low else ROUNDING * abs(low)
            )
            self.usual_low, self.usual_high = low - margin, high + margin
            self.has_usual = not self.is_clock()
        self.steps.clear()
        for slot in range(BLOCK):
            self.values[slot] = 0.0

    def first_look(self, now: Index) -> dict[str, Any] | None:
        """Whether most of a new stream's first few values lie to one side of the reference's."""
        if not self.has_usual or not self.closed:
            return None
        values = list(self.values)[: self.filled]
        low = [value for value in values if value < self.usual_low]
        high = [value for value in values if value > self.usual_high]
        if max(len(low), len(high)) < max(len(values) // 2 + 2, _FEWEST_OUTSIDE):
            return None
        before, after = self.moments(min(self.closed, RING), 0)[0], sum(values) / len(values)
        if (after > before) != (len(high) > len(low)):
            return None
        self.has_usual = False
        self.alert_filter.clear()
        return {"change": "location", "at": now, "since": 0, "before": before, "after": after}

    def is_clock(self) -> bool:
        """Whether it is a counter or a timestamp, for which moving on is no change."""
        moves: Index = self.rises + self.falls
        return moves >= 6 and 10 * min(self.rises, self.falls) <= moves

    def fit_edges(self) -> None:
        ordered = sorted(self.values)
        edges = edges_for(ordered)
        self.edge_count = len(edges)
        below: Index = 0
        for index, (edge, value) in enumerate(edges):
            first: Index = below
            while below < BLOCK and ordered[below] <= edge:
                below += 1
            self.edges[index], self.edge_values[index] = edge, value
            self.ranks[index] = (first + below) / (2.0 * BLOCK)
        self.ranks[self.edge_count] = 1.0

    def summarise_block(self) -> float:
        """Record the block's mean and deviation, and return its lag-1 correlation."""
        origin: float = self.values[0]  # keeps the sums exact enough for timestamps
        total: float = 0.0
        squares: float = 0.0
        steps: float = 0.0
        index: Index
        for index in range(1, BLOCK):
            step: float = self.values[index] - self.values[index - 1]
            steps += step * step
            offset: float = self.values[index] - origin
            total += offset
            squares += offset * offset
        total /= BLOCK
        mean: float = origin + total
        if self.closed > 1:
            self.rises += mean > self.means[(self.closed - 1) & (RING - 1)]
            self.falls += mean < self.means[(self.closed - 1) & (RING - 1)]
        self.means[self.closed & (RING - 1)] = mean
        variance: float = max(squares / BLOCK - total * total, 0.0)
        self.deviations[self.closed & (RING - 1)] = sqrt(variance)
        return 1 - steps / (2 * BLOCK * variance) if variance > 0 else 0.0

    def count_bins(self, row: Index) -> Vectorised:
        remaining: Index = BLOCK
        cell: Index
        index: Index
        lane: Index
        lanes = cython.declare(Lanes)
        for cell in range(self.edge_count):
            edge: float = self.edges[cell]
            # Separate sums of doubles are what a compiler will turn into vector code.
            for lane in range(4):
                lanes[lane] = 0.0
            for index in range(BLOCK // 4):
                for lane in range(4):
                    lanes[lane] += 1.0 if self.values[4 * index + lane] > edge else 0.0
            above: Index = cython.cast(Index, lanes[0] + lanes[1] + lanes[2] + lanes[3])
            self.counts[row + cell], remaining = remaining - above, above
        self.counts[row + self.edge_count] = remaining

    def score_block(self) -> None:
        row: Index = (self.closed & (RING - 1)) * (EDGES + 1)
        location: float = 0.0
        location_squares: float = 0.0
        spread: float = 0.0
        spread_squares: float = 0.0
        self.count_bins(row)
        cell: Index
        for cell in range(self.edge_count + 1):
            count: Index = self.counts[row + cell]
            rank: float = self.ranks[cell]
            distance: float = (2 * rank - 1) * (2 * rank - 1)
            location += count * rank
            location_squares += count * rank * rank
            spread += count * distance
            spread_squares += count * distance * distance
        self.location.push(location, location_squares)
        self.spread.push(spread, spread_squares)

    def review(self, now: Index, rarity: float) -> dict[str, Any] | None:
        self.stamp(now)
        least: float = self.note_correlation(self.summarise_block(), self.location.blocks)
        self.steps.push(cython.cast(Doubles, self.values))
        if self.is_clock():
            self.restart()
            self.envelope.restart()
            return self.find_extreme(True, now)
        if self.location.blocks == 0:
            self.fit_edges()
        self.score_block()
        if self.location.blocks >= RING and not self.has_first:
            self.first_mean, self.first_deviation = self.moments(RING, RING // 2)
            self.has_first = True
        finding = self.find_step(now)
        if finding is not None:
            return finding

        slot: Index = self.closed & (RING - 1)
        before: float = self.deviations[(slot - 1 - self.envelope.outside) & (RING - 1)]
        outside: Index = self.envelope.add(self.means[slot], self.deviations[slot], before)
        if outside > 1:
            history = self.location.blocks if self.location.blocks > 4 else self.envelope.age
            finding = self.describe("location", outside, history, now)
            return None if finding is None else self.alert_filter.insist(finding)
        finding = self.find_extreme(False, now)
        if finding is not None or outside or not self.location.blocks:
            return finding
        return self.find_shift(least, now, rarity + _TWO_TESTS)

    def find_step(self, now: Index) -> dict[str, Any] | None:
        """A large, clean step, which is told however many came before it."""
        earlier: Index = (self.closed - 2) & (RING - 1)
        move: float = abs(self.means[self.closed & (RING - 1)] - self.means[earlier])
        if not 0 < self.deviations[earlier] < move or self.correlation > _SMOOTH:
            return None  # spares nearly every block the search
        ago: Index = self.steps.find()
        if not ago:
            return None
        before, after = self.steps.before, self.steps.after
        if self.location.blocks > 4:  # a better figure, if the level has held all along
            held = self.moments(min(self.location.blocks, RING), 2)[0]
            before = held if 6 * abs(held - before) < abs(after - before) else before
        finding = self.finding("location", 2, now, before, after)
        finding["since"] += (now - finding["since"]) * (2 * BLOCK - ago) // (2 * BLOCK - 1)
        finding["bins"] = self.bins(2)
        self.envelope.cover(after)
        self.alert_filter.held = {}
        return finding

    def find_shift(self, least: float, now: Index, rarity: float) -> dict[str, Any] | None:
        window: Index = self.location.find_change(rarity, least, 0.0, 0.0)
        if not window:
            window = self.spread.find_change(rarity, least, 0.0, 0.0)
        if not window:
            return self.alert_filter.release(now)
        finding = self.describe_shift(window, now)
        return None if finding is None else self.alert_filter.admit(finding)

    def find_extreme(self, is_clock: bool, now: Index) -> dict[str, Any] | None:
        """Values far wider apart than ever, as when a few are huge, or the same for far longer."""
        slot: Index = self.closed & (RING - 1)
        deviation: float = self.deviations[slot]
        is_still: bool = deviation == 0 and self.means[slot] == self.means[(slot - 1) & (RING - 1)]
        still: Index = self.stillness.add(is_still)
        wide: Index = self.widest.add(deviation, _CLOCK_WIDENING if is_clock else _WIDENING, 0)
        if wide:
            change = "location" if is_clock else "spread"
            finding = self.describe(change, wide, min(self.widest.age, self.closed), now)
        elif still and (is_clock or self.alert_filter.unrest or self.correlation > 0.5):
            finding = self.describe("stuck", still + 1, self.closed, now)
        else:
            return None
        return None if finding is None else self.alert_filter.admit(finding, True)

    def moments(self, first_ago: Index, last_ago: Index) -> tuple[float, float]:
        slots = [(self.closed - ago) & (RING - 1) for ago in range(last_ago, first_ago)]
        origin = self.means[slots[0]]  # so that a constant has exactly no spread
        mean = origin + sum([self.means[slot] - origin for slot in slots]) / len(slots)
        squares = [self.deviations[slot] ** 2 + (self.means[slot] - mean) ** 2 for slot in slots]
        return mean, sqrt(sum(squares) / len(slots))

    def shares(self, first_ago: Index, last_ago: Index) -> list[float]:
        slots = [(self.closed - ago) & (RING - 1) for ago in range(last_ago, first_ago)]
        return [
            sum([self.counts[slot * (EDGES + 1) + cell] for slot in slots]) / (BLOCK * len(slots))
            for cell in range(self.edge_count + 1)
        ]

    def bins(self, window: Index) -> list[list[Any]]:
        """Each range's share before and after a change, without the two blocks it may lie in."""
        if self.location.blocks <= window + 1:
            return []
        before = self.shares(min(self.location.blocks, RING), window + 1)
        values = list(self.edge_values)[: self.edge_count]
        return name_bins(values, before, self.shares(window - 1, 0))

    def describe(
        self, change: str, window: Index, history: Index, now: Index
    ) -> dict[str, Any] | None:
        """Describe an extreme, unless it is mere rounding, and start a new reference."""
        before, after = self.moments(min(history, RING), window + 1), self.moments(window - 1, 0)
        which = 1 if change == "spread" else 0
        finding = self.finding(change, window, now, before[which], after[which])
        finding["bins"] = self.bins(window)
        self.restart()
        move = max(abs(after[0] - before[0]), after[1])
        if change != "stuck" and not before[1] and move <= ROUNDING * abs(before[0]):
            self.envelope.restart()
            return None
        return finding

    def describe_shift(self, window: Index, now: Index) -> dict[str, Any] | None:
        """Describe a change in the ranks by a measure that bears it out, if one does.

        Under heavy tails, or with a change of shape, the mean may stand still or go the other way.
        """
        mean, deviation = self.moments(min(self.location.blocks, RING), window + 1)
        if self.has_first:  # a slow trend has moved little within the ring
            mean, deviation = self.first_mean, self.first_deviation
        new_mean, new_deviation = self.moments(window - 1, 0)
        moved = (new_mean - mean) * (1 if self.location.shift(window) > 0 else -1)
        spread = (new_deviation - deviation) * (1 if self.spread.shift(window) > 0 else -1)
        # A move of either kind disturbs the other test too.
        is_spread = self.spread.evidence(window) > 1.5 * self.location.evidence(window)
        finding: dict[str, Any] | None
        if (spread if is_spread else moved) > _SMALL_MOVE * deviation:
            if is_spread:
                finding = self.finding("spread", window, now, deviation, new_deviation)
            else:
                finding = self.finding("location", window, now, mean, new_mean)
            finding["bins"] = self.bins(window)
        else:
            finding = self.finding("range", window, now, 0.0, 0.0)
            before = self.shares(min(self.location.blocks, RING), window + 1)
            values = list(self.edge_values)[: self.edge_count]
            finding |= moved_range(values, before, self.shares(window - 1, 0))
            if abs(finding["after"] - finding["before"]) < _SMALL_MOVE:
                finding = None
        self.restart()
        return finding
