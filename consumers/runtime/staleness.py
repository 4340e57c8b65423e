"""Bounding how many events a worker scores with labels that the group has, but its model lacks.

What is uncommitted is unshared: no other worker can learn it, and its labels can't be joined.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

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

BLOCK_LABELS = 128
BLOCK_DECAY = 0.97
LEAST_BLOCKS = 3
# The share of the labels' variance that lies between neighbouring blocks, beyond chance. Shuffled
# streams stay within a few thousandths of 0.
BURSTY_SHARE = 0.02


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


class Staleness:
    """For one assignment. A worker has `reached` the time of its first message that waits."""

    def __init__(self, is_shared: bool, least_interval: float) -> None:
        self.is_shared, self.bursts = is_shared, Bursts()
        self._least_interval, self._commit_seconds = least_interval, least_interval
        self._others: dict[bytes, tuple[float, int | None, bool]] = {}
        self._reached: int | None = 0
        self._turns_end = time.monotonic() + TURNS_SECONDS
        self._turn: float = TURN_EVENTS
        self._surveyed: tuple[float, int] | None = None

    def hear(self, writer: bytes, commit: Commit) -> None:
        self._others[writer] = time.monotonic(), commit.reached, commit.bursty

    def note_commit(self, seconds: float, labels: Sequence[Any], reached: int | None) -> None:
        self._commit_seconds += (max(seconds, self._least_interval) - self._commit_seconds) / 4
        self._reached = reached
        if self.is_shared:
            self.bursts.add(labels)

    def note_survey(self, lag: int, end: int) -> None:
        """Both count the offsets of the worker's events."""
        now, (then, earlier_end) = time.monotonic(), self._surveyed or (-math.inf, end)
        self._surveyed = now, end
        self._others = {w: o for w, o in self._others.items() if now < o[0] + SILENCE_SECONDS}
        self._turn = math.inf
        if now < self._turns_end:
            rate = HEADROOM * (end - earlier_end) / (now - then) + lag / (self._turns_end - now)
            turns = TURN_COMMITS * self._commit_seconds * (1 + len(self._others))
            self._turn = max(TURN_EVENTS, rate * turns)

    @property
    def is_bursty(self) -> bool:
        return bool(self.bursts) or any(bursty for _, _, bursty in self._others.values())

    @property
    def _takes_turns(self) -> bool:
        return self._turn <= LONGEST_TURN_EVENTS and self.is_bursty

    def limit(self, scored: int) -> float:
        """How many events may go into one transaction, once the group has scored so many."""
        if not self.is_shared or self._commit_seconds >= SLOW_COMMIT_SECONDS:
            return math.inf
        limit = max(LEAST_UNSHARED, int(UNSHARED_SHARE * scored))
        return min(limit, int(self._turn)) if self._takes_turns else limit

    def is_urgent(self, unshared: int, is_behind: bool) -> bool:
        """Whether to commit before the usual time."""
        if unshared and self.must_wait():
            return True
        return unshared >= TURN_EVENTS and not is_behind and self.is_bursty

    def must_wait(self) -> bool:
        """Whether it is the turn of another worker, which has older messages."""
        if self._reached is None or not self._takes_turns:
            return False
        others = (reached for _, reached, _ in self._others.values() if reached is not None)
        return any(reached < self._reached for reached in others)
