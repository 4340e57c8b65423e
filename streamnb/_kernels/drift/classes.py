"""Hands scores and labels to the watches of their class."""

from typing import Any

import cython

from streamnb._kernels.drift.watch_classes import SMALLEST_SCORE_CHANGE
from streamnb._kernels.scoring.labels import caseless, label_of

if not cython.compiled:
    from streamnb._kernels.base.c import Index, sqrt
    from streamnb._kernels.drift.change_test import BLOCK
    from streamnb._kernels.drift.watch import Watch
    from streamnb._kernels.drift.watch_classes import ClassWatch, RankWatch, ScoreWatch
    from streamnb._kernels.drift.watch_levels import LONGEST_NAME

    CLASSES = SCORED = 0  # set in classes.pxd

# Smaller falls than these are no alert.
_RECALL_FALL = cython.declare(cython.double, 0.1)
_AUC_FALL = cython.declare(cython.double, 0.05)
# Above these shares of the labels, a class's recall is the accuracy, and its ranking the others'.
_NEARLY_ALL = cython.declare(cython.double, 0.9)
_MOST = cython.declare(cython.double, 0.6)
# Until a rare class has had this many labels, a model that learns moves its scores with each few.
# A move that ends within this factor of the class's share is taken for that.
_LEARNED = cython.declare(cython.int, 200)
_NEAR_SHARE = cython.declare(cython.double, 3.0)
# A model guesses until its recalls add up to more than 1 by so many standard errors. The likeliest
# class is then a near tie that swings as it learns, unless one has more than this share of labels.
_SKILL = cython.declare(cython.double, 3.0)
_LOPSIDED = cython.declare(cython.double, 0.8)
_GUESSING = cython.declare(cython.int, 1000)  # events after the last label, as it then stands still
_MOST_SPELLINGS = cython.declare(cython.int, 4096)  # remembered, to spare reading them again


def key_of(label: Any) -> Any:
    """What the spellings of one class share, such as 1, 1.0 and "1", or "Yes" and "yes"."""
    if type(label) is int or type(label) is bool:
        return label
    try:
        key = label_of(label)
    except (TypeError, ValueError):  # a class that no file could name, such as a tuple
        return str(label)
    return label if key is None else caseless(key) or key


class Classes:
    STATE = ("watches", "labels", "scored", "guesses_until")

    def __init__(self) -> None:
        self.watches: list[ClassWatch] = []
        self.labels = self.scored = 0  # how many have come, and how many classes have scores
        self.guesses_until = 0  # the event until which the model is taken to be guessing
        self.index: dict[Any, ClassWatch | None] = {}
        self.keys: dict[str, Any] = {}
        # The last two classes looked up, which on most streams are all there are.
        self.first: Any = None
        self.second: Any = None
        self.first_watch: ClassWatch | None = None
        self.second_watch: ClassWatch | None = None

    def is_sound(self) -> bool:
        return sum([watch.labels for watch in self.watches]) <= self.labels

    def key(self, label: Any) -> Any:
        """`key_of`, remembered."""
        if type(label) is not str:
            return key_of(label)
        if label not in self.keys:
            if len(self.keys) > _MOST_SPELLINGS:
                self.keys = {}
            self.keys[label] = key_of(label)
        return self.keys[label]

    def find(self, label: Any) -> ClassWatch | None:
        """The class's watches, which are new if the class is, or None if there is no room."""
        if label is self.first:
            return self.first_watch
        if label is self.second:
            return self.second_watch
        watch: ClassWatch | None = self.index.get(label)
        if watch is None and label not in self.index:
            watch = self._look_up(label)
        self.second, self.second_watch = self.first, self.first_watch
        self.first, self.first_watch = label, watch
        return watch

    def _look_up(self, label: Any) -> ClassWatch | None:
        if not self.index or len(self.index) > _MOST_SPELLINGS:
            self.index = {key_of(known.name): known for known in self.watches}
        name: str = str(label)[:LONGEST_NAME]
        key = key_of(name)  # and not of the label, since only the name is stored
        watch: ClassWatch | None = self.index.get(key)
        if watch is None and len(self.watches) < CLASSES:
            watch = self.index[key] = ClassWatch(name)
            self.watches.append(watch)
        self.index[label] = watch
        return watch

    def _find_scored(self, klass: Any) -> ClassWatch | None:
        watch: ClassWatch | None = self.find(klass)
        if watch is not None and watch.scores is None and self.scored < SCORED:
            self.restart_scores()  # the others' scores have made room for a new class
            watch.scores, watch.ranking = ScoreWatch(), RankWatch()
            self.scored += 1
        return watch

    def add_score(
        self,
        klass: Any,
        score: float,
        is_paired: cython.bint,
        predicted: Index,
        now: Index,
        rarity: float,
    ) -> dict[str, Any] | None:
        watch: ClassWatch | None = self._find_scored(klass)
        if watch is None or watch.scores is None or not watch.scores.add(score, now):
            return None
        if is_paired and watch.scores.test.mean(watch.scores.test.blocks, 0) > 0.5:
            return None  # the rarer class tells the same change
        finding = watch.scores.review(predicted, now, rarity)
        if finding is None or self._is_learning(watch, finding["before"], finding["after"]):
            return None
        return _named(finding, watch)

    def _is_learning(self, watch: ClassWatch, before: float, after: float) -> bool:
        """Whether the mean score only moved about the class's share, as the labels' luck does."""
        share: float = watch.labels / max(cython.cast(cython.double, self.labels), 1.0)
        if watch.labels < _LEARNED:
            return share / _NEAR_SHARE < after < share * _NEAR_SHARE
        least: float = SMALLEST_SCORE_CHANGE * share * (1 - share)
        return max(abs(before - share), abs(after - share)) < least

    def add_rank(
        self, klass: Any, score: float, is_its: cython.bint, now: Index, rarity: float
    ) -> dict[str, Any] | None:
        watch: ClassWatch | None = self._find_scored(klass)
        if watch is None or watch.ranking is None or not watch.ranking.add(score, is_its, now):
            return None
        share: float = (watch.labels + 1.0) / (self.labels + 1)
        if share > _MOST:
            return None
        return _named(watch.ranking.review("ranking", share, _AUC_FALL, now, rarity), watch)

    def add_outcome(
        self, label: Any, wrong: cython.bint, now: Index, rarity: float
    ) -> dict[str, Any] | None:
        watch: ClassWatch | None = self.find(label)
        self.labels += 1
        if watch is None:
            return None
        watch.labels += 1
        watch.hits += not wrong
        if self.labels % BLOCK == 0:
            self.guesses_until = now + _GUESSING if self._guesses() else 0
        if now < self.guesses_until or watch.labels > _NEARLY_ALL * self.labels:
            return None
        if not watch.recall.count(not wrong, now):
            return None
        share: float = watch.labels / cython.cast(cython.double, self.labels)
        return _named(watch.recall.review("recall", share, _RECALL_FALL, now, rarity), watch)

    def _guesses(self) -> bool:
        """However a model guesses, the recalls of all classes add up to 1."""
        recalls: float = 0.0
        variance: float = 0.0
        watch: ClassWatch
        for watch in self.watches:
            if watch.labels > _LOPSIDED * self.labels:
                return False
            if watch.labels:
                recall: float = watch.hits / cython.cast(cython.double, watch.labels)
                recalls += recall
                variance += recall * (1 - recall) / watch.labels
        return abs(recalls - 1) <= _SKILL * sqrt(variance)

    def restart_scores(self) -> None:
        watch: ClassWatch
        for watch in self.watches:
            if watch.scores is not None:
                watch.scores.restart()

    def restart_falls(self) -> None:
        watch: ClassWatch
        for watch in self.watches:
            watch.recall.restart()
            if watch.ranking is not None:
                watch.ranking.restart()

    def rewind(self, elapsed: Index) -> None:
        self.guesses_until = 0
        watch: ClassWatch
        part: Watch | None
        for watch in self.watches:
            for part in (watch.recall, watch.ranking, watch.scores):
                if part is not None:
                    part.rewind(elapsed)


@cython.cfunc
def _named(finding: dict[str, Any] | None, watch: ClassWatch) -> dict[str, Any] | None:
    if finding is not None:
        finding["level"] = watch.name
    return finding
