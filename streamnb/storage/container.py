"""The stored format, for files and topics alike: a checksummed header, then plain MessagePack."""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from streamnb.migrations import FORMAT_VERSION, NewerFormat, check_version, upgrade
from streamnb.storage import packing

MAX_BYTES = 4 * 2**30 - 1

_MAGIC = b"streamnb"
_HEADER = struct.Struct("<8sIII")  # magic, format version, payload length, payload CRC-32


class DamagedState(ValueError):
    """Stored state is damaged, too large, or of another kind."""


def pack(kind: str, state: Any) -> bytes:
    """Store dicts, lists, scalars, bytes, numeric arrays and Names under a kind of one's choice."""
    payload = packing.encode([kind, state])
    _check_size(len(payload))
    return _HEADER.pack(_MAGIC, FORMAT_VERSION, len(payload), zlib.crc32(payload)) + payload


def write(file: IO[bytes], kind: str, state: Any) -> int:
    """`pack` into a new file, without holding the bytes in memory. Returns how many they are."""
    file.write(bytes(_HEADER.size))
    length = checksum = 0
    for piece in packing.pieces([kind, state]):
        length, checksum = length + len(piece), zlib.crc32(piece, checksum)
        _check_size(length)
        file.write(piece)
    file.seek(0)
    file.write(_HEADER.pack(_MAGIC, FORMAT_VERSION, length, checksum))
    return length


def unpack(data: bytes, kind: str) -> Any:
    """What `pack` stored, in the current format. It is untrusted: read it under `validating()`."""
    version, length, checksum = _read_header(data)
    payload = memoryview(data)[_HEADER.size :]
    _check_length(length, len(payload))
    if zlib.crc32(payload) != checksum:
        raise DamagedState("damaged: the checksum doesn't match")
    with validating():
        stored_kind, state = packing.decode(payload)
        if stored_kind != kind:
            raise DamagedState(f"it holds a {stored_kind!r:.80}, not a {kind!r}")
        return upgrade(kind, state, version)


def read(file: IO[bytes]) -> bytes:
    """The bytes of a container. A file of another sort or size is refused unread."""
    header = file.read(_HEADER.size)
    _, length, _ = _read_header(header)
    _check_length(length, os.fstat(file.fileno()).st_size - _HEADER.size)
    return header + file.read(length)


@contextmanager
def validating() -> Iterator[None]:
    """Report whatever a state of the wrong shape raises as a DamagedState."""
    try:
        yield
    except (DamagedState, NewerFormat):
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        AttributeError,
        RecursionError,
    ) as error:
        raise DamagedState(f"damaged: {type(error).__name__}: {error!s:.200}") from error


def _read_header(data: bytes) -> tuple[int, int, int]:
    if len(data) < _HEADER.size or data[: len(_MAGIC)] != _MAGIC:
        raise DamagedState("not a streamnb file")
    _, version, length, checksum = _HEADER.unpack_from(data)
    with validating():
        check_version(version)
    return version, length, checksum


def _check_size(length: int) -> None:
    if length > MAX_BYTES:
        raise DamagedState("the state is over the limit of 4 GiB")


def _check_length(declared: int, found: int) -> None:
    if found > MAX_BYTES:
        raise DamagedState("over the size limit of 4 GiB")
    if found != declared:
        raise DamagedState(f"damaged: it should hold {declared:,} bytes, but holds {found:,}")
