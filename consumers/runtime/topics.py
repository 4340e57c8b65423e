"""A group's own topics: their names, their settings, and the checks on them."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from streamnb.consumers.clients.base import (
    MAX_SEND_BYTES,
    REQUEST_SECONDS,
    Client,
    Shape,
    TopicPartition,
)
from streamnb.consumers.errors import Forbidden, Outage, Refusal
from streamnb.consumers.settings import Settings

LEAST_MESSAGE_BYTES = 1_000_000
MAX_EVENT_BYTES = 1 << 20
PLAIN = {"cleanup.policy": "delete", "max.message.bytes": str(MAX_SEND_BYTES)}
# Retention would delete state while a group is stopped, so the worker deletes it, by tombstones.
# The segment being written is never compacted, so it is kept small.
COMPACTED = PLAIN | {
    "cleanup.policy": "compact",
    "segment.bytes": str(64 << 20),
    "segment.ms": str(3_600_000),
}
# What to do without, in turn, where a managed cluster forbids some settings.
DISPENSABLE = (), ("segment.bytes", "segment.ms"), ("max.message.bytes",)


@dataclass
class Topics:
    group: str
    events: str = ""
    labels: str | None = None
    shapes: dict[str, Shape] = field(default_factory=dict)  # of the inputs and the own topics
    limits: dict[str, int] = field(default_factory=dict)  # by own topic, its largest message

    def __post_init__(self) -> None:
        self.predictions = f"{self.group}.predictions"
        self.alerts = f"{self.group}.alerts"
        self.dead_letters = f"{self.group}.dead-letters"
        self.state = f"{self.group}.state"  # by partition of the events, its drift monitor
        self.join = f"{self.group}.join"  # events and labels, by the hash of their id
        self.log = f"{self.group}.examples", 0  # each transaction's examples and offsets
        self.snapshots = f"{self.group}.snapshots", 0

    @property
    def inputs(self) -> list[str]:
        return [self.events, self.labels, self.join] if self.labels else [self.events]

    @property
    def largest_event(self) -> int:
        """An event goes into a message of these two whole, with what was served for it."""
        limits = (self.limits.get(topic, MAX_SEND_BYTES) for topic in (self.join, self.log[0]))
        return min(MAX_EVENT_BYTES, min(limits) // 2)

    def partitions(self, *topics: str) -> list[TopicPartition]:
        return [(topic, p) for topic in topics for p in range(self.shapes[topic].partitions)]


def prepare(client: Client, settings: Settings) -> Topics:
    """Creates the group's topics where missing, and refuses a layout that can't be right."""
    topics = Topics(settings.group, settings.topic, settings.labels_topic)
    inputs = [topic for topic in (topics.events, topics.labels) if topic]
    topics.shapes = client.shapes(inputs)
    for topic in inputs:
        if topic not in topics.shapes:
            raise Refusal(f"there is no topic {topic} at {settings.brokers}")
    own = [topics.predictions, topics.alerts, topics.dead_letters, topics.state]
    own += topics.log[0], topics.snapshots[0]
    if clash := {*own, topics.join} & {*inputs}:
        raise Refusal(
            f"{clash.pop()} is one of group {topics.group}'s topics; choose another group"
        )
    ensure(client, topics, [*own, topics.join] if topics.labels else own)
    had, has = (topics.shapes[topic].partitions for topic in (topics.state, topics.events))
    if had != has:
        _follow_repartition(client, settings, topics.state, had, has)
        topics.shapes |= await_topics(client, [topics.state], has)
    return topics


def ensure(client: Client, topics: Topics, names: list[str]) -> None:
    """Creates these of the group's topics if need be, and notes their shapes and limits."""
    outputs = topics.predictions, topics.alerts, topics.dead_letters
    partitions, replicas, _ = topics.shapes[topics.events]
    existing = client.shapes(names)
    for name in (name for name in names if name not in existing):
        shape = Shape(1 if (name, 0) in (topics.log, topics.snapshots) else partitions, replicas)
        _create(client, name, shape, PLAIN if name in outputs else COMPACTED)
    topics.shapes |= await_topics(client, names)
    for name in names:
        topics.limits[name] = _check_config(client, name, name not in outputs)


def _create(client: Client, topic: str, shape: Shape, config: dict[str, str]) -> None:
    for names in DISPENSABLE:
        config = {name: value for name, value in config.items() if name not in names}
        try:
            return client.create(topic, shape, config)
        except Forbidden as error:
            refusal = error
    raise Refusal(
        f"can't create {topic}: {refusal}; create it yourself, with partitions={shape.partitions} "
        f"and cleanup.policy={config['cleanup.policy']}"
    )


def await_topics(client: Client, topics: Collection[str], partitions: int = 1) -> dict[str, Shape]:
    """Brokers hear of a new topic or partition a moment after it is made."""
    deadline = time.monotonic() + REQUEST_SECONDS
    while time.monotonic() < deadline:
        shapes = client.shapes(topics)
        if sum(shape.partitions >= partitions for shape in shapes.values()) == len(topics):
            return shapes
        time.sleep(0.05)
    raise Outage(f"{', '.join(topics)} did not appear after being created")


def _follow_repartition(client: Client, settings: Settings, topic: str, had: int, has: int) -> None:
    change = f"{settings.topic} has {has} partitions but {topic} has {had}"
    if has < had:
        raise Refusal(
            f"{change}; save the model with `export_model`, and start a new group from it"
        )
    if "partitions" not in settings.accept:
        raise Refusal(f'{change}; `accept=["partitions"]` goes on, and keeps the model')
    client.grow(topic, has)


def _check_config(client: Client, topic: str, compacted: bool) -> int:
    """Returns the size of the topic's largest message."""
    config = client.config(topic)
    if not config:
        raise Refusal(f"not authorized to read the settings of {topic}")
    if compacted and (policy := config.get("cleanup.policy")) != "compact":
        raise Refusal(
            f"{topic} has cleanup.policy={policy}, under which retention deletes the group's "
            "state; set cleanup.policy=compact on it"
        )
    limit = int(config.get("max.message.bytes", LEAST_MESSAGE_BYTES))
    if limit < LEAST_MESSAGE_BYTES:
        raise Refusal(f"{topic} has max.message.bytes={limit}; raise it to {MAX_SEND_BYTES}")
    return min(limit, MAX_SEND_BYTES)
