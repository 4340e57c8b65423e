"""One membership of the consumer group, from joining until the first failure."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial

from streamnb.consumers.clients.base import Client, MessageBatch, TopicPartition
from streamnb.consumers.errors import Outage
from streamnb.consumers.labels.store import Store
from streamnb.consumers.monitoring.observer import Counts, Observer, Report
from streamnb.consumers.runtime import first_snapshot, recovery
from streamnb.consumers.runtime.assignment import Assignment
from streamnb.consumers.runtime.budget import Budget
from streamnb.consumers.runtime.given import GivenModel
from streamnb.consumers.runtime.joins import reached
from streamnb.consumers.runtime.topics import Topics, prepare
from streamnb.consumers.settings import Settings
from streamnb.consumers.state.replica import Replica

POLL_SECONDS = 0.1
JOIN_SECONDS = 90.0
IDLE_CHECK_SECONDS = 0.25
# With several partitions, scoring resumes after so long, and learning catches up beside it.
RESTORE_LEARNING_SECONDS = 4.0

log = logging.getLogger("streamnb")


class _Interrupted(Exception):
    """The assignment has changed, or the worker is to stop."""


class GroupMembership:
    def __init__(
        self,
        client: Client,
        settings: Settings,
        given: GivenModel,
        store: Store,
        budget: Budget,
        observer: Observer,
        stop: threading.Event,
    ) -> None:
        self._client, self._settings, self._given, self._store = client, settings, given, store
        self._budget, self._observer, self._stop = budget, observer, stop
        inputs = prepare(client, settings).inputs
        self._member = client.member(settings.group, inputs, settings.session_timeout)
        self._changes = 0

    def close(self) -> None:
        self._member.close()

    def run(self) -> None:
        """Returns when the worker is to stop, with all its work committed."""
        while not self._stop.is_set():
            with suppress(_Interrupted), ExitStack() as resources:
                tps = self._await_assignment()
                resources.callback(self._observer.unready)
                self._serve(tps, resources)

    def _await_assignment(self) -> frozenset[TopicPartition]:
        deadline = time.monotonic() + JOIN_SECONDS
        while (assigned := self._member.assignment) is None:
            if self._stop.is_set():
                raise _Interrupted
            if time.monotonic() > deadline:
                raise Outage("the group gave no partitions")
            self._observer.alive()
            self._member.poll(POLL_SECONDS)
        self._changes = self._member.changes
        return assigned

    def _poll(self, timeout: float) -> list[MessageBatch]:
        self._observer.alive()
        batches = self._member.poll(timeout)
        self._check_assignment()
        return batches

    def _check_assignment(self) -> None:
        if self._member.changes != self._changes:
            raise _Interrupted

    def _credentials(self) -> object:
        """Never those of a later assignment, under which the broker would take stale work."""
        credentials = self._member.credentials()
        self._check_assignment()
        return credentials

    def _tick(self) -> None:
        """Stays in the group during a restore, and calls it off when it has become pointless."""
        self._poll(0)
        if self._stop.is_set():
            raise _Interrupted

    def _serve(self, tps: frozenset[TopicPartition], resources: ExitStack) -> None:
        started, observer = time.monotonic(), self._observer
        topics = prepare(self._client, self._settings)
        idleness = _Idleness(self._client, self._settings, topics, self._stop)
        if not tps:
            log.info("standing by: the other workers have every partition")
            observer.restored(Report(0.0, Counts(), [], {}, {}))
            while not self._stop.is_set():
                self._poll(POLL_SECONDS)
                observer.surveyed({})
                idleness.check(lambda: True)
            return

        assignment = self._take_over(topics, tps, resources)
        log.info("serving partitions %s of %s", _numbers(tps, topics.events), topics.events)
        observer.restored(assignment.report(time.monotonic() - started))
        worked, last = True, False
        while not last:
            timeout = 0 if worked else min(POLL_SECONDS, assignment.seconds_to_wait())
            worked = assignment.work(self._poll(timeout), self._member)
            if not worked:
                idleness.check(assignment.is_idle)
            last = self._stop.is_set()
            if last or not assignment.seconds_to_commit():
                if report := assignment.commit(self._credentials(), last):
                    observer.committed(report)
                assignment.store_joins()
                worked = True
            if last or assignment.survey():
                observer.surveyed(assignment.lag())
                observer.assessed(assignment.health())

    def _take_over(
        self, topics: Topics, tps: frozenset[TopicPartition], resources: ExitStack
    ) -> Assignment:
        client, settings, tick = self._client, self._settings, self._tick
        writer = resources.enter_context(closing(recovery.take_over(client, settings, topics, tps)))
        reader = resources.enter_context(closing(client.reader(settings.group)))
        several = topics.shapes[topics.events].partitions > 1
        seconds, is_new = RESTORE_LEARNING_SECONDS if several else math.inf, False
        opened = partial(Replica, scoring=settings.scoring, codec=settings.codec)
        restore = partial(recovery.restore, client, reader, topics, tick, opened)
        while not (restored := restore(learning_seconds=seconds)):
            is_new = True
            if (topics.events, 0) in tps:
                first_snapshot.write(client, reader, writer, settings, topics, self._given, tick)
            else:
                self._poll(POLL_SECONDS)
                tick()
        replica = restored.replica
        self._given.has_begun_group |= is_new
        self._given.check(replica.state.setup, replica.scorer, replica.state.model > 1)
        numbers = _numbers(tps, topics.events)
        tasks = recovery.restore_tasks(client, reader, settings, topics, replica, numbers, tick)
        starts = recovery.starting_positions(client, settings, topics, tps, restored.positions)
        assignment = Assignment(
            client,
            settings,
            topics,
            restored,
            tasks,
            starts,
            self._store,
            self._budget,
            self._given.slips,
            reader,
            writer,
        )
        resources.callback(assignment.close)
        assignment.survey()
        tick()
        self._member.read_from({tp: start.offset for tp, start in starts.items()})
        return assignment


def _numbers(tps: frozenset[TopicPartition], topic: str) -> list[int]:
    return sorted(partition for name, partition in tps if name == topic)


class _Idleness:
    """Idle is the whole group at the end of its input: a dead worker's backlog will be ours."""

    def __init__(
        self, client: Client, settings: Settings, topics: Topics, stop: threading.Event
    ) -> None:
        self._client, self._settings, self._stop = client, settings, stop
        self._tps = topics.partitions(*topics.inputs)
        self._ends: object = None
        self._since = self._check_at = 0.0

    def check(self, is_idle: Callable[[], bool]) -> None:
        """Stops the worker if it and the group have been idle for long enough."""
        limit, now = self._settings.until_idle, time.monotonic()
        if limit is None or now < self._check_at:
            return
        self._check_at = now + IDLE_CHECK_SECONDS
        committed = self._client.committed(self._settings.group, self._tps)
        ends = self._client.offsets(self._tps, "written")
        if not reached(committed, ends):
            self._ends = None
            return
        if ends != self._ends:
            self._ends, self._since = ends, now
        if now - self._since >= limit and is_idle():
            self._stop.set()
