"""A blob kept in one partition of a compacted topic.

It is cut into pieces under the keys a0, a1, a2... and its successor under b0, b1, b2... so the old
one stays whole while the new one is written, and compaction does the cleaning. One that is to be
kept has a letter of its own. The key `head` comes last. It says which pieces are current and what
their checksum is. A reader therefore knows when it has all of them, and can tell a missing piece
from an empty topic.

Format 1 kept a list of blobs in this way, under keys without a letter.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import msgspec

from streamnb.consumers.errors import Damaged, Refusal
from streamnb.migrations import FORMAT_VERSION, NewerFormat, check_version

PIECE_BYTES = 512 << 10
HEAD = b"head"
MORE, LAST = b"+", b"."  # a piece's first byte: whether its blob goes on

Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)]
Messages = dict[bytes | None, bytes | None]


class _Format(msgspec.Struct):
    format: int


class Head(_Format, omit_defaults=True):
    pieces: Count
    checksum: int
    letter: str = ""
    offsets: dict[str, Count] = {}  # in format 1

    def keys(self) -> Iterator[bytes]:
        return (f"{self.letter}{index}".encode() for index in range(self.pieces))


@dataclass
class Contents:
    head: Head
    blobs: list[bytes]


@dataclass
class Changelog:
    """The writing end."""

    head: Head | None = None  # of the current pieces

    def write(self, blob: bytes, letter: str | None = None) -> Messages:
        """The messages to send, in order. They must be committed before the next are asked for."""
        letter = letter or ("b" if self.head and self.head.letter == "a" else "a")
        pieces, checksum = [], 0
        for start in range(0, len(blob), PIECE_BYTES):
            end = start + PIECE_BYTES
            pieces.append((MORE if end < len(blob) else LAST) + blob[start:end])
            checksum = zlib.crc32(pieces[-1], checksum)
        head = self.head = Head(FORMAT_VERSION, len(pieces), checksum, letter)
        return {**dict(zip(head.keys(), pieces, strict=True)), HEAD: msgspec.json.encode(head)}


def assemble(latest: Messages, head_key: bytes = HEAD) -> Contents:
    """The contents of a changelog, from the latest value of each of its keys."""
    return contents_of(_decode_head(latest.get(head_key)), latest)


def contents_of(head: Head, latest: Messages) -> Contents:
    blobs, parts, checksum = [], [], 0
    for index, key in enumerate(head.keys()):
        piece = latest.get(key)
        if not piece:
            raise Damaged(f"piece {index} of {head.pieces} is missing")
        checksum = zlib.crc32(piece, checksum)
        parts.append(memoryview(piece)[1:])
        if piece.startswith(LAST):
            blobs.append(b"".join(parts))
            parts = []
    if checksum != head.checksum or parts or not blobs:
        raise Damaged("its pieces don't match their checksum")
    return Contents(head, blobs)


@contextmanager
def refusing_newer_formats() -> Iterator[None]:
    try:
        yield
    except NewerFormat as error:
        raise Refusal(f"a later release wrote the group's state: its {error}") from error


def _decode_head(message: bytes | None) -> Head:
    if message is None:
        raise Damaged("its head is missing")
    try:
        with refusing_newer_formats():
            check_version(msgspec.json.decode(message, type=_Format).format)
        return msgspec.json.decode(message, type=Head)
    except Refusal:
        raise
    except (ValueError, RecursionError) as error:
        raise Damaged(f"its head is invalid: {error}") from None
