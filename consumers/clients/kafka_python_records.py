"""Mends two ways in which kafka-python's fetcher gets stuck on a valid log.

It offers no public hook for either, so this module uses its internals, and the dependency is
held to one minor version.
"""

from collections.abc import Iterator
from typing import Any

from kafka import KafkaConsumer
from kafka.consumer.fetcher import Fetcher
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint


def mend(consumer: KafkaConsumer) -> None:
    consumer._fetcher.PartitionRecords = _PartitionRecords


class _HeaderlessBatch(DefaultRecordBatch):  # type: ignore[misc]
    """Skips the headers, which streamnb never reads: a key that isn't UTF-8 would raise."""

    __slots__ = ()

    def __iter__(self) -> Iterator[DefaultRecord]:
        self._maybe_uncompress()
        buffer, end = bytes(self._buffer), self._pos
        base_offset, base_time, appended = (
            self.base_offset,
            self.first_timestamp,
            self.timestamp_type,
        )
        for _ in range(self.records_count):
            length, at = decode_varint(buffer, end)
            end = at + length
            time_delta, at = decode_varint(buffer, at + 1)
            offset_delta, at = decode_varint(buffer, at)
            size, at = decode_varint(buffer, at)
            key = buffer[at : (at := at + size)] if size >= 0 else None
            size, at = decode_varint(buffer, at)
            value = buffer[at : at + size] if size >= 0 else None
            time = self.max_timestamp if appended else base_time + time_delta
            yield DefaultRecord(length, base_offset + offset_delta, time, appended, key, value, ())


class _Batches:
    def __init__(self, records: Any) -> None:
        self._records = records

    def next_batch(self) -> Any:
        batch = self._records.next_batch()
        if isinstance(batch, DefaultRecordBatch):
            batch.__class__ = _HeaderlessBatch
        return batch


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self, tp: Any, records: Any, *deserializers: Any) -> Any:
        return super()._unpack_records(tp, _Batches(records), *deserializers)

    def _contains_abort_marker(self, batch: Any) -> bool:
        # Compaction can leave a control batch with no record in it.
        return bool(batch.records_count and super()._contains_abort_marker(batch))
