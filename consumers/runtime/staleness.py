"""Bounding how many events a worker scores with labels that the group has, but its model lacks.

What is uncommitted is unshared: no other worker can learn it, and its labels can't be joined.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from streamnb.consumers.state.schema import Commit

UNSHARED_SHARE = 0.02  # of the events that the group has scored
LEAST_UNSHARED = 32
SLOW_COMMIT_SECONDS = 1.0  # with slower ones, a worker that kept to a bound would never catch up

# Where classes come in bursts the last few labels say most, and workers take a backlog in turns.
TURN_EVENTS = 48
LONGEST_TURN_EVENTS = 400  # longer turns would cost time, and gain little
TURNS_SECONDS = 300.0  # they hold up no backlog for longer
HEADROOM = 4  # nor a live stream: turns must be so many times as fast as the events come
TURN_COMMITS = 1.5  # how long a turn takes, with the fetch that tells the next worker of it
SILENCE_SECONDS = 2.0  # a worker that has committed nothing for so long isn't waited for
RESTORE_SECONDS = 5.0  # nor one that takes longer than this worker to restore
MEMORY = 8  # commits, in each running mean

BLOCK_LABELS = 128
BLOCK_DECAY = 0.97
LEAST_BLOCKS = 3
# The share of the labels' variance that lies between neighbouring blocks, beyond chance. Shuffled
# streams stay within a few thousandths of 0.
BURSTY_SHARE = 0.008


class Bursts:
    """Whether the shares of the classes change from one block of labels to the next."""

    def __init__(self) -> None:
        self._open: list[Any] = []
        self._last: Counter[Any] = Counter()
        self._blocks = self._change = self._variance = 0.0

    def __bool__(self) -> bool:
        return self._blocks >= LEAST_BLOCKS and self._change > BURSTY_SHARE * self._variance

    def add(self, labels: Sequence[Any]) -> None:
        self._open += labels
        whole = len(self._open) - len(self._open) % BLOCK_LABELS
        for start in range(0, whole, BLOCK_LABELS):
            self._compare(Counter(self._open[start : start + BLOCK_LABELS]))
        del self._open[:whole]

    def _compare(self, block: Counter[Any]) -> None:
        last, self._last = self._last, block
        if last:
            both = last + block
            variance = 1 - sum(count**2 for count in both.values()) / both.total() ** 2
            moved = sum((block[name] - last[name]) ** 2 for name in both) / BLOCK_LABELS**2
            self._change = BLOCK_DECAY * self._change + moved / 2 - variance / BLOCK_LABELS
            self._variance = BLOCK_DECAY * self._variance + variance
            self._blocks += 1


class _Other(NamedTuple):
    reached: float  # the timestamp of its first message that waits, or infinity
    heard_at: float
    is_bursty: bool


class Staleness:
    """For one assignment. `others` are the partitions of the events that it doesn't have."""

    def __init__(self, topic: str, others: set[int], has_join: bool, least_interval: float) -> None:
        self.is_shared, self.bursts = bool(others) or has_join, Bursts()
        self._topic, self._unheard = topic, others
        self._least_interval = self._commit_seconds = least_interval
        self._others: dict[bytes, _Other] = {}
        self._began = time.monotonic()
        self._own = self._before = _Other(0, 0, False)  # at its last two commits that moved on
        self._span = 0.0  # of the timestamps in one of its turns
        self._turn: float = TURN_EVENTS
        self._surveyed: tuple[float, int] | None = None

    def hear(self, writer: bytes, commit: Commit) -> bool:
        """Says whether the writer is new, and so may have yet to hear of this worker."""
        is_new = writer not in self._others and time.monotonic() < self._began + RESTORE_SECONDS
        self._others[writer] = _heard(commit)
        self._unheard -= commit.positions.get(self._topic, {}).keys()
        return is_new

    def note_commit(self, seconds: float, labels: Sequence[Any], commit: Commit) -> None:
        self._commit_seconds += (max(seconds, self._least_interval) - self._commit_seconds) / MEMORY
        heard = _heard(commit)
        if commit.events or heard.reached != self._own.reached:
            self._before, self._own = self._own, heard
            span = self._own.reached - self._before.reached
            if self._before.reached and 0 <= span < math.inf and commit.events <= self._turn:
                self._span += (span - self._span) / MEMORY
        if self.is_shared:
            self.bursts.add(labels)

    def note_survey(self, lag: int, end: int) -> None:
        """Both count the offsets of the worker's events."""
        now, (then, earlier_end) = time.monotonic(), self._surveyed or (-math.inf, end)
        self._surveyed = now, end
        self._others = {w: o for w, o in self._others.items() if now < o.heard_at + SILENCE_SECONDS}
        if now > self._began + RESTORE_SECONDS:
            self._unheard.clear()
        self._turn = math.inf
        if (left := self._began + TURNS_SECONDS - now) > 0:
            rate = HEADROOM * (end - earlier_end) / (now - then) + lag / left
            turns = TURN_COMMITS * self._commit_seconds * (1 + len(self._others))
            self._turn = max(TURN_EVENTS, rate * turns)

    @property
    def label_lead(self) -> float:
        """How far ahead of the events to take labels, to make up for their way through the join.

        That takes up to a turn. With a whole turn's lead, the model would know labels too early.
        """
        return self._span / 2 if self._takes_turns else 0.0

    def limit(self, scored: int) -> float:
        """How many events may go into one transaction, once the group has scored so many."""
        if not self.is_shared or self._commit_seconds >= SLOW_COMMIT_SECONDS:
            return math.inf
        limit = max(LEAST_UNSHARED, int(UNSHARED_SHARE * scored))
        return min(limit, int(self._turn)) if self._takes_turns else limit

    def is_urgent(self, unshared: int) -> bool:
        """Whether a worker that has no backlog should commit before the usual time."""
        return unshared >= TURN_EVENTS and self._is_bursty

    def must_wait(self) -> bool:
        """Whether another worker has older messages to take first.

        In turns, only the one furthest behind goes on. Otherwise one may be a commit ahead.
        """
        if self._turn > LONGEST_TURN_EVENTS or self._own.reached == math.inf:
            return False
        own = self._own[:2] if self._is_bursty else (min(self._before, self._own).reached, 0)
        return bool(self._unheard) or any(other[:2] < own for other in self._others.values())

    @property
    def _is_bursty(self) -> bool:
        return bool(self.bursts) or any(other.is_bursty for other in self._others.values())

    @property
    def _takes_turns(self) -> bool:
        return self._turn <= LONGEST_TURN_EVENTS and self._is_bursty


def _heard(commit: Commit) -> _Other:
    reached = math.inf if commit.reached is None else commit.reached
    return _Other(reached, time.monotonic(), commit.bursty)
