"""Confluent's wire format: a schema's id, before the record or in a header."""

import functools
import logging
import time
from collections.abc import Mapping
from uuid import UUID

import msgspec

from streamnb.consumers.avro.registry import Registry, Unknown
from streamnb.consumers.avro.schema import AvroSchema
from streamnb.consumers.connection.http import Denied
from streamnb.consumers.errors import Outage, Refusal
from streamnb.consumers.settings import Decoder, Settings

# By an id's first byte, its size: a number in four more bytes, or a GUID in sixteen.
ID_BYTES = {b"\0": 5, b"\1": 17}
ID_HEADER = "__value_schema_id"
CACHED_SCHEMAS = 256
UNKNOWN_SECONDS = 1.0  # how long "no such schema" is believed
SECOND_CHANCE_SECONDS = 60.0  # how often an unknown schema is asked for twice

log = logging.getLogger("streamnb")


class RegistryDecoder:
    """A `HeaderDecoder`. JSON passes as it is, so events and labels needn't share a format."""

    headers: tuple[str, ...] = (ID_HEADER,)

    def __init__(self, settings: Settings) -> None:
        self._registry = Registry(settings)
        self._reader = functools.lru_cache(CACHED_SCHEMAS)(self._fetch_reader)
        self._unknown: set[tuple[bytes, str | None]] = set()
        self._unknown_until = self._second_chance_at = 0.0
        try:
            self._registry.greet()
        except Denied as error:
            raise Refusal(str(error)) from None
        except (Outage, ValueError) as error:
            log.warning("%s; Avro messages will wait for it", error)

    def __call__(self, value: bytes, topic: str | None = None) -> object:
        if (size := ID_BYTES.get(value[:1])) is None:
            return msgspec.Raw(value)
        if len(value) < size:
            raise ValueError("the message ends before its schema id")
        return self._reader(value[:size], topic)(value[size:])

    def framed(self, value: bytes, headers: Mapping[str, bytes]) -> bytes:
        """With the header's id in front, where a dead letter keeps it for Confluent's readers."""
        header = headers.get(ID_HEADER, b"")
        size = ID_BYTES.get(header[:1], 0)
        return header[:size] + value if len(header) >= size else value

    def _fetch_reader(self, id_bytes: bytes, topic: str | None) -> Decoder:
        if time.monotonic() > self._unknown_until:
            self._unknown.clear()
        schema_id = UUID(bytes=id_bytes[1:]) if id_bytes[0] else int.from_bytes(id_bytes[1:])
        # Ids are signed, and a registry may answer one out of range as if it were broken.
        is_in_range = isinstance(schema_id, UUID) or schema_id < 1 << 31
        if is_in_range and (id_bytes, topic) not in self._unknown:
            try:
                return self._build_reader(schema_id, topic)
            except Unknown:
                self._note_unknown(schema_id)
                self._unknown.add((id_bytes, topic))
            except ValueError as error:
                return functools.partial(_refuse, f"can't use schema {schema_id}: {error}")
        raise ValueError(f"the registry has no schema {schema_id}")

    def _build_reader(self, schema_id: int | UUID, topic: str | None) -> Decoder:
        entries = self._registry.entries(schema_id, topic and f"{topic}-value")
        kind = entries[-1].schema_type or "AVRO"
        if kind == "JSON":
            return msgspec.Raw
        if kind != "AVRO":
            raise ValueError(f"it is {kind}, not Avro or JSON")
        return AvroSchema([entry.schema for entry in entries]).read

    def _note_unknown(self, schema_id: int | UUID) -> None:
        now = time.monotonic()
        # A replica may not have heard of a new schema yet. Waiting is rationed, or a run of bad
        # ids would hold up the stream.
        if now >= self._second_chance_at:
            self._second_chance_at = now + SECOND_CHANCE_SECONDS
            raise Outage(f"the registry has no schema {schema_id} yet")
        if not self._unknown:
            self._unknown_until = now + UNKNOWN_SECONDS


def _refuse(reason: str, payload: bytes) -> object:
    raise ValueError(reason)
