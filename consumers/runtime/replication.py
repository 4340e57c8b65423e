"""Keeping a worker's replica current, and writing the group's snapshots."""

import time
from collections.abc import Callable
from itertools import islice

from streamnb.consumers.clients.base import Client, TopicReader
from streamnb.consumers.partition.outbox import Outbox
from streamnb.consumers.runtime.buffers import RecordQueue
from streamnb.consumers.runtime.reading import decoding, messages_in
from streamnb.consumers.runtime.recovery import Restored
from streamnb.consumers.runtime.topics import Topics
from streamnb.consumers.settings import Settings
from streamnb.consumers.state import history, schema
from streamnb.consumers.state.changelog import Messages
from streamnb.consumers.state.options import options_of
from streamnb.consumers.state.replica import Replica
from streamnb.consumers.state.schema import Commit

# Learning goes before scoring, which it makes more accurate; unless it can't keep up anyway.
TURN_SECONDS = 0.06
OVERLOAD_SECONDS = 5.0
OVERLOADED_SHARE = 0.25  # of the worker's time, while there are events to score

SNAPSHOT_SECONDS = 5.0
LEAST_LOG_BYTES = 1 << 20
LOG_FOR_EACH_SNAPSHOT_BYTE = 2
DELETIONS_A_COMMIT = 1000


class Follower:
    """Reads the log, and has the replica learn the other workers' examples."""

    def __init__(
        self,
        reader: TopicReader,
        topics: Topics,
        replica: Replica,
        on_commit: Callable[[bytes, Commit], None],
    ) -> None:
        self.queue = RecordQueue(topics.log, replica.state.offset)
        self._reader, self._replica, self._on_commit = reader, replica, on_commit
        self._yield_until = 0.0
        reader.read_from({topics.log: replica.state.offset})

    @property
    def seconds_behind(self) -> float:
        return max(0.0, time.time() - self.queue.time_ahead(0) / 1000) if self._fetch() else 0.0

    def turn(self, scoring: bool, is_committed: bool) -> bool:
        """Says whether there was anything to read. `scoring`: whether events are waiting.

        A new model waits until all that the old one did `is_committed`.
        """
        started, queue = time.monotonic(), self.queue
        if not self._fetch() or (scoring and started < self._yield_until):
            return bool(queue)
        while self._fetch() and time.monotonic() < started + TURN_SECONDS:
            for offset, key, value in messages_in(queue.peek(1, 0)):
                with decoding(queue.tp):
                    if isinstance(message := schema.decode_logged(value), Commit):
                        self._on_commit(key, message)
                    elif not is_committed:
                        return False
                    self._replica.read(offset, key, message)
            queue.advance(1)
        if self.seconds_behind > OVERLOAD_SECONDS:
            self._yield_until = started + (time.monotonic() - started) / OVERLOADED_SHARE
        return True

    def _fetch(self) -> bool:
        if not self.queue:
            for batch in self._reader.poll(0):
                self.queue.add(batch)
        return bool(self.queue)


class Snapshots:
    """The work of the owner of partition 0. A snapshot may go out over many commits."""

    def __init__(
        self, client: Client, settings: Settings, topics: Topics, restored: Restored
    ) -> None:
        self._client, self._topics, self._replica = client, topics, restored.replica
        self._history, self._options = settings.history, options_of(settings)
        self._changelog, self._size = restored.snapshots, restored.snapshot_bytes
        self._unsent: Messages = {}
        self._next_at, self._model = 0.0, restored.snapshot_model
        self._plan_deletions()  # the last owner may not have made them all

    @property
    def pending(self) -> bool:
        return bool(self._unsent or self._obsolete)

    def consider(self) -> None:
        """Only while nothing is uncommitted."""
        if self.pending or time.monotonic() < self._next_at:
            return
        state, now, tp = self._replica.state, time.time(), self._topics.snapshots
        least = max(LEAST_LOG_BYTES, LOG_FOR_EACH_SNAPSHOT_BYTE * self._size)
        is_grown = self._replica.unsaved_bytes >= least or not state.checkpoints
        is_outdated = state.options != self._options or state.model != self._model
        if not (is_grown or is_outdated or history.has_expired(state, now, self._history)):
            return
        state.time, state.options = now, self._options
        self._model = state.model
        state.stored_at = self._client.offsets([tp], "written")[tp]
        history.expire(state, now, self._history)
        if letter := history.next_letter(state, now, self._history) if is_grown else None:
            history.cover(state)
        blob = self._replica.snapshot()
        self._unsent, self._size = self._changelog.write(blob, letter), len(blob)
        assert self._changelog.head
        history.note_stored(state, self._changelog.head)
        self._plan_deletions()
        self._next_at = time.monotonic() + SNAPSHOT_SECONDS

    def send(self, out: Outbox, room: float) -> None:
        """At least one piece, and the head last. Deletions come in later transactions."""
        limit = out.size + room
        if self._obsolete and not self._unsent:
            tp, keys = self._obsolete[0]
            out.delete(tp, some := list(islice(keys, DELETIONS_A_COMMIT)))
            if len(some) < DELETIONS_A_COMMIT:
                del self._obsolete[0]
        while self._unsent and out.size < limit:
            key = next(iter(self._unsent))
            out.put_all(self._topics.snapshots, {key: self._unsent.pop(key)})

    def _plan_deletions(self) -> None:
        state, topics = self._replica.state, self._topics
        self._obsolete = []
        if state.obsolete_log:
            self._obsolete.append((topics.log, history.obsolete_messages(state)))
        if state.obsolete_checkpoints:
            self._obsolete.append((topics.snapshots, history.obsolete_pieces(state)))
