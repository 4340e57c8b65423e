"""What a worker tells those who watch it."""

import logging
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from streamnb.scorer import Scorer

LabelOutcome = Literal["learned", "measured", "held", "duplicate", "expired"]
Cause = Literal["tombstone", "too-large", "undecodable", "invalid-event", "invalid-label"]

PROGRESS_SECONDS = 10.0

log = logging.getLogger("streamnb")


@dataclass
class Counts:
    """An event with a prediction gets a label, ends in one of the next four counts, or waits."""

    events: int = 0  # that got a prediction
    unlabelled: int = 0  # their wait ended without a label, or they had nothing to wait for
    defaulted: int = 0  # they got the default label
    replaced: int = 0  # a later event had their id
    dropped: int = 0  # they no longer fitted in memory
    labels: Counter[LabelOutcome] = field(default_factory=Counter)
    dead_letters: Counter[Cause] = field(default_factory=Counter)
    alerts: Counter[str] = field(default_factory=Counter)  # by kind

    def add(self, other: "Counts") -> None:
        for name, count in vars(other).items():
            if count:
                setattr(self, name, getattr(self, name) + count)

    def flat(self) -> dict[str, int]:
        """Those above 0, by names such as `events` and `labels.learned`."""
        found: dict[str, int] = {}
        for name, count in vars(self).items():
            if isinstance(count, Counter):
                found |= {f"{name}.{key}": each for key, each in count.items() if each}
            elif count:
                found[name] = count
        return found

    @classmethod
    def from_flat(cls, flat: Mapping[str, int]) -> "Counts":
        counts = cls()
        for name, count in vars(counts).items():
            if isinstance(count, Counter):
                own = (path for path in flat if path.startswith(f"{name}."))
                count.update({path.partition(".")[2]: flat[path] for path in own})
            else:
                setattr(counts, name, flat.get(name, 0))
        return counts

    def __str__(self) -> str:
        rare = {
            "labels measured": self.labels["measured"],
            "events given the default label": self.defaulted,
            "events left without a label": self.unlabelled,
            "events replaced by one with their id": self.replaced,
            "events dropped for want of room": self.dropped,
            "labels that found no event": self.labels["expired"],
            "duplicate labels": self.labels["duplicate"],
            "labels held until their class comes again": self.labels["held"],
            "dead letters": self.dead_letters.total(),
            "alerts": self.alerts.total(),
        }
        usual = f"{self.events:,} events, {self.labels['learned']:,} labels learned"
        return usual + "".join(f", {count:,} {name}" for name, count in rare.items() if count)


@dataclass(frozen=True)
class Report:
    """The worker's own partitions. Read the scorers during the call only, and don't change them."""

    seconds: float  # that the commit or the restore took
    counts: Counts  # of this commit alone
    alerts: list[dict[str, Any]]
    lag: Mapping[tuple[str, int], int]  # offsets unread, by topic and partition
    scorers: Mapping[int, "Scorer"]  # they share the group's model and metrics


@dataclass(frozen=True)
class Health:
    waiting_events: int  # in the worker's own partitions of the join
    waiting_labels: int
    learning_lag: float  # the age, in seconds, of the oldest example that it has yet to learn
    events: int  # that the group has scored
    labels: int  # that the group has measured
    classes: int
    starved: frozenset[str] = frozenset()  # the causes for which learning is starved


class Observer:
    """Override what you need. The calls come on the worker's thread, so keep them short."""

    def alive(self) -> None:
        """Called again and again while the worker waits, restores or works."""

    def unready(self) -> None:
        """The worker has given up its partitions: a rebalance, a failure, or the end."""

    def restored(self, report: Report) -> None:
        """The worker is ready, with the partitions in the report, which may be none."""

    def surveyed(self, lag: Mapping[tuple[str, int], int]) -> None:
        """The lag, each second while the worker is ready, even if it has nothing to commit."""

    def assessed(self, health: Health) -> None:
        """Called after `surveyed`."""

    def stalled(self) -> None:
        """The worker gives up its partitions, as input was waiting and none of it came."""

    def committed(self, report: Report) -> None:
        """A transaction is committed. Nothing is reported twice, nor before it is committed."""


class ProgressLog(Observer):
    """Logs the totals at the first commit that has any, then at most every ten seconds."""

    def __init__(self) -> None:
        self._totals = Counts()
        self._logged = str(self._totals)
        self._lag = 0
        self._next = 0.0

    def committed(self, report: Report) -> None:
        self._totals.add(report.counts)
        self._lag = sum(report.lag.values())

    def alive(self) -> None:
        if time.monotonic() >= self._next and (line := str(self._totals)) != self._logged:
            fields = vars(self._totals) | {"lag": self._lag}
            log.info("%s; %s behind", line, f"{self._lag:,}", extra={"fields": fields})
            self._logged, self._next = line, time.monotonic() + PROGRESS_SECONDS
