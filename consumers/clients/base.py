"""What streamnb needs of a Kafka client. Every method raises only Outage or Refusal."""

import re
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from streamnb.consumers.errors import Forbidden, Outage, Refusal

TopicPartition = tuple[str, int]  # a topic and one of its partitions
Headers = list[tuple[str, bytes]]
# The first offset kept; the end of what is committed or aborted; the end of what is written.
Edge = Literal["first", "stable", "written"]

CONNECT_SECONDS = 6.0
REQUEST_SECONDS = 20.0
FETCH_WAIT_MS = 50
METADATA_AGE_MS = 30_000
POLL_MESSAGES = 500  # few enough to stay in the processor's cache
PRODUCE_BATCH_BYTES = 512 << 10
MAX_SEND_BYTES = 2 << 20


@dataclass(slots=True)
class MessageBatch:
    """Consecutive committed messages of one partition, by column. It may hold none."""

    tp: TopicPartition
    keys: list[bytes | None]
    values: list[bytes | None]
    offsets: list[int]
    timestamps: list[int]
    position: int  # where reading goes on: past any transaction markers that followed
    # By offset, those of the connection's `header_names` that a message has.
    headers: Mapping[int, Mapping[str, bytes]] = field(default_factory=dict)

    def part(self, start: int, stop: int) -> "MessageBatch":
        span = slice(start, stop)
        columns = self.keys[span], self.values[span], self.offsets[span], self.timestamps[span]
        position = self.offsets[stop] if stop < len(self.offsets) else self.position
        return MessageBatch(self.tp, *columns, position, self.headers)

    def before(self, offset: int) -> "MessageBatch":
        return self if self.position <= offset else self.part(0, bisect_left(self.offsets, offset))


class Shape(NamedTuple):
    partitions: int
    replicas: int
    id: int = (
        0  # the lower half of Kafka's, or 0 if it gives none. A recreated topic has a new one.
    )


class TopicReader(Protocol):
    """Reads committed messages."""

    def read_from(self, offsets: Mapping[TopicPartition, int]) -> None:
        """Reads these partitions, and no others."""

    def poll(self, timeout: float) -> list[MessageBatch]: ...

    def close(self) -> None: ...


class Member(TopicReader, Protocol):
    """A member of a consumer group. After each rebalance it reads nothing until `read_from`."""

    assignment: frozenset[TopicPartition] | None  # None while the group rebalances
    changes: int  # rises, during `poll`, whenever `assignment` is set

    def pause(self, tp: TopicPartition) -> None: ...

    def resume(self, tp: TopicPartition) -> None: ...

    def credentials(self) -> object:
        """What proves to the broker that the assignment still holds."""


class Writer(Protocol):
    """A producer. After any failure it is closed, never used again."""

    def begin(self) -> None: ...

    def send(
        self,
        topic: str,
        partition: int | None,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] | None = None,
    ) -> None:
        """Without a partition, keys are placed as Kafka's Java client places them."""

    def flush(self) -> None:
        """Returns only if the broker has stored everything sent."""

    def send_offsets(self, offsets: Mapping[TopicPartition, int], credentials: object) -> None: ...

    def commit(self) -> None: ...

    def close(self) -> None: ...


class Client(Protocol):
    def shapes(self, topics: Collection[str]) -> dict[str, Shape]:
        """Leaves out the topics that don't exist."""

    def config(self, topic: str) -> dict[str, str]: ...

    def create(self, topic: str, shape: Shape, config: Mapping[str, str]) -> None:
        """Does nothing if the topic exists. -1 in the shape means the cluster's default.

        Raises Forbidden if the cluster objects to the shape or the settings.
        """

    def grow(self, topic: str, partitions: int) -> None: ...

    def offsets(self, tps: Collection[TopicPartition], edge: Edge) -> dict[TopicPartition, int]: ...

    def committed(self, group: str, tps: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        """The group's offsets, where it has any."""

    def members(self, group: str) -> list[str]:
        """The host of each member of the group."""

    def reader(self, group: str) -> TopicReader:
        """It neither joins the group nor commits."""

    def member(self, group: str, topics: Sequence[str], session_timeout: float) -> Member: ...

    def writer(self, transactional_id: str | None, timeout: float) -> Writer:
        """Aborts the open transaction of any earlier writer with that id, and shuts it out."""

    def close(self) -> None: ...


_OTHER_PROTOCOL, _INVALID_CONFIG, _POLICY_VIOLATION, _FENCED_INSTANCE = 23, 40, 44, 82
# librdkafka reports the last of those as a fatal error of its own, with this text.
_FENCED_INSTANCE_TEXT = re.compile("Static consumer fenced|FencedInstanceId")
# Kafka's error codes that no retry mends.
_REFUSED = {
    10: "a message is larger than the topic's max.message.bytes",
    17: "the topic name is invalid",
    18: "a batch is larger than the topic's segment.bytes",
    26: "the session timeout is outside the broker's group.min/max.session.timeout.ms",
    29: "not authorized for the topic",
    30: "not authorized for the group",
    31: "not authorized on the cluster",
    33: "the broker doesn't offer this SASL mechanism",
    35: "the broker is too old",
    38: "the cluster has too few brokers for the topic's replicas",
    50: "the transaction timeout is above the broker's transaction.max.timeout.ms",
    53: "not authorized for the transactional id",
    _FENCED_INSTANCE: "another worker has this one's group.instance.id; give each its own",
    87: "the broker rejects a message (a compacted topic takes none without a key)",
}


def failure(code: int | None, detail: object, making_topic: bool = False) -> Outage | Refusal:
    """The exception for one of Kafka's error codes."""
    if making_topic and code in (_INVALID_CONFIG, _POLICY_VIOLATION):
        return Forbidden(f"the cluster forbids the topic's settings ({detail})")
    if code == _POLICY_VIOLATION:  # which is how Azure Event Hubs throttles
        return Outage(f"the cluster is throttling requests, or its policy forbids one ({detail})")
    if _FENCED_INSTANCE_TEXT.search(str(detail)):
        code = _FENCED_INSTANCE
    if code in _REFUSED:
        return Refusal(f"{_REFUSED[code]} ({detail})")
    if code == _OTHER_PROTOCOL:
        return Outage(
            "the group has members of an earlier release, or of another program; "
            f"stop them, or choose another group ({detail})"
        )
    return Outage(str(detail))


def headers_named(names: Collection[str], pairs: Headers | None) -> dict[str, bytes]:
    """Of two with one name, the first counts, as it does for Confluent's deserializers."""
    return {name: value for name, value in reversed(pairs or ()) if name in names and value}


def unreachable(brokers: str, detail: object = None) -> Outage:
    return Outage(f"no Kafka broker answers at {brokers}" + (f" ({detail})" if detail else ""))
