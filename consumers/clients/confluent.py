"""The fast client, confluent-kafka."""

import logging
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, repeat
from typing import Any

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicCollection,
)
from confluent_kafka import TopicPartition as ClientPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    ConfigResource,
    OffsetSpec,
)
from confluent_kafka.cimpl import NewPartitions, NewTopic

from streamnb.consumers.clients import base
from streamnb.consumers.clients.base import (
    REQUEST_SECONDS,
    Edge,
    Headers,
    MessageBatch,
    Shape,
    TopicPartition,
)
from streamnb.consumers.clients.confluent_access import access_config, open_admin, opened
from streamnb.consumers.clients.watchdog import within
from streamnb.consumers.errors import Outage
from streamnb.consumers.settings import Connection

SEND_OFFSETS_SECONDS = 10.0


def connection_config(connection: Connection) -> dict[str, Any]:
    """What the admin client, the consumers and the producers all get."""
    return {
        "bootstrap.servers": connection.brokers,
        "client.id": "streamnb",
        "logger": logging.getLogger("confluent_kafka"),
        "reconnect.backoff.max.ms": 1000,
        "topic.metadata.refresh.interval.ms": base.METADATA_AGE_MS,
        "socket.nagle.disable": True,
        **access_config(connection),
        "allow.auto.create.topics": False,
    }


def consumer_config(connection: Connection) -> dict[str, Any]:
    return {
        "fetch.wait.max.ms": base.FETCH_WAIT_MS,
        "fetch.queue.backoff.ms": 10,
        "queued.min.messages": 20_000,
        "queued.max.messages.kbytes": 16 << 10,
        **connection_config(connection),
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "enable.auto.offset.store": False,
        "auto.offset.reset": "error",
        # The end-of-partition event is what moves a position past trailing markers.
        "enable.partition.eof": True,
        # Workers of format 1 use the range assignor, so the broker keeps the two kinds apart.
        "group.protocol": "classic",
        "partition.assignment.strategy": "roundrobin",
    }


def producer_config(connection: Connection) -> dict[str, Any]:
    return {
        "batch.size": base.PRODUCE_BATCH_BYTES,
        "linger.ms": 100,
        "retry.backoff.ms": 20,
        **connection_config(connection),
        "compression.type": connection.compression or "none",
        "message.max.bytes": base.MAX_SEND_BYTES,
        "queue.buffering.max.messages": 0,  # no limit: callers flush
        "enable.idempotence": True,
        "partitioner": "murmur2_random",
        "delivery.report.only.error": True,
    }


logging.getLogger("confluent_kafka").addHandler(logging.NullHandler())


def _failure(error: KafkaError, making_topic: bool = False) -> Exception:
    return base.failure(error.code(), error.str(), making_topic)


@contextmanager
def _translated(*tolerated: int, making_topic: bool = False) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        if error.args[0].code() not in tolerated:
            raise _failure(error.args[0], making_topic) from error
    except SystemError as error:
        # A producer that was fenced during `flush` calls back with its exception already set.
        raise Outage(str(error.__cause__ or error)) from error


def _partitions(offsets: Mapping[TopicPartition, int]) -> list[ClientPartition]:
    return [ClientPartition(*tp, offset) for tp, offset in offsets.items()]


class ConfluentClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._admin = open_admin(connection, connection_config(connection))
        self._onlookers: dict[str, Consumer] = {}  # by group; they never join it

    def shapes(self, topics: Collection[str]) -> dict[str, Shape]:
        shapes = {}
        asked = TopicCollection(list(topics))
        for name, future in self._admin.describe_topics(
            asked, request_timeout=REQUEST_SECONDS
        ).items():
            with _translated(KafkaError.UNKNOWN_TOPIC_OR_PART):
                topic = future.result()
                id = topic.topic_id.get_least_significant_bits() % 2**64
                replicas = len(topic.partitions[0].replicas)
                shapes[name] = Shape(len(topic.partitions), replicas, id)
        return shapes

    def config(self, topic: str) -> dict[str, str]:
        resource = ConfigResource(ConfigResource.Type.TOPIC, topic)
        with _translated():
            futures = self._admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)
            return {name: entry.value for name, entry in futures[resource].result().items()}

    def create(self, topic: str, shape: Shape, config: Mapping[str, str]) -> None:
        new = NewTopic(topic, shape.partitions, shape.replicas, config=dict(config))
        with _translated(KafkaError.TOPIC_ALREADY_EXISTS, making_topic=True):
            self._admin.create_topics([new], request_timeout=REQUEST_SECONDS)[topic].result()

    def grow(self, topic: str, partitions: int) -> None:
        new = NewPartitions(topic, partitions)
        with _translated(making_topic=True):
            self._admin.create_partitions([new], request_timeout=REQUEST_SECONDS)[topic].result()

    def offsets(self, tps: Collection[TopicPartition], edge: Edge) -> dict[TopicPartition, int]:
        try:
            return self._offsets(tps, edge)
        except Outage:
            # Once a leader has changed, the admin client keeps to the old epoch until told to look.
            with _translated():
                for topic in {topic for topic, _ in tps}:
                    self._admin.list_topics(topic, REQUEST_SECONDS)
            return self._offsets(tps, edge)

    def _offsets(self, tps: Collection[TopicPartition], edge: Edge) -> dict[TopicPartition, int]:
        spec = OffsetSpec.earliest() if edge == "first" else OffsetSpec.latest()  # type: ignore[no-untyped-call]
        level = (
            IsolationLevel.READ_COMMITTED if edge == "stable" else IsolationLevel.READ_UNCOMMITTED
        )
        self._admin.poll(0)  # or its log lines pile up
        with _translated():
            futures = self._admin.list_offsets(
                {ClientPartition(*tp): spec for tp in tps},
                isolation_level=level,
                request_timeout=REQUEST_SECONDS,
            )
            return {(p.topic, p.partition): future.result().offset for p, future in futures.items()}

    def committed(self, group: str, tps: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        # After a broker's restart the admin client's own call times out, or aborts the process.
        if group not in self._onlookers:
            # Reading committed, it would wait for the group's open transactions.
            own = {"group.id": group, "isolation.level": "read_uncommitted"}
            self._onlookers[group] = opened(Consumer, consumer_config(self._connection) | own)
        onlooker = self._onlookers[group]
        with _translated():
            onlooker.poll(0)  # or its log lines pile up
            found = onlooker.committed([ClientPartition(*at) for at in tps], REQUEST_SECONDS)
        for at in found:
            if at.error:
                raise _failure(at.error)
        return {(at.topic, at.partition): at.offset for at in found if at.offset >= 0}

    def members(self, group: str) -> list[str]:
        with _translated(KafkaError.GROUP_ID_NOT_FOUND):
            futures = self._admin.describe_consumer_groups([group], request_timeout=REQUEST_SECONDS)
            return [member.host for member in futures[group].result().members]
        return []

    def reader(self, group: str) -> base.TopicReader:
        # librdkafka wants a group even of a consumer that never joins, and one that it may use.
        return _Reader(consumer_config(self._connection) | {"group.id": group})

    def member(self, group: str, topics: Sequence[str], session_timeout: float) -> base.Member:
        config = consumer_config(self._connection) | {
            "group.id": group,
            "session.timeout.ms": int(session_timeout * 1000),
            "heartbeat.interval.ms": int(session_timeout * 100),
        }
        if self._connection.instance_id:
            config["group.instance.id"] = self._connection.instance_id
        member = _Member(config, topics)
        member.header_names = self._connection.header_names
        return member

    def writer(self, transactional_id: str | None, timeout: float) -> base.Writer:
        return _Writer(producer_config(self._connection), transactional_id, timeout)

    def close(self) -> None:
        for onlooker in self._onlookers.values():
            with suppress(KafkaException):
                onlooker.close()
        del self._admin  # it has no close of its own, and ends with its last reference


class _Reader:
    header_names: tuple[str, ...] = ()

    def __init__(self, config: dict[str, Any]) -> None:
        self._consumer = opened(Consumer, config)

    def read_from(self, offsets: Mapping[TopicPartition, int]) -> None:
        with _translated():
            self._consumer.assign(_partitions(offsets))

    def poll(self, timeout: float) -> list[MessageBatch]:
        with _translated():
            # A large consume waits out its timeout unless it fills, so wait for one message only.
            messages = self._consumer.consume(base.POLL_MESSAGES, 0) or self._consumer.consume(
                1, timeout
            )
        return [
            self._batch(list(run))
            for _, of_topic in groupby(messages, Message.topic)
            for _, of_partition in groupby(of_topic, Message.partition)
            for run in _split_at_events(list(of_partition))
        ]

    def _batch(self, run: list[Any]) -> MessageBatch:
        last = run[-1]
        tp = (last.topic(), last.partition())
        if error := last.error():
            if error.code() != KafkaError._PARTITION_EOF:
                raise _failure(error)
            return MessageBatch(tp, [], [], [], [], last.offset())
        keys, values = list(map(Message.key, run)), list(map(Message.value, run))
        offsets: list[Any] = list(range(last.offset() + 1 - len(run), last.offset() + 1))
        if offsets[0] != run[0].offset():
            offsets = list(map(Message.offset, run))
        times = [message.timestamp()[1] for message in run]
        headers = _headers(run, self.header_names) if self.header_names else {}
        return MessageBatch(tp, keys, values, offsets, times, offsets[-1] + 1, headers)

    def close(self) -> None:
        with suppress(KafkaException):
            self._consumer.close()


def _headers(messages: list[Any], names: Collection[str]) -> dict[int, dict[str, bytes]]:
    found = {}
    for message in messages:
        try:
            if pairs := message.headers():
                found[message.offset()] = base.headers_named(names, pairs)
        except (SystemError, UnicodeError):
            # The client gives none of them if one's name isn't UTF-8, and crashes if asked again.
            continue
    return found


def _split_at_events(messages: list[Any]) -> list[list[Any]]:
    """Puts each error or end-of-partition event in a run of its own."""
    if not any(map(Message.error, messages)):
        return [messages]
    runs = groupby(messages, lambda message: message.error() and id(message))
    return [list(run) for _, run in runs]


class _Member(_Reader):
    def __init__(self, config: dict[str, Any], topics: Sequence[str]) -> None:
        super().__init__(config)
        self.assignment: frozenset[TopicPartition] | None = None
        self.changes = 0
        self._credentials: object = None
        self._consumer.subscribe(
            list(topics), on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._revoked
        )

    def _assigned(self, consumer: Consumer, partitions: list[ClientPartition]) -> None:
        consumer.assign([])
        self._credentials = consumer.consumer_group_metadata()
        self.assignment = frozenset((tp.topic, tp.partition) for tp in partitions)
        self.changes += 1

    def _revoked(self, consumer: Consumer, partitions: list[ClientPartition]) -> None:
        self.assignment = None
        self.changes += 1

    def read_from(self, offsets: Mapping[TopicPartition, int]) -> None:
        with _translated():
            self._consumer.resume(_partitions(offsets))  # a pause outlives a rebalance
        super().read_from(offsets)

    def pause(self, tp: TopicPartition) -> None:
        with _translated():
            self._consumer.pause([ClientPartition(*tp)])

    def resume(self, tp: TopicPartition) -> None:
        with _translated():
            self._consumer.resume([ClientPartition(*tp)])

    def credentials(self) -> object:
        if self.assignment is None:
            raise Outage("no longer a member of the group")
        return self._credentials


class _Writer:
    def __init__(
        self, config: dict[str, Any], transactional_id: str | None, timeout: float
    ) -> None:
        self._timeout = timeout
        failures: list[KafkaError] = []
        self._failures = failures
        config["on_delivery"] = lambda error, _: failures.append(error)
        if transactional_id:
            config["transactional.id"] = transactional_id
            config["transaction.timeout.ms"] = int(timeout * 1000)
        self._producer = opened(Producer, config)
        if transactional_id:
            with _translated():
                self._producer.init_transactions(timeout)

    def begin(self) -> None:
        with _translated():
            self._producer.begin_transaction()

    def send(
        self,
        topic: str,
        partition: int | None,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] | None = None,
    ) -> None:
        produce: Any = self._producer.produce
        where = -1 if partition is None else partition
        with _translated():
            if headers is None:
                deque(map(produce, repeat(topic), values, keys, repeat(where)), maxlen=0)
            else:
                for key, value, extra in zip(keys, values, headers, strict=True):
                    produce(topic, value, key, where, headers=extra)

    def flush(self) -> None:
        with _translated():
            unsent = self._producer.flush(self._timeout)
        if self._failures:
            raise _failure(self._failures[0])
        if unsent:
            raise Outage(f"no answer from the broker in {self._timeout:g} s")

    def send_offsets(self, offsets: Mapping[TopicPartition, int], credentials: object) -> None:
        # It ignores its own timeout if the group's coordinator has restarted.
        send = self._producer.send_offsets_to_transaction
        with _translated():
            within(SEND_OFFSETS_SECONDS, send, _partitions(offsets), credentials, self._timeout)

    def commit(self) -> None:
        with _translated():
            self._producer.commit_transaction(self._timeout)

    def close(self) -> None:
        with suppress(KafkaException):
            self._producer.purge(blocking=False)
        del self._producer
