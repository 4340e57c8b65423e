"""The work on one assignment of partitions, from its restore to the next rebalance."""

import logging
import math
import time
from collections import Counter
from collections.abc import Mapping

from streamnb.consumers.clients.base import (
    POLL_MESSAGES,
    Client,
    Member,
    MessageBatch,
    TopicPartition,
    TopicReader,
    Writer,
)
from streamnb.consumers.errors import Outage, Stall
from streamnb.consumers.labels.store import Store
from streamnb.consumers.monitoring.observer import Counts, Health, Report
from streamnb.consumers.monitoring.slips import Slips
from streamnb.consumers.partition.labels import send_to_join
from streamnb.consumers.partition.messages import decode_batch
from streamnb.consumers.partition.outbox import Outbox
from streamnb.consumers.partition.reshaping import MessageReshaper
from streamnb.consumers.partition.task import PartitionTask
from streamnb.consumers.runtime.budget import Budget
from streamnb.consumers.runtime.buffers import RecordQueue, earliest
from streamnb.consumers.runtime.joins import Joins
from streamnb.consumers.runtime.recovery import Restored
from streamnb.consumers.runtime.replication import Follower, Snapshots
from streamnb.consumers.runtime.staleness import Staleness
from streamnb.consumers.runtime.topics import Topics
from streamnb.consumers.settings import Settings
from streamnb.consumers.state.incidents import IncidentNumbers
from streamnb.consumers.state.keys import Keys, parts_of
from streamnb.consumers.state.replica import numbering_of
from streamnb.consumers.state.schema import Commit, Position, Positions, Setup

COMMIT_SECONDS = 0.05
CATCH_UP_LAG = 10_000
# With a backlog, throughput counts for more than latency; less so if others wait for the examples.
CATCH_UP_COMMIT_SECONDS = 1.0
SHARING_COMMIT_SECONDS = 0.1
TURN_POLL_SECONDS = 0.002  # the log has a reader of its own, which must be asked
PROBABILITY_BYTES = 64  # what one adds to a transaction, at the most
SURVEY_SECONDS = 1.0
STALL_SURVEYS = 30  # not seconds, which a slow commit of our own could use up
DECODER_RETRY_SECONDS = 1.0

log = logging.getLogger("streamnb")


class Assignment:
    """Dropping one undoes all that is uncommitted: its successor aborts what was sent."""

    def __init__(
        self,
        client: Client,
        settings: Settings,
        topics: Topics,
        restored: Restored,
        tasks: Mapping[int, PartitionTask],
        starts: Mapping[TopicPartition, Position],
        store: Store,
        budget: Budget,
        slips: Slips,
        reader: TopicReader,
        writer: Writer,
    ) -> None:
        self._client, self._settings, self._topics = client, settings, topics
        self._setup = Setup.of(settings)
        self._replica, self._tasks, self._writer = restored.replica, tasks, writer
        self._queues = {tp: RecordQueue(tp, start.offset) for tp, start in starts.items()}
        joined = [queue for tp, queue in self._queues.items() if tp[0] == topics.join]
        self._inputs = [queue for queue in self._queues.values() if queue not in joined]
        self._inputs.sort(key=lambda queue: queue.tp[0] != topics.events)
        self._joins = Joins(client, settings, topics, store, self._replica, joined, starts)
        self._follower = Follower(reader, topics, self._replica, self._hear)
        self._snapshots = Snapshots(client, settings, topics, restored) if 0 in tasks else None
        self._replica.is_alone = len(starts) == len(topics.partitions(*topics.inputs))
        others = {partition for _, partition in topics.partitions(topics.events)} - tasks.keys()
        interval = settings.commit_interval or 0.0
        self._staleness = Staleness(topics.events, others, bool(topics.labels), interval)
        self._committed: dict[TopicPartition, Position] = {}
        self._keys, self._budget, self._outbox = Keys(), budget, Outbox(topics)
        self._reshaper, self._slips = MessageReshaper(settings), slips
        self._take_model()
        self._dirty_since: float | None = 0.0
        self._must_introduce = True  # with a commit that names all its partitions
        self._survey_at = self._retry_at = self._not_before = self._commit_seconds = 0.0
        self._silences: Counter[TopicPartition] = Counter()

    def close(self) -> None:
        self._joins.close()

    def lag(self) -> dict[TopicPartition, int]:
        return {tp: queue.lag for tp, queue in self._queues.items()}

    def is_idle(self) -> bool:
        """Whether it has nothing to do besides its input."""
        end = self._client.offsets([self._topics.log], "stable")[self._topics.log]
        return not (self._joins.busy or self._is_storing) and self._follower.queue.offset >= end

    @property
    def _is_storing(self) -> bool:
        return self._snapshots is not None and self._snapshots.pending

    def survey(self) -> bool:
        """Asks, now and then, how far each input reaches. Says whether it has asked."""
        if (now := time.monotonic()) < self._survey_at:
            return False
        shapes = self._client.shapes(self._topics.inputs)
        for topic in self._topics.inputs:
            if topic not in shapes or shapes[topic].id != self._topics.shapes[topic].id:
                raise Outage(f"{topic} has been deleted")
        queues = self._queues | {self._topics.log: self._follower.queue}
        for tp, end in self._client.offsets(queues, "stable").items():
            silent = (queues[tp].seconds_unanswered(now) or 0) >= SURVEY_SECONDS
            self._silences[tp] = self._silences[tp] + 1 if silent else 0
            if self._silences[tp] >= STALL_SURVEYS:
                raise Stall(f"nothing has come from partition {tp[1]} of {tp[0]}, though it waits")
            queues[tp].end = end
        events = [queue for queue in self._inputs if queue.tp[0] == self._topics.events]
        self._staleness.note_survey(sum(q.lag for q in events), sum(q.end for q in events))
        self._survey_at = time.monotonic() + SURVEY_SECONDS
        return True

    def work(self, batches: list[MessageBatch], member: Member) -> bool:
        """Handles some of the messages fetched so far. Says whether there may be more to do."""
        if self._snapshots and self._dirty_since is None:
            self._snapshots.consider()
        for batch in batches:
            self._queues[batch.tp].add(batch)
        followed = self._follower.turn(any(self._inputs), self._dirty_since is None)
        if self._model != self._replica.state.model:
            self._take_model()
            log.info("the group's model is now %s", self._replica.model_id)
        self._replica.follow(self._setup, self._stream_time())
        worked = self._joins.turn(self._outbox, self._budget.bytes)
        worked |= self._take_input()
        self._publish_errors()
        for queue in self._queues.values():
            queue.throttle(member, len(self._queues))
        pending = self._outbox.size or self._must_introduce or self._is_storing
        if self._dirty_since is None and (worked or batches or pending):
            self._dirty_since = time.monotonic()
        return worked or followed

    def _take_input(self) -> bool:
        out, room = self._outbox, self._budget.bytes - self._outbox.size
        classes = len(self._replica.classes.known)
        most = min(
            POLL_MESSAGES, self._unshared_room(), 1 + room // PROBABILITY_BYTES // (1 + classes)
        )
        if most <= 0 or time.monotonic() < self._retry_at or self._staleness.must_wait():
            return False
        lead = round(self._staleness.label_lead)
        for queue in self._inputs:
            queue.lead = lead if queue.tp[0] == self._topics.labels else 0
        runs = earliest(self._inputs, int(most), room / 2)
        for queue, batch in runs:
            try:
                decoded = decode_batch(batch, self._settings.decoder, out)
            except Outage as error:
                log.warning("can't decode a message for now: %s", error)
                self._retry_at = time.monotonic() + DECODER_RETRY_SECONDS
                break
            decoded = self._reshaper.apply(decoded, out)
            if queue.tp[0] == self._topics.events:
                self._slips.note_events(decoded)
                self._tasks[queue.tp[1]].score(decoded, out)
            else:
                send_to_join(decoded, self._replica, self._settings, out)
            queue.advance(len(batch.offsets))
        return bool(runs)

    def _unshared_room(self) -> float:
        if self._reshaper.seconds_in_doubt():
            return math.inf  # no commit would come to make room
        return self._staleness.limit(self._replica.state.events) - self._outbox.counts.events

    def _hear(self, key: bytes, commit: Commit) -> None:
        writer = parts_of(key)[0]
        if writer != self._keys.writer and self._staleness.hear(writer, commit):
            self._must_introduce = True

    def _take_model(self) -> None:
        """At first, and when the group's is replaced."""
        replica = self._replica
        self._model = replica.state.model
        self._incidents = IncidentNumbers(replica.scorer, replica.state.incidents, 1)
        self._alerted_before, self._alerted = replica.state.alerted, -1
        for task in self._tasks.values():
            task.take_model()

    def _stream_time(self) -> float:
        times = [task.scorer.clock.now for task in self._tasks.values()]
        return max((time for time in times if not math.isnan(time)), default=math.nan)

    def _publish_errors(self) -> None:
        """Every replica sees the same errors and responds to them. One tells of it."""
        alerts, alone = (
            self._replica.scorer.alerts,
            len(self._topics.partitions(self._topics.events)) == 1,
        )
        for alert in alerts if 0 in self._tasks else ():
            if alert.since > self._alerted_before:  # or an earlier owner has told of this change
                self._tasks[0].publish(alert, 0 if alone else None, self._incidents, self._outbox)
                self._alerted = alert.at
        alerts.clear()

    def seconds_to_wait(self) -> float:
        """For messages, when there was nothing to do."""
        is_held = self._staleness.must_wait() and any(self._inputs)
        return min(self.seconds_to_commit(), TURN_POLL_SECONDS if is_held else math.inf)

    def seconds_to_commit(self) -> float:
        if self._reshaper.seconds_in_doubt():
            return math.inf  # only further events can settle it
        if self._dirty_since is None:
            return math.inf
        due = max(self._dirty_since + self._interval(), self._not_before)
        return max(0.0, due - time.monotonic())

    def _interval(self) -> float:
        out, staleness = self._outbox, self._staleness
        if out.size >= self._budget.bytes or self._unshared_room() <= 0 or self._joins.full:
            return 0.0
        is_behind = sum(queue.lag for queue in self._inputs) > CATCH_UP_LAG
        if not is_behind and staleness.is_urgent(max(out.counts.events, len(out.labels))):
            return 0.0
        interval = COMMIT_SECONDS if self._settings.commit_interval is None else 0.0
        if is_behind:
            interval = SHARING_COMMIT_SECONDS if staleness.is_shared else CATCH_UP_COMMIT_SECONDS
        if any(self._queues.values()):
            interval = max(interval, self._commit_seconds)  # or slow commits leave no time to work
        return interval

    def _positions(self) -> dict[TopicPartition, Position]:
        positions = self._joins.positions() | {q.tp: Position(q.offset) for q in self._inputs}
        for tp, position in positions.items():
            position.topic_id = self._topics.shapes[tp[0]].id
        return positions

    def commit(self, credentials: object, last: bool = False) -> Report | None:
        """Writes outputs, state and offsets as one. If it raises, the assignment is void."""
        self._settings.reshaper.check()
        started, out, positions = time.monotonic(), self._outbox, self._positions()
        known = {} if self._must_introduce else self._committed
        changed = {tp: at for tp, at in positions.items() if at != known.get(tp)}
        self._dirty_since, self._must_introduce = None, False
        for partition, task in self._tasks.items():
            out.put_all((self._topics.state, partition), task.save(started, last))
        if self._snapshots:
            self._snapshots.send(out, self._budget.bytes / 2)
        if not (changed or out.size):
            return None
        commit = self._log(changed, out)

        self._not_before = time.monotonic() + (self._settings.commit_interval or 0.0)
        self._writer.begin()
        out.send(self._writer)
        # Stored first: a successor that finds no open transaction in the log then knows that none
        # can still commit, because the next step fails once the group has moved on.
        self._writer.flush()
        offsets = {tp: at.offset for tp, at in (changed or positions).items()}
        self._writer.send_offsets(offsets, credentials)
        self._writer.commit()

        self._commit_seconds = seconds = time.monotonic() - started
        self._slips.note_commit(out, self._replica.scorer)
        self._budget.note(out.size, seconds)
        self._staleness.note_commit(seconds, out.labels, commit)
        self._outbox, self._committed = Outbox(self._topics), positions
        return self.report(seconds, out)

    def _log(self, changed: Mapping[TopicPartition, Position], out: Outbox) -> Commit:
        replica, positions = self._replica, Positions()
        for (topic, partition), position in changed.items():
            positions.setdefault(topic, {})[partition] = position
        behind = [queue.time_reached for queue in self._inputs if queue.lag or queue]
        commit = Commit(
            self._setup,
            self._stream_time(),
            numbering_of(replica.scorer),
            [],
            positions,
            events=out.counts.events,
            alerted=self._alerted,
            incidents=out.incidents,
            written=time.time(),
            model=replica.state.model,
            counts=out.counts.flat(),
            reached=min(behind, default=None),
            bursty=bool(self._staleness.bursts),
        )
        out.pack_entries(self._keys, commit, replica.scorer.label(self._settings.default_label))
        replica.state.ahead.update(out.pack_examples(self._keys, commit))
        return commit

    def store_joins(self) -> None:
        """After each commit. If it raises, the assignment is void."""
        self._joins.flush()

    def report(self, seconds: float, out: Outbox | None = None) -> Report:
        out = out or Outbox(self._topics)
        scorers = {partition: task.scorer for partition, task in self._tasks.items()}
        return Report(seconds, out.counts, out.alerts, self.lag(), scorers)

    def health(self) -> Health:
        waiting, metrics = self._committed.values(), self._replica.scorer.metrics
        totals = Counts.from_flat(self._replica.state.counts)  # under earlier models too
        return Health(
            waiting_events=sum(position.events for position in waiting),
            waiting_labels=sum(position.labels for position in waiting),
            learning_lag=self._follower.seconds_behind,
            events=self._replica.state.events,
            labels=max(metrics.labelled, totals.labels[self._settings.outcome]),
            classes=len(self._replica.classes.known),
        )
