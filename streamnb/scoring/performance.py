"""Estimated and measured performance, period by period."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from streamnb._kernels.base.grid import checked
from streamnb._kernels.base.names import checked_names
from streamnb._kernels.scoring.calibration import PRIOR_LABELS
from streamnb._kernels.scoring.figures import SHAPE, figures
from streamnb._kernels.scoring.period_counter import MOST_CLASSES, PeriodCounter
from streamnb._kernels.scoring.score_counts import ScoreCounts
from streamnb.options import Duration, duration
from streamnb.scoring.figures import (
    EXCESS_VARIANCE,
    LABEL_VARIANCE,
    MEAN,
    WATCHED,
    figures_of,
    values_of,
)
from streamnb.scoring.metrics import Metrics
from streamnb.scoring.performance_watch import Marks, PerformanceWatch
from streamnb.scoring.residuals import Residuals
from streamnb.scoring.time import iso_time

USUAL_PERIOD, EVENTS_A_CLASS = 1000, 100  # by default a period is the longer of the two
# After its first few, a learning model's are so many times as long: they take time from learning.
LEARNER_STRETCH = 4
MOST_PERIODS = 256
MOST_WAITING = 2000  # histograms of one class, 20 KB each, in periods that wait for labels
NEVER = 2**62
SCORED_ROWS = [1, 4, 7]  # of the figures: those of ROC AUC


@dataclass
class Period:
    """Its labels are in `measured`, or in `labels` while more may come."""

    start: int
    events: int
    time: float  # when it began, if periods go by the clock
    calibrated_on: float
    estimated: Any
    measured: Any = field(default_factory=lambda: np.zeros(SHAPE))
    labels: ScoreCounts | None = None

    @property
    def labelled(self) -> float:
        return float(self.measured[0, 0]) + (0 if self.labels is None else self.labels.total)


def joint_estimate(periods: list[Period]) -> Any:
    """The figures of them all. The error of calibration is shared, so it doesn't average out."""
    estimates = np.array([period.estimated for period in periods]).reshape(-1, *SHAPE)
    shares = [p.events / (p.events + p.calibrated_on + PRIOR_LABELS) for p in periods]
    shared = estimates[:, :, LABEL_VARIANCE] * np.reshape(shares, (-1, 1))
    total = estimates.sum(axis=0)
    added = np.sqrt(shared).sum(axis=0) ** 2 - shared.sum(axis=0)
    total[:, EXCESS_VARIANCE] *= 1 + added / (total[:, LABEL_VARIANCE] + 1e-300)
    total[:, LABEL_VARIANCE] += added
    return np.maximum(total, 0)


class Performance(PeriodCounter):
    """A period's estimate rests on the labels of earlier events that had come by its end.

    Attributes
    ----------
    most_periods
        How many are kept. Beyond it, older ones of the usual length are joined in pairs, and those
        of a length that was asked for are dropped.
    reference
        The measured figures of the reference, if there was one.
    """

    def __init__(
        self, metrics: Metrics, period: Duration | None, learns: bool, false_alarms: float
    ) -> None:
        super().__init__()
        self.metrics = metrics
        self.length, self.by_time = duration("period", USUAL_PERIOD if period is None else period)
        self.joins = period is None
        self.most_periods: float = MOST_PERIODS
        self.closed: list[Period] = []
        self.reference: Any = None
        self.is_reference = False
        self.watch = PerformanceWatch(self._assess, learns, false_alarms)
        self.residuals = Residuals()
        self.time = math.nan  # when the open period began
        self._waiting: dict[int, Period] = {}  # those with `labels`, the longest unused first

    @property
    def positive(self) -> Any:
        """As the metrics have it. Without labels, only the scores can show that there is none."""
        metrics = self.metrics
        has_none = len(self.classes) > 2 and not (metrics.is_named or metrics.labelled)
        return None if has_none else metrics.positive

    @property
    def is_calibrated(self) -> bool:
        """Without any label, an estimate only repeats the model's confidence, and has no band."""
        return self.metrics.labelled > 0 or bool(
            self.reference is not None and self.reference.any()
        )

    @property
    def view(self) -> int:
        """Which ROC AUC, precision and recall are shown: the positive class's, or the mean."""
        positive = self.positive
        return MEAN if positive is None else self.metrics.ranked.index(positive)

    def periods(self) -> list[dict[str, Any]]:
        """Each one's `start`, `end` and `events`, and its `estimated` and `measured` metrics."""
        view = self.view
        return [self._as_data(period, view) for period in self.all_periods()]

    def latest(self) -> dict[str, Any]:
        """The `estimated` metrics of the last whole period, and the `measured` ones of the last
        that has labels. The first period counts while it is the only one."""
        periods, view = self.closed or self.all_periods(), self.view
        labelled = next((period for period in reversed(periods) if period.labelled), None)
        return {
            "estimated": self._as_data(periods[-1], view)["estimated"] if periods else None,
            "measured": labelled and self._as_data(labelled, view)["measured"],
        }

    def all_periods(self) -> list[Period]:
        """The closed ones, and the open one as it stands."""
        if not self.events.total:
            return [*self.closed]
        known = ScoreCounts()
        known.absorb(self.watch.calibration())
        self._add_labels(known, self.late_labels)
        return [*self.closed, self._open_period(known)]

    def measured(self, period: Period) -> Any:
        return period.measured + (0 if period.labels is None else self._assess(period.labels, None))

    def turn(self, event: int, now: float) -> None:
        # A lone row from far ahead must not take the rows after it into its period.
        is_redated = now < self.from_time or (self.by_time and math.isnan(self.time))
        if self.events.total and not is_redated:
            self._close()
        if not self.events.total:
            self.start = event
        if self.joins:
            self.length = max(USUAL_PERIOD, EVENTS_A_CLASS * len(self.classes))
            if self.watch.learns and event >= LEARNER_STRETCH * USUAL_PERIOD:
                self.length *= LEARNER_STRETCH
        self.end = NEVER if self.by_time else event + int(self.length)
        if self.by_time and not math.isnan(now):
            first = now if math.isnan(self.time) else self.time
            self.time = first + (now - first) // self.length * self.length
            self.from_time, self.until_time = self.time - self.length, self.time + self.length
        elif self.by_time:
            self.until_time = -math.inf

    def look_back(self, event: int) -> None:
        at = bisect_right(self.closed, event, key=attrgetter("start")) - 1
        if at < 0:
            self.earlier_start, self.earlier_end, self.earlier_labels = event, event + 1, None
            return
        period = self.closed[at]
        if period.labels is None:
            period.labels = ScoreCounts()
        self._wait_for(period)
        self.earlier_start, self.earlier_end = period.start, period.start + period.events
        self.earlier_labels = period.labels

    def close(self) -> None:
        """End the open period early, and judge whatever is left."""
        if self.is_reference:
            return
        self._close(is_last=True)
        self.end = 0

    def count_by_labels(self) -> None:
        """Once a shared one is no longer in use: place the periods by their labels, as the scorer
        that owns it places all else."""
        periods = self.all_periods()
        if any(period.labelled for period in periods):
            self.closed, self.events, start = periods, ScoreCounts(), 0
            self.watch.marks.fall = None
            for period in periods:
                period.start, period.events = start, round(period.labelled)
                start += period.events

    def begin_reference(self) -> None:
        self.is_reference = True

    def end_reference(self) -> None:
        """What was counted since `begin_reference` calibrates the rest. Its periods are dropped,
        having shown how far an estimate may be off."""
        self._close()
        for period in [*self._waiting.values()]:
            self._settle(period)
        self.residuals.rewind(self.start)
        self.watch.begin()
        self.reference = self._assess(self.watch.known, None)
        self.closed, self.start, self.end, self.time = [], 0, 0, math.nan
        self.from_time, self.until_time = -math.inf, math.inf
        self.is_reference = False

    def _assess(self, table: ScoreCounts, known: ScoreCounts | None) -> Any:
        found = figures(table, known, [self.classes.find(name) for name in self.metrics.ranked])
        if len(self.classes) == MOST_CLASSES:  # some are left out
            found[known is None :] = 0
        if known is not None and not len(self.classes):  # nothing was predicted
            found[:] = 0
        if not self.metrics.has_probabilities:
            found[SCORED_ROWS if known is None or known.total else ...] = 0
        return found

    def _add_labels(self, calibration: ScoreCounts, labels: ScoreCounts) -> None:
        """What a model said before it had learned anything tells nothing of its later scores."""
        if labels.total:
            is_whole = len(self.classes) < MOST_CLASSES
            calibration.absorb(labels.predicted() if self.watch.learns and is_whole else labels)

    def _open_period(self, known: ScoreCounts) -> Period:
        estimated, events = self._assess(self.events, known), int(self.events.total)
        for period in self._waiting.values():
            self._note_residuals(period)
        self.residuals.widen(estimated, known.total, self.watch.learns)
        labels = self.labels if self.labels.total else None
        return Period(self.start, events, self.time, known.total, estimated, labels=labels)

    def _close(self, is_last: bool = False) -> None:
        watch, view, end = self.watch, self.view, self.start + int(self.events.total)
        self._add_labels(watch.fresh, self.late_labels)
        known = watch.calibration()
        if self.events.total:
            self._keep(self._open_period(known))
        watch.recent.absorb(self.events)
        if not self.is_reference:
            self.findings += watch.judge_events(known, view, end, is_last)
        self._add_labels(watch.fresh, self.labels)
        if not self.is_reference:
            self.findings += watch.judge_labels(view, end, is_last)
        self.events, self.labels, self.late_labels = ScoreCounts(), ScoreCounts(), ScoreCounts()
        self.start, self.earlier_end = end, 0

    def _keep(self, period: Period) -> None:
        if period.labels is not None:
            self._wait_for(period)
        for waiting in [*self._waiting.values()]:
            if waiting.labelled >= waiting.events:
                self._settle(waiting)
        if self.closed and self.closed[-1].time == period.time:
            self._join(self.closed[-1], period)
        else:
            self.closed.append(period)
        if len(self.closed) <= self.most_periods:
            return
        if not self.joins:
            self._settle(self.closed.pop(0))
            return
        # The shortest pair, so that the older periods stay of a like length.
        older = self.closed[: len(self.closed) * 3 // 4]
        sizes = np.array([each.events for each in older])
        at = int(np.argmin(sizes[:-1] + sizes[1:]))
        self._join(older[at], self.closed.pop(at + 1))

    def _join(self, period: Period, following: Period) -> None:
        self._settle(period)
        self._settle(following)
        period.estimated = joint_estimate([period, following])
        period.events += following.events
        period.measured = period.measured + following.measured

    def _wait_for(self, period: Period) -> None:
        self._waiting[period.start] = self._waiting.pop(period.start, period)
        while len(self._waiting) * len(self.classes) > MOST_WAITING:
            self._settle(next(iter(self._waiting.values())))

    def _settle(self, period: Period) -> None:
        if self._waiting.pop(period.start, None):
            period.measured, period.labels = self.measured(period), None
            self._note_residuals(period)

    def _note_residuals(self, period: Period) -> None:
        if self.residuals.lacks(period.start, period.labelled):
            measured = self.measured(period)
            self.residuals.note(period.start, period.calibrated_on, period.estimated, measured)

    def _as_data(self, period: Period, view: int) -> dict[str, Any]:
        estimated = values_of(figures_of(period.estimated, view), with_bands=True)
        measured = values_of(figures_of(self.measured(period), view))
        start: Any = period.start
        end: Any = start + period.events
        if not math.isnan(period.time):
            start, end = iso_time(period.time), iso_time(period.time + self.length)
        return {
            "start": start,
            "end": end,
            "events": period.events,
            "estimated": estimated | {"calibrated_on": round(period.calibrated_on)},
            "measured": measured | {"labelled": round(period.labelled)}
            if period.labelled
            else None,
        }

    def dump(self) -> dict[str, Any]:
        tables = self.events, self.labels, self.late_labels
        watched = (getattr(self.watch, name) for name in self.watch.TABLES)
        closed = self.closed
        heads = [(p.start, p.events, p.time, p.calibrated_on) for p in closed]
        return {
            "classes": self.classes.copy(),
            "tables": [table.dump() for table in (*tables, *watched)],
            "marks": msgspec.to_builtins(self.watch.marks),
            "open": [self.start, self.end, self.time],
            "reference": self.reference,
            "residuals": self.residuals.dump(),
            "periods": np.array(heads, float).reshape(-1, 4),
            "figures": np.array([(p.estimated, p.measured) for p in closed]).reshape(-1, SHAPE[1]),
            "waiting": [[p.start, p.labels.dump()] for p in self._waiting.values() if p.labels],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Fill a new one from `dump`. If this raises, drop it."""
        self.classes = checked_names(state["classes"], MOST_CLASSES)
        tables = [ScoreCounts.restored(table, len(self.classes)) for table in state["tables"]]
        self.events, self.labels, self.late_labels, *watched = tables
        for name, table in zip(self.watch.TABLES, watched, strict=True):
            setattr(self.watch, name, table)
        self.watch.marks = marks = msgspec.convert(state["marks"], Marks)
        start, end, time = msgspec.convert(state["open"], tuple[int, int, float])
        heads = state["periods"]
        checked(np.nan_to_num(heads), (len(heads), 4), -1e11, NEVER)
        times = np.nan_to_num([time, *heads[:, 2]])
        if not (0 <= start < NEVER // 2 and 0 <= end <= NEVER) or (
            marks.fall and marks.fall.metric not in WATCHED
        ):
            raise ValueError("the periods' position is out of range")
        checked(times, times.shape, -1e11, 1e11)
        # Periods that went by the clock end at once if they now go by events.
        self.start, self.end = start, end if self.by_time or end < NEVER else 0
        if self.by_time:
            self.time, self.until_time = time, -math.inf if math.isnan(time) else time + self.length
            self.from_time = time - self.length
        if state["reference"] is not None:
            self.reference = checked(state["reference"], SHAPE)
        self.residuals.restore(state["residuals"])
        stored = checked(state["figures"], (2 * SHAPE[0] * len(heads), SHAPE[1]))
        for head, both in zip(heads.tolist(), stored.reshape(-1, 2, *SHAPE), strict=True):
            self.closed.append(Period(int(head[0]), int(head[1]), head[2], head[3], *both))
        by_start = {period.start: period for period in self.closed}
        for start, labels in state["waiting"]:
            by_start[start].labels = ScoreCounts.restored(labels, len(self.classes))
            self._wait_for(by_start[start])
