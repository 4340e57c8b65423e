"""Packing events and labels into the messages of the join topic."""

import zlib
from collections.abc import Iterable, Iterator

import msgspec
import zstandard

from streamnb.consumers.state import schema
from streamnb.consumers.state.changelog import PIECE_BYTES
from streamnb.consumers.state.schema import Chunk, Class, Event, Label, Numbering

MOST_ENTRIES = 1000
MOST_BYTES = 16 << 20  # of a chunk, unpacked: far more than one event and what was served for it


def pack(
    partitions: int,
    time: float,
    numbering: Numbering,
    default_label: Class | None,
    entries: Iterable[Event | Label],
    model: int = 1,
) -> Iterator[tuple[int, bytes]]:
    """Each message with its partition, which depends on the ids alone."""
    compress = zstandard.ZstdCompressor(level=1).compress
    parts: list[list[Event | Label]] = [[] for _ in range(partitions)]
    for entry in entries:
        parts[zlib.crc32(entry.id) % partitions].append(entry)
    for partition, part in enumerate(parts):
        for start in range(0, len(part), MOST_ENTRIES):
            some = part[start : start + MOST_ENTRIES]
            for data in _encoded(Chunk(time, numbering, default_label, some, model)):
                yield partition, compress(data)


def _encoded(chunk: Chunk) -> Iterator[bytes]:
    """In halves, until each fits a message."""
    entries, data = chunk.entries, schema.encode(chunk)
    if len(data) <= PIECE_BYTES or len(entries) == 1:
        yield data
        return
    for half in entries[: len(entries) // 2], entries[len(entries) // 2 :]:
        yield from _encoded(msgspec.structs.replace(chunk, entries=half))


def unpack(message: bytes) -> Chunk:
    """Raises ValueError if the message is no chunk."""
    try:
        if not 0 < zstandard.frame_content_size(message) <= MOST_BYTES:
            raise ValueError("a chunk's size is out of range")
        data = zstandard.decompress(message)
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from None
    return schema.decode_chunk(data)
