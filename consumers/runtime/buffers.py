"""The messages fetched for a worker's partitions, and the order in which to take them."""

import time
from collections import deque
from collections.abc import Sequence

from streamnb.consumers.clients.base import Member, MessageBatch, TopicPartition
from streamnb.consumers.errors import Outage

ALL_QUEUES_BYTES = 48 << 20
LEAST_QUEUE_BYTES = 1 << 20
MOST_QUEUE_BYTES = 8 << 20
RESUME_SHARE = 0.5
MESSAGE_BYTES = 200  # what Python spends on a queued message, beyond its value
FETCH_SECONDS = 2.0  # for so long, the others wait for a partition whose messages are on their way


class RecordQueue:
    """What has been fetched from one partition and not yet handled."""

    def __init__(self, tp: TopicPartition, offset: int) -> None:
        self.tp = tp
        self.end = offset  # the stable end of the log, when last asked
        self.lead = 0  # milliseconds, by which its messages count as earlier than they are
        self._position = offset
        self._batches: deque[tuple[MessageBatch, int]] = deque()
        self._handled = 0  # of the first batch
        self._size = self._last_time = 0
        self._paused = False
        self._unanswered_since: float | None = None

    def __bool__(self) -> bool:
        return bool(self._batches)

    @property
    def offset(self) -> int:
        """Of the first message not yet handled."""
        return self._batches[0][0].offsets[self._handled] if self._batches else self._position

    @property
    def lag(self) -> int:
        return max(0, self.end - self.offset)

    @property
    def time_reached(self) -> int:
        """That of the first message not yet handled, or else of the last that was fetched."""
        return self.time_ahead(0) if self._batches else self._last_time - self.lead

    def seconds_unanswered(self, now: float) -> float | None:
        """For how long it has been empty, though the log goes on. None unless it is so."""
        if self._batches or self._position >= self.end:
            return None
        self._unanswered_since = self._unanswered_since or now
        return now - self._unanswered_since

    def time_ahead(self, count: int) -> int:
        """That of the message so many places on, or of the last of the first batch."""
        times = self._batches[0][0].timestamps
        return times[min(self._handled + count, len(times) - 1)] - self.lead

    def add(self, batch: MessageBatch) -> None:
        if batch.offsets:
            if batch.offsets[0] < self._position:
                raise Outage(f"the client went back in {self.tp[0]}")
            size = sum(map(len, filter(None, batch.values))) + MESSAGE_BYTES * len(batch.values)
            self._batches.append((batch, size))
            self._size, self._last_time = self._size + size, batch.timestamps[-1]
        if batch.position > self._position:
            self._position, self._unanswered_since = batch.position, None

    def peek(self, most: int, room: float, until: int | None = None) -> MessageBatch:
        """The next message, and those after it that keep within a count, a size and a time."""
        (batch, size), start = self._batches[0], self._handled
        count = len(batch.offsets)
        stop = min(count, start + min(most, 1 + int(room * count / size)))
        times = batch.timestamps
        if until is not None and max(times[start:stop]) > (until := until + self.lead):
            stop = next((at for at in range(start + 1, stop) if times[at] > until), stop)
        return batch if stop - start == count else batch.part(start, stop)

    def advance(self, count: int) -> None:
        self._handled += count
        if self._handled == len(self._batches[0][0].offsets):
            self._size -= self._batches.popleft()[1]
            self._handled = 0

    def throttle(self, member: Member, queues: int) -> None:
        limit = min(max(ALL_QUEUES_BYTES / queues, LEAST_QUEUE_BYTES), MOST_QUEUE_BYTES)
        if self._paused and self._size < limit * RESUME_SHARE:
            member.resume(self.tp)
            self._paused = False
        elif not self._paused and self._size > limit:
            member.pause(self.tp)
            self._paused = True


def earliest(
    queues: Sequence[RecordQueue], most: int, room: float
) -> list[tuple[RecordQueue, MessageBatch]]:
    """About `most` messages, up to one time in all the queues. They stay there until `advance`."""
    filled, now = [queue for queue in queues if queue], time.monotonic()
    for queue in queues if filled else ():
        if (seconds := queue.seconds_unanswered(now)) is not None and seconds < FETCH_SECONDS:
            return []  # what is still to be fetched may be the earliest
    if len(filled) <= 1:
        return [(queue, queue.peek(most, room)) for queue in filled]
    each = max(1, most // len(filled))
    until = min(max(queue.time_ahead(0), queue.time_ahead(each - 1)) for queue in filled)
    due = [queue for queue in filled if queue.time_ahead(0) <= until]
    return [(queue, queue.peek(most // len(due) or 1, room / len(due), until)) for queue in due]
