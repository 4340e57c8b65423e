"""What is watched of one class: its recall, how well its events are ranked, and its scores.

The error rate hardly moves when a rare class stops being caught, and the predicted class need not
move when the scores do.
"""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Index, log, sqrt
    from streamnb._kernels.drift.change_test import BLOCK, ChangeTest
    from streamnb._kernels.drift.watch import Watch

    FEW = LONGEST_FALL = RIVALS = 0  # set in watch_classes.pxd

# The errors' own test uses their budget nearly up, so each of these gets only a sliver of it.
_SLIVER = cython.declare(cython.double, 1.0 / 30)
# A fall in ROC AUC that is told however often it comes. Recall has none: it swings widely whenever
# a model follows the classes' shares.
_COLLAPSE = cython.declare(cython.double, 0.2)
# New rivals between two ranked events. Ranks among the same rivals would not be independent.
_FRESH_RIVALS = cython.declare(cython.int, 4)
SMALLEST_SCORE_CHANGE = 0.4  # as a share of the mean score
_SMALLEST_SCORE_CHANGE = cython.declare(cython.double, SMALLEST_SCORE_CHANGE)
# A model that learns knows a class's share only so well. This many standard errors are its own.
_LEARNING_ERRORS = cython.declare(cython.double, 5.0)


class MeanWatch(Watch):
    """The mean of a score between 0 and 1."""

    STATE = (*Watch.STATE, "test", "total", "squares")

    def __init__(self, test: ChangeTest) -> None:
        Watch.__init__(self)
        self.test = test
        self.total = self.squares = 0.0  # of the open block

    def is_sound(self) -> bool:
        return self.filled < self.test.block

    def count(self, score: float, now: Index) -> bool:
        """Take a score, and say whether it ended a block."""
        self.total += score
        self.squares += score * score
        self.filled += 1
        if self.filled < self.test.block:
            return False
        self.stamp(now)
        self.test.push(self.total, self.squares)
        self.total = self.squares = 0.0
        return True

    def restart(self) -> None:
        self.test.restart()
        self.total = self.squares = 0.0
        self.filled = 0

    def rewind(self, elapsed: Index) -> None:
        Watch.rewind(self, elapsed)
        self.total = self.squares = 0.0

    def conclude(self, change: str, window: Index, now: Index) -> dict[str, Any]:
        before, after = self.test.mean(self.test.blocks, window + 1), self.test.mean(window - 1, 0)
        self.restart()
        return self.finding(change, window, now, before, after)


class FallWatch(MeanWatch):
    """A measure taken on one class's labels. A rise moves the reference, and is not told."""

    def __init__(self) -> None:
        MeanWatch.__init__(self, ChangeTest(FEW, LONGEST_FALL))

    def review(
        self, change: str, share: float, least: float, now: Index, rarity: float
    ) -> dict[str, Any] | None:
        """Look for a fall by `least` or more. The class has this `share` of the labels."""
        if self.closed % (1 + cython.cast(Index, 32 * share)):  # a common class fills blocks fast
            return None
        window: Index = self.test.find_change(rarity + log(share / _SLIVER), 1 + share, 0.0, least)
        if not window:
            return self.alert_filter.release(now)
        finding = self.conclude(change, window, now)
        fall: float = finding["before"] - finding["after"]
        if fall <= 0:
            if self.alert_filter.is_muted():  # it is still swinging
                self.alert_filter.insist(finding)
            return None
        if change == "ranking" and fall >= _COLLAPSE:
            return self.alert_filter.insist(finding)
        return self.alert_filter.admit(finding)


class RankWatch(FallWatch):
    """Ranks each of a class's events among the latest of other classes. The mean is the ROC AUC."""

    STATE = (*MeanWatch.STATE, "rivals", "others", "ranked_at")

    if not cython.compiled:
        rivals: list[float]  # a ring

    def __init__(self) -> None:
        FallWatch.__init__(self)
        self.others = self.ranked_at = 0  # rivals so far, and when an event was last ranked

    def add(self, score: float, is_its: bool, now: Index) -> bool:
        """Take a labelled event's score, and say whether it ended a block."""
        if not is_its:
            self.rivals[self.others & (RIVALS - 1)] = score
            self.others += 1
            return False
        if self.others < max(RIVALS, self.ranked_at + _FRESH_RIVALS):
            return False
        self.ranked_at = self.others
        halves: Index = 0
        slot: Index
        for slot in range(RIVALS):
            halves += (score > self.rivals[slot]) + (score >= self.rivals[slot])
        return self.count(halves / (2.0 * RIVALS), now)


class ScoreWatch(MeanWatch):
    """The mean probability of a class, which stays put while a calibrated model gets sharper."""

    STATE = (*MeanWatch.STATE, "lowest", "highest")

    def __init__(self) -> None:
        MeanWatch.__init__(self, ChangeTest())
        self.lowest = self.highest = 0.0  # since the reference began

    def is_sound(self) -> bool:
        return self.filled < BLOCK and 0 <= self.lowest <= self.highest <= 1

    def add(self, score: float, now: Index) -> bool:
        if not self.filled and not self.test.blocks:
            self.lowest = self.highest = score
        self.lowest, self.highest = min(self.lowest, score), max(self.highest, score)
        return self.count(score, now)

    def review(self, predicted: Index, now: Index, rarity: float) -> dict[str, Any] | None:
        mean: float = self.test.mean(self.test.blocks, 0)
        scale: float = max(mean * (1 - mean), 0.0)
        least: float = max(
            _SMALLEST_SCORE_CHANGE * scale, _LEARNING_ERRORS * sqrt(scale / predicted)
        )
        # Bounds of 0 and 1 would hide any change in scores that are all tiny.
        self.test.floor, self.test.ceiling = self.lowest, self.highest
        window: Index = self.test.find_change(rarity, 1.0, 10.0 / predicted, least)
        if not window or abs(self.test.shift(window)) < least:
            return None
        return self.conclude("score", window, now)


class ClassWatch:
    """`ranking` and `scores` are made when the class is first given a probability."""

    STATE = ("name", "labels", "hits", "recall", "ranking", "scores")

    def __init__(self, name: str = "") -> None:
        self.name, self.labels, self.hits = name, 0, 0
        self.recall = FallWatch()
        self.ranking: RankWatch | None = None
        self.scores: ScoreWatch | None = None

    def is_sound(self) -> bool:
        return self.hits <= self.labels
