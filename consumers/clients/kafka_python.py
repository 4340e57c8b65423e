"""The default client, kafka-python."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import repeat
from typing import Any
from uuid import UUID

from kafka import (
    ConsumerRebalanceListener,
    KafkaAdminClient,
    KafkaConsumer,
    KafkaProducer,
    OffsetAndMetadata,
    errors,
)
from kafka import TopicPartition as ClientPartition
from kafka.admin import ConfigResource
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.protocol.consumer import IsolationLevel, OffsetSpec

from streamnb.consumers.clients import base
from streamnb.consumers.clients.base import Edge, Headers, MessageBatch, Shape, TopicPartition
from streamnb.consumers.clients.kafka_python_access import access_config, open_admin
from streamnb.consumers.clients.kafka_python_records import mend
from streamnb.consumers.clients.watchdog import within
from streamnb.consumers.errors import Outage, Refusal
from streamnb.consumers.settings import Connection

REQUEST_MS = int(base.REQUEST_SECONDS * 1000)
REJOIN_POLL_SECONDS = 0.5


def connection_config(connection: Connection, role: Any) -> dict[str, Any]:
    """What the admin client, the consumers and the producers all get."""
    return {
        "bootstrap_servers": [address.strip() for address in connection.brokers.split(",")],
        "client_id": "streamnb",
        "bootstrap_timeout_ms": int(base.CONNECT_SECONDS * 1000),
        "request_timeout_ms": REQUEST_MS,
        "reconnect_backoff_max_ms": 1000,
        "metadata_max_age_ms": base.METADATA_AGE_MS,
        **access_config(connection, role),
    }


def consumer_config(connection: Connection) -> dict[str, Any]:
    return {
        "fetch_max_wait_ms": base.FETCH_WAIT_MS,
        "max_poll_records": base.POLL_MESSAGES,
        "metrics_enabled": False,
        **connection_config(connection, KafkaConsumer),
        "isolation_level": "read_committed",
        "enable_auto_commit": False,
        "auto_offset_reset": "none",
        "allow_auto_create_topics": False,
        # Workers of format 1 use the range assignor, so the broker keeps the two kinds apart.
        "partition_assignment_strategy": [RoundRobinPartitionAssignor],
    }


def producer_config(connection: Connection) -> dict[str, Any]:
    return {
        "batch_size": base.PRODUCE_BATCH_BYTES,
        "linger_ms": 100,
        "retry_backoff_ms": 20,
        "max_block_ms": REQUEST_MS,
        "metrics_enabled": False,
        **connection_config(connection, KafkaProducer),
        "max_request_size": base.MAX_SEND_BYTES,
        "enable_idempotence": True,
        "allow_auto_create_topics": False,
    }


@contextmanager
def _translated(making_topic: bool = False) -> Iterator[None]:
    try:
        yield
    except errors.KafkaConfigurationError as error:
        raise Refusal(f"kafka-python refuses a client setting: {error}") from None
    except errors.KafkaError as error:
        # A transaction's error may come inside a general one, with its code only in the text.
        inner = re.search(r"\[Error (\d+)\]", str(error))
        code = getattr(error, "errno", None) or (int(inner[1]) if inner else None)
        raise base.failure(code, error, making_topic) from error


def _within(seconds: float, call: Callable[..., object], *arguments: object) -> Any:
    with _translated():
        return within(seconds, call, *arguments)


def _ask(call: Callable[..., object], *arguments: object, **keywords: object) -> Any:
    return _within(base.REQUEST_SECONDS, lambda: call(*arguments, **keywords))


class KafkaPythonClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._admin = open_admin(connection, connection_config(connection, KafkaAdminClient))

    def shapes(self, topics: Collection[str]) -> dict[str, Shape]:
        shapes = {}
        for topic in _ask(self._admin.describe_topics, list(topics)):
            if not (code := topic["error_code"]):
                partitions, id = topic["partitions"], topic.get("topic_id")
                replicas, id = len(partitions[0]["replica_nodes"]), UUID(str(id)).int if id else 0
                shapes[topic["name"]] = Shape(len(partitions), replicas, id % 2**64)
            elif code != errors.UnknownTopicOrPartitionError.errno:
                raise base.failure(code, f"{topic['name']}: {errors.for_code(code).__name__}")
        return shapes

    def config(self, topic: str) -> dict[str, str]:
        resources = [ConfigResource("topic", topic)]
        described = _ask(self._admin.describe_configs, resources, config_filter="all")
        return {name: entry["value"] for name, entry in described["topic"][topic].items()}

    def create(self, topic: str, shape: Shape, config: Mapping[str, str]) -> None:
        def create() -> None:
            counts = {"num_partitions": shape.partitions, "replication_factor": shape.replicas}
            with _translated(making_topic=True), suppress(errors.TopicAlreadyExistsError):
                self._admin.create_topics({topic: {**counts, "configs": dict(config)}})

        _ask(create)

    def grow(self, topic: str, partitions: int) -> None:
        _ask(_translated(making_topic=True)(self._admin.create_partitions), {topic: partitions})

    def offsets(self, tps: Collection[TopicPartition], edge: Edge) -> dict[TopicPartition, int]:
        spec = OffsetSpec.EARLIEST if edge == "first" else OffsetSpec.LATEST
        level = (
            IsolationLevel.READ_COMMITTED if edge == "stable" else IsolationLevel.READ_UNCOMMITTED
        )
        specs = {ClientPartition(*tp): spec for tp in tps}
        found = _ask(self._admin.list_partition_offsets, specs, level)
        return {tp: found[tp].offset for tp in tps}

    def committed(self, group: str, tps: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        found = _ask(self._admin.list_group_offsets, group)[group]
        return {tp: found[tp].offset for tp in tps if tp in found}

    def members(self, group: str) -> list[str]:
        found = _ask(self._admin.describe_groups, [group])[group]
        if found["error"] and "GroupIdNotFound" not in found["error"]:
            raise Outage(found["error"])
        return [member["client_host"] for member in found["members"]]

    def reader(self, group: str) -> base.TopicReader:
        return _Reader(consumer_config(self._connection))

    def member(self, group: str, topics: Sequence[str], session_timeout: float) -> base.Member:
        config = consumer_config(self._connection) | {
            "group_id": group,
            "group_instance_id": self._connection.instance_id,
            "session_timeout_ms": int(session_timeout * 1000),
            "heartbeat_interval_ms": int(session_timeout * 100),
        }
        member = _Member(config, topics)
        member.read_headers(self._connection.header_names)
        return member

    def writer(self, transactional_id: str | None, timeout: float) -> base.Writer:
        return _Writer(producer_config(self._connection), transactional_id, timeout)

    def close(self) -> None:
        self._admin.close()


class _Reader:
    def __init__(self, config: dict[str, Any]) -> None:
        with _translated():
            self._consumer = KafkaConsumer(**config)
        mend(self._consumer)
        self._positions: dict[TopicPartition, int] = {}
        self._header_names: tuple[str, ...] = ()

    def read_headers(self, names: tuple[str, ...]) -> None:
        self._header_names = names
        mend(self._consumer, names)

    def read_from(self, offsets: Mapping[TopicPartition, int]) -> None:
        with _translated():
            self._consumer.assign([ClientPartition(*tp) for tp in offsets])
            self._seek(offsets)

    def _seek(self, offsets: Mapping[TopicPartition, int]) -> None:
        self._positions = dict(offsets)
        for tp, offset in offsets.items():
            self._consumer.seek(ClientPartition(*tp), offset)

    def poll(self, timeout: float) -> list[MessageBatch]:
        batches = []
        with _translated():
            fetched = self._consumer.poll(timeout * 1000)
            for tp, before in self._positions.items():
                records = fetched.get(tp, ())
                position = self._consumer.position(ClientPartition(*tp), REQUEST_MS)
                if position is None:
                    raise Outage(f"lost the position in {tp[0]}")
                if position != before:
                    self._positions[tp] = position
                    keys = [record.key for record in records]
                    values = [record.value for record in records]
                    offsets = [record.offset for record in records]
                    times = [record.timestamp for record in records]
                    headers = {
                        record.offset: base.headers_named(self._header_names, record.headers)
                        for record in (records if self._header_names else ())
                        if record.headers
                    }
                    batches.append(
                        MessageBatch(tp, keys, values, offsets, times, position, headers)
                    )
        return batches

    def close(self) -> None:
        with suppress(Outage, Refusal):
            _within(base.CONNECT_SECONDS, self._consumer.close, False, 2000)


class _Member(_Reader, ConsumerRebalanceListener):  # type: ignore[misc]
    """The listener's methods run on the client's own thread, while `poll` waits for them."""

    def __init__(self, config: dict[str, Any], topics: Sequence[str]) -> None:
        super().__init__(config)
        self.assignment: frozenset[TopicPartition] | None = None
        self.changes = 0
        self._credentials: Any = None
        self._consumer.subscribe(list(topics), listener=self)

    def on_partitions_assigned(self, assigned: Collection[ClientPartition]) -> None:
        self._consumer.pause(*assigned)
        for tp in assigned:
            # With no position, every poll would ask for the group's offsets.
            self._consumer.seek(tp, 0)
        # Asked later, an evicted member gets generation -1, which the broker doesn't fence.
        self._credentials = self._consumer.group_metadata()
        self._note(frozenset((topic, partition) for topic, partition in assigned))

    def on_partitions_revoked(self, revoked: Collection[ClientPartition]) -> None:
        self._note(None)

    def on_partitions_lost(self, lost: Collection[ClientPartition]) -> None:
        self._note(None)

    def _note(self, assignment: frozenset[TopicPartition] | None) -> None:
        self.assignment = assignment
        self.changes += 1
        self._positions = {}

    def read_from(self, offsets: Mapping[TopicPartition, int]) -> None:
        self._seek(offsets)
        for tp in offsets:
            self.resume(tp)

    def poll(self, timeout: float) -> list[MessageBatch]:
        batches = super().poll(timeout) if self.assignment is not None else []
        if self.assignment is None:
            # A join that completes between two polls is dropped, so stay inside one.
            super().poll(REJOIN_POLL_SECONDS)
        return batches

    def pause(self, tp: TopicPartition) -> None:
        self._consumer.pause(ClientPartition(*tp))

    def resume(self, tp: TopicPartition) -> None:
        self._consumer.resume(ClientPartition(*tp))

    def credentials(self) -> object:
        if self.assignment is None or self._credentials.generation_id < 0:
            raise Outage("no longer a member of the group")
        return self._credentials


class _Writer:
    def __init__(
        self, config: dict[str, Any], transactional_id: str | None, timeout: float
    ) -> None:
        self._timeout = timeout
        self._unconfirmed: list[Any] = []
        with _translated():
            self._producer = KafkaProducer(
                **config,
                transactional_id=transactional_id,
                transaction_timeout_ms=int(timeout * 1000),
            )
        if transactional_id:
            try:
                _within(timeout, self._producer.init_transactions)
            except BaseException:
                self.close()
                raise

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
        send = self._producer.send
        with _translated():
            self._unconfirmed += [
                send(topic, value, key, extra, partition)
                for key, value, extra in zip(keys, values, headers or repeat(None), strict=False)
            ]

    def flush(self) -> None:
        sent, self._unconfirmed = self._unconfirmed, []
        with _translated():
            self._producer.flush(self._timeout)
            for future in sent:
                if not future.succeeded():
                    future.get(self._timeout)

    def send_offsets(self, offsets: Mapping[TopicPartition, int], credentials: object) -> None:
        wrapped = {
            ClientPartition(*tp): OffsetAndMetadata(offset, "", -1)
            for tp, offset in offsets.items()
        }
        _within(self._timeout, self._producer.send_offsets_to_transaction, wrapped, credentials)

    def commit(self) -> None:
        _within(self._timeout, self._producer.commit_transaction)

    def close(self) -> None:
        # Closing flushes first, and gives up on stopping its thread if that raises.
        try:
            self._producer.close(timeout=0)
        except errors.KafkaError:
            self._producer._sender.force_close()
            self._producer._closed = True
