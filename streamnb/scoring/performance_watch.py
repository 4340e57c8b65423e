"""Notices when the estimate falls, and when the labels part from it."""

import math
from collections.abc import Callable
from typing import Any

import msgspec

from streamnb._kernels.scoring.score_counts import ScoreCounts
from streamnb.scoring.figures import NAMES, WATCHED, Figure, figure_of

# A window is judged once it has this many events, and its variances are near enough normal.
LEAST_EVENTS, LEAST_POSITIVES, MOST_EVENTS = 500, 25, 50_000
FLOOR = 0.005  # under every standard error, so that a difference too small to matter never adds up
# The scores of a model that learns wander as it does, and its first are like none that follow.
LEARNER_FLOOR, WARM_UP = 0.01, 2000
ALLOWANCE = 1.0  # the standard errors of each window that a CUSUM lets pass
# The labels over which calibration fades. A model that learns outgrows its early scores sooner.
MEMORY, LEAST_MEMORY, LEARNER_MEMORY = 20_000, 1000, 0.25
KEPT_AT_A_GAP = 50  # labels

Finding = dict[str, Any]  # the fields of an alert
Assess = Callable[[ScoreCounts, ScoreCounts | None], Any]


class Cusum(msgspec.Struct):
    total: float = 0.0
    since: int = 0

    def add(self, score: float, start: int) -> float:
        self.since = self.since if self.total else start
        self.total = max(self.total + score - ALLOWANCE, 0.0)
        return self.total


class Fall(msgspec.Struct):
    metric: str
    since: int
    before: float


class Marks(msgspec.Struct):
    """What the watch keeps besides its histograms."""

    events_from: int = 0
    labels_from: int = 0
    labels: float = 0.0
    is_parted: bool = False
    fall: Fall | None = None
    sums: dict[str, Cusum] = {}


class PerformanceWatch:
    """Holds the calibration's labels, as it must judge each before they join the rest."""

    TABLES = "known", "fresh", "recent", "usual", "good"

    def __init__(self, assess: Assess, learns: bool, false_alarms: float) -> None:
        self._assess, self.learns = assess, learns
        self._floor = LEARNER_FLOOR if learns else FLOOR
        # A CUSUM of normal scores passes h once in exp(2 * ALLOWANCE * h) windows or more.
        windows = max(1e6 / false_alarms / LEAST_EVENTS, 1.0)
        self._limit = math.log(20 * windows) / (2 * ALLOWANCE)
        self.known, self.fresh = ScoreCounts(), ScoreCounts()  # labels, judged and not yet
        # Events: not yet judged, those since the last fall, and those before the first.
        self.recent, self.usual, self.good = ScoreCounts(), ScoreCounts(), ScoreCounts()
        self.marks = Marks()

    def calibration(self) -> ScoreCounts:
        if not self.fresh.total:
            return self.known
        both = ScoreCounts()
        both.absorb(self.known)
        both.absorb(self.fresh)
        return both

    def begin(self) -> None:
        """Take what is not yet judged as the reference, all of which counts the same."""
        self.usual, self.known = self.recent, self.fresh
        self.recent, self.fresh = ScoreCounts(), ScoreCounts()
        self.marks.labels = self.known.total

    def judge_events(self, known: ScoreCounts, view: int, end: int, is_last: bool) -> list[Finding]:
        """Both sides get one calibration, so that only a change in the scores can show."""
        marks, recent = self.marks, self.recent
        if recent.total < LEAST_EVENTS:
            return []
        now = self._assess(recent, known)
        if not (is_last or _is_enough(now, view)):
            return []
        start, marks.events_from, self.recent = marks.events_from, end, ScoreCounts()
        if self.learns and start < WARM_UP:
            return []
        if marks.fall is not None:
            pair = _pairs(self._assess(self.good, known), now, view).get(marks.fall.metric)
            if (
                pair
                and self._score(*pair, pair[0].event_variance + pair[1].event_variance) < ALLOWANCE
            ):
                marks.fall, self.usual, self.good = None, self.good, ScoreCounts()
        findings = []
        for metric, (before, after) in _pairs(self._assess(self.usual, known), now, view).items():
            score = self._score(before, after, before.event_variance + after.event_variance)
            findings += self._test("estimate", metric, score, before, after, start)
        if not findings:
            self.usual.absorb(recent)
            return []
        metric, finding = self._strongest(findings)
        if marks.fall is None:
            marks.fall, self.good = Fall(metric, finding["since"], finding["before"]), self.usual
        self.usual = ScoreCounts()
        return [finding]

    def judge_labels(self, view: int, end: int, is_last: bool) -> list[Finding]:
        """Compares the labelled events with their own estimate, as not all may be labelled."""
        marks, fresh = self.marks, self.fresh
        if fresh.total < LEAST_EVENTS:
            return []
        measured = self._assess(fresh, None)
        if not (is_last or _is_enough(measured, view)):
            return []
        start, marks.labels_from, self.fresh = marks.labels_from, end, ScoreCounts()
        findings, furthest = [], 0.0
        if self.known.total >= LEAST_EVENTS:
            estimated = self._assess(fresh, self.known)
            for metric, (before, after) in _pairs(estimated, measured, view).items():
                score = self._score(before, after, max(before.label_variance, after.label_variance))
                # A model that learns is expected to do better than it did.
                for signed in (score,) if self.learns else (score, -score):
                    side = "gap" if signed is score else "gain"
                    findings += self._test(side, metric, signed, before, after, start)
                    furthest = max(furthest, signed)
        marks.labels += fresh.total
        memory = max(LEARNER_MEMORY * marks.labels, LEAST_MEMORY) if self.learns else MEMORY
        kept = math.exp(-fresh.total / min(memory, MEMORY))
        # The window of a gap may hold labels from before it, so the next may part from it again.
        is_news = bool(findings) and not marks.is_parted
        marks.is_parted = bool(findings) or (marks.is_parted and furthest > 2 * ALLOWANCE)
        if marks.is_parted:
            kept = min(kept, KEPT_AT_A_GAP / self.known.total)
        self.known.absorb(fresh, kept)
        found = [self._strongest(findings)[1]] if findings else []
        return found if is_news else []

    def _score(self, before: Figure, after: Figure, variance: float) -> float:
        """The fall, in standard errors."""
        return (before.value - after.value) / math.sqrt(variance + self._floor**2)

    def _test(
        self, test: str, metric: str, score: float, before: Figure, after: Figure, start: int
    ) -> list[tuple[float, str, Finding]]:
        cusum = self.marks.sums.setdefault(f"{test} {metric}", Cusum())
        if cusum.add(score, start) < self._limit:
            return []
        finding = {
            "change": "estimate" if test == "estimate" else "gap",
            "level": NAMES[metric],
            "since": cusum.since,
            "before": before.value,
            "after": after.value,
        }
        return [(cusum.total, metric, finding)]

    def _strongest(self, findings: list[tuple[float, str, Finding]]) -> tuple[str, Finding]:
        """One stands for them all, and the tests of its kind start again."""
        _, metric, finding = max(findings, key=lambda each: each[0])
        for name, cusum in self.marks.sums.items():
            if name.startswith("estimate") == (finding["change"] == "estimate"):
                cusum.total = 0.0
        return metric, finding


def _is_enough(figures: Any, view: int) -> bool:
    events, ranked = (figure_of(figures, metric, view) for metric in WATCHED)
    is_long = events is not None and events.weight >= MOST_EVENTS
    return is_long or (ranked is not None and ranked.weight >= LEAST_POSITIVES)


def _pairs(before: Any, after: Any, view: int) -> dict[str, tuple[Figure, Figure]]:
    pairs = {m: (figure_of(before, m, view), figure_of(after, m, view)) for m in WATCHED}
    return {
        metric: (first, second)
        for metric, (first, second) in pairs.items()
        if first and second and min(first.weight, second.weight) >= LEAST_POSITIVES
    }
