"""Turning a message's bytes into an event or a label."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import msgspec

from streamnb.consumers.clients.base import Headers, MessageBatch, TopicPartition
from streamnb.consumers.errors import BAD_MESSAGE, Refusal
from streamnb.consumers.monitoring.observer import Cause
from streamnb.consumers.partition.outbox import MAX_KEY_BYTES, MAX_TRACE_BYTES, Outbox
from streamnb.consumers.settings import TRACE_HEADERS, Decoder, HeaderDecoder
from streamnb.scorer import flatten, label_of

LONGEST_ID = 100  # bytes. A longer one is joined by its hash.
_BINARY = re.compile(rb"[\0-\x08]")  # in nearly any Avro record, with its schema's id or without

decode_json = msgspec.json.Decoder().decode
encode_json = msgspec.json.Encoder().encode


@dataclass(slots=True)
class DecodedBatch:
    """Messages of one partition, each within the limits and with a value that should be JSON."""

    tp: TopicPartition
    keys: list[bytes | None]
    texts: list[bytes]
    offsets: list[int]
    timestamps: list[int]
    originals: list[bytes]  # the same list as `texts`, unless a decoder has translated them
    size: int
    headers: Mapping[int, Mapping[str, bytes]] = field(default_factory=dict)  # by offset
    # Is told a message's text and why it is rejected, and gives the dead letter's reason.
    on_rejection: Callable[[bytes, Exception], Exception] | None = None

    def append(
        self, key: bytes | None, text: bytes, offset: int, timestamp: int, original: bytes
    ) -> None:
        self.keys.append(key)
        self.texts.append(text)
        self.offsets.append(offset)
        self.timestamps.append(timestamp)
        self.originals.append(original)
        self.size += len(text)

    def emptied(self) -> "DecodedBatch":
        return DecodedBatch(self.tp, [], [], [], [], [], 0, self.headers)

    def reject(self, index: int, outbox: Outbox, cause: Cause, error: Exception) -> None:
        if isinstance(error, RecursionError):
            cause, error = "undecodable", ValueError("JSON is nested too deeply")
        elif isinstance(error, msgspec.DecodeError | UnicodeError):
            cause = "undecodable"
            if _BINARY.search(self.texts[index]):
                error = ValueError("the message is not JSON; for Avro, give `registry`")
        if self.on_rejection:
            error = self.on_rejection(self.texts[index], error)
        key, value, offset = self.keys[index], self.originals[index], self.offsets[index]
        outbox.dead_letter(
            self.tp, offset, key, value, cause, error, trace_of(self.headers, offset)
        )


def trace_of(headers: Mapping[int, Mapping[str, bytes]], offset: int) -> Headers:
    found = headers.get(offset, {})
    return [(n, found[n]) for n in TRACE_HEADERS if 0 < len(found.get(n, b"")) <= MAX_TRACE_BYTES]


def decode_batch(batch: MessageBatch, decoder: Decoder | None, outbox: Outbox) -> DecodedBatch:
    """Dead-letters what is not worth parsing. If the decoder raises Outage, nothing has changed."""
    limit, headers = outbox.topics.largest_event, batch.headers
    if decoder is None and all(batch.values):
        values = cast(list[bytes], batch.values)
        size = sum(map(len, values))
        fits = size <= limit or max(map(len, values)) <= limit
        if fits and max(map(len, filter(None, batch.keys)), default=0) <= MAX_KEY_BYTES:
            return DecodedBatch(
                batch.tp, batch.keys, values, batch.offsets, batch.timestamps, values, size, headers
            )

    if isinstance(decoder, HeaderDecoder):
        framed = [
            value if value is None or not own else decoder.framed(value, own)
            for value, own in zip(batch.values, map(headers.get, batch.offsets), strict=True)
        ]
        batch, decoder = replace(batch, values=framed), partial(decoder, topic=batch.tp[0])
    verdicts = [
        _translate(*message, decoder, limit)
        for message in zip(batch.keys, batch.values, strict=True)
    ]
    decoded = DecodedBatch(batch.tp, [], [], [], [], [], 0, headers)
    for key, value, offset, timestamp, verdict in zip(
        batch.keys, batch.values, batch.offsets, batch.timestamps, verdicts, strict=True
    ):
        if isinstance(verdict, bytes):
            decoded.append(key, verdict, offset, timestamp, value or b"")
        else:
            outbox.dead_letter(batch.tp, offset, key, value, *verdict, trace_of(headers, offset))
    return decoded


def _translate(
    key: bytes | None, value: bytes | None, decoder: Decoder | None, limit: int
) -> bytes | tuple[Cause, object]:
    if value is None:
        return "tombstone", "the message has no value"
    if key and len(key) > MAX_KEY_BYTES:
        return "too-large", f"the key is over {MAX_KEY_BYTES} bytes"
    if decoder and len(value) <= limit:
        try:
            # Kept as JSON, so that restoring and exporting never need the decoder.
            value = encode_json(decoder(value))
        except Refusal:
            raise
        except BAD_MESSAGE as error:
            return "undecodable", error
    if len(value) > limit:
        return "too-large", f"the message is over {limit} bytes"
    return value


def field_of(record: Mapping[str, Any], name: str) -> Any:
    """A field that may be nested, or None."""
    return flatten(record).get(name) if "." in name else record.get(name)


def id_of(record: object, id_field: str | None, key: bytes | None) -> bytes | None:
    """What joins an event and its label: the id field where the message has it, or else its key."""
    if id_field is not None and isinstance(record, dict):
        value = field_of(record, id_field)
        if isinstance(value, str | int | float) and value != "":
            whole = isinstance(value, float) and value.is_integer()
            return str(int(value) if whole else value).encode()
    return key or None


def join_id(id: bytes) -> bytes:
    return id if len(id) <= LONGEST_ID else hashlib.sha256(id).digest()


def label_in(message: object, target: str) -> Any:
    """The label in a message of the labels topic."""
    label = label_of(field_of(message, target) if isinstance(message, dict) else message)
    if label is None:
        raise ValueError(f"the message holds no label under {target!r}")
    return label
