"""The keys of the log and the join. None repeats, so compaction removes only what is deleted."""

import secrets

WRITER_BYTES = 8


class Keys:
    """Those of one writer: its random name, then a count."""

    def __init__(self) -> None:
        self.writer, self._count = secrets.token_bytes(WRITER_BYTES), 0

    def take(self) -> bytes:
        self._count += 1
        return key_of(self.writer, self._count - 1)


def key_of(writer: bytes, count: int) -> bytes:
    return b"%s%d" % (writer, count)


def parts_of(key: bytes) -> tuple[bytes, int]:
    return key[:WRITER_BYTES], int(key[WRITER_BYTES:])
