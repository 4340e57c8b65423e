"""What the next transaction will write."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import msgspec

from streamnb.consumers.clients.base import Headers, TopicPartition, Writer
from streamnb.consumers.labels import chunks
from streamnb.consumers.monitoring.observer import Cause, Counts
from streamnb.consumers.runtime.topics import Topics
from streamnb.consumers.state import schema
from streamnb.consumers.state.changelog import PIECE_BYTES, Messages
from streamnb.consumers.state.keys import Keys
from streamnb.consumers.state.schema import Class, Commit, Event, Example, Label
from streamnb.scoring.predictions import MessagePrediction, encode

MAX_KEY_BYTES = 32 << 10
ABRIDGED_CLASSES = 100
MAX_REASON_CHARACTERS = 500
MAX_TRACE_BYTES = 1024  # of each header. W3C asks that 512 be passed on.
SPARE_BYTES = MAX_KEY_BYTES + (6 << 10)  # of each message: for its key, headers and framing

_label_of = attrgetter("label")


def likeliest(probabilities: dict[Any, float]) -> dict[Any, float]:
    """Of a model that has more classes than a message can hold."""
    return dict(Counter(probabilities).most_common(ABRIDGED_CLASSES))


def _abridged(made: MessagePrediction) -> bytes:
    return encode(msgspec.structs.replace(made, probabilities=likeliest(made.probabilities)))


def _grouped(blobs: list[bytes]) -> list[list[bytes]]:
    """In order, as many as fit a message."""
    groups: list[list[bytes]] = []
    size = PIECE_BYTES
    for blob in blobs:
        if size + len(blob) > PIECE_BYTES:
            groups.append([])
            size = 0
        groups[-1].append(blob)
        size += len(blob)
    return groups


@dataclass
class _Column:
    keys: list[bytes | None] = field(default_factory=list)
    values: list[bytes | None] = field(default_factory=list)
    headers: list[Headers] = field(default_factory=list)  # up to the last message that has any

    def pad(self) -> list[Headers]:
        self.headers += [[]] * (len(self.keys) - len(self.headers))
        return self.headers


class Outbox:
    def __init__(self, topics: Topics) -> None:
        self.topics = topics
        self.counts = Counts()
        self.alerts: list[dict[str, Any]] = []
        self.incidents: list[schema.Incident] = []  # that those opened
        self.labels: list[Class] = []  # of the examples that it shares
        self.last_reason = ""  # of a dead letter
        self.size = 0  # about what it will send
        self._examples: list[bytes] = []
        self._postponed: list[bytes] = []
        self._entries: list[Event | Label] = []
        self._columns: dict[TopicPartition, _Column] = {}

    def room(self, topic: str) -> int:
        """The largest value that is sure to fit a message of the topic."""
        return self.topics.limits[topic] - SPARE_BYTES

    def put(
        self,
        topic: str,
        partition: int,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Sequence[Headers] = (),
        size: int | None = None,
    ) -> None:
        # An output topic that the user made may have fewer partitions than the input.
        tp = (topic, partition % self.topics.shapes[topic].partitions)
        column = self._columns.setdefault(tp, _Column())
        if headers:
            column.pad().extend(headers)
        column.keys += keys
        column.values += values
        self.size += sum(map(len, filter(None, values))) if size is None else size

    def put_all(self, tp: TopicPartition, messages: Messages) -> None:
        self.put(*tp, list(messages), list(messages.values()))

    def delete(self, tp: TopicPartition, keys: list[bytes]) -> None:
        self.put(*tp, keys, [None] * len(keys), size=sum(map(len, keys)))

    def predict(
        self,
        partition: int,
        keys: list[bytes | None],
        made: list[MessagePrediction],
        traces: Sequence[Headers],
    ) -> None:
        values, room = list(map(encode, made)), self.room(self.topics.predictions)
        if (size := sum(map(len, values))) > room:
            values = [
                v if len(v) <= room else _abridged(p) for v, p in zip(values, made, strict=True)
            ]
        self.put(self.topics.predictions, partition, keys, values, traces, size)
        self.counts.events += len(made)

    def share(self, examples: list[Example]) -> None:
        """Passes examples that have been learned on to the other replicas."""
        if len(data := schema.encode(examples)) > PIECE_BYTES and len(examples) > 1:
            self.share(examples[: len(examples) // 2])
            self.share(examples[len(examples) // 2 :])
        elif examples:
            self._examples.append(data)
            self.labels += map(_label_of, examples)
            self.size += len(data)

    def postpone(self, example: Example) -> None:
        """Passes one on to all replicas, our own too."""
        self._postponed.append(schema.encode([example]))
        self.size += len(self._postponed[-1])

    def join(self, entries: Iterable[Event | Label], size: int) -> None:
        self._entries += entries
        self.size += size

    def pack_entries(self, keys: Keys, commit: Commit, default_label: Class | None) -> None:
        """Makes messages of what was given to `join`."""
        if entries := self._entries:
            join, self._entries = self.topics.join, []
            count = self.topics.shapes[join].partitions
            packed = chunks.pack(
                count, commit.written, commit.numbering, default_label, entries, commit.model
            )
            for partition, chunk in packed:
                self.put(join, partition, [keys.take()], [chunk], size=0)

    def pack_examples(self, keys: Keys, last: Commit) -> list[bytes]:
        """Makes the messages of the log, ending with `last`. Gives the keys of what was shared."""
        postponed, shared = _grouped(self._postponed), _grouped(self._examples) or [[]]
        common = {name: getattr(last, name) for name in ("written", "model", "reached", "bursty")}
        commits = [
            Commit(last.setup, last.time, last.numbering, each, **common)
            for each in postponed + shared
        ]
        commits[-1] = msgspec.structs.replace(last, examples=shared[-1])
        taken = [keys.take() for _ in commits]
        self.put(*self.topics.log, taken, list(map(schema.encode, commits)), size=0)
        return taken[len(postponed) :]

    def alert(self, partition: int, number: int, alert: dict[str, Any]) -> None:
        value = encode(alert)
        if len(value) > self.room(self.topics.alerts):
            small = {k: v if len(encode(v)) < 4096 else None for k, v in alert.items()}
            value = encode(small)
        self.put(self.topics.alerts, partition, [b"%d-%d" % (partition, number)], [value])
        self.counts.alerts[alert["kind"]] += 1
        self.alerts.append(alert)

    def dead_letter(
        self,
        tp: TopicPartition,
        offset: int,
        key: bytes | None,
        value: bytes | None,
        cause: Cause,
        reason: object,
        trace: Sequence[tuple[str, bytes]] = (),
    ) -> None:
        facts = {
            "topic": tp[0],
            "partition": tp[1],
            "offset": offset,
            "cause": cause,
            "reason": str(reason)[:MAX_REASON_CHARACTERS],
        }
        room, self.last_reason = self.room(self.topics.dead_letters), str(facts["reason"])
        if key and len(key) > MAX_KEY_BYTES:
            facts["key-cut-from"], key = len(key), key[:MAX_KEY_BYTES]
        if value and len(value) > room:
            facts["cut-from"], value = len(value), value[:room]
        if key is None and value is None:
            value = b""  # kafka-python sends no message that has neither
        headers = [(name, str(fact).encode(errors="replace")) for name, fact in facts.items()]
        headers += trace
        size = len(key or b"") + len(value or b"") + sum(len(fact) for _, fact in headers)
        self.put(self.topics.dead_letters, tp[1], [key], [value], [headers], size)
        self.counts.dead_letters[cause] += 1

    def send(self, writer: Writer) -> None:
        for (topic, partition), column in self._columns.items():
            if column.keys:
                headers = column.pad() if column.headers else None
                writer.send(topic, partition, column.keys, column.values, headers)
        self._columns.clear()
