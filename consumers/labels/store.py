"""Where the join keeps what is waiting: on disk or, without one, in memory.

It is a cache of the join topic, and gets only what has been committed. Each partition has its own
keys in it.
"""

import logging
import math
import os
import re
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import rocksdict

from streamnb.consumers.errors import Outage, Refusal
from streamnb.consumers.settings import Settings

ENTRY_BYTES = 150  # what Python spends on an entry, beyond the bytes it holds
WRITE_BUFFER_BYTES = 16 << 20  # there are two
CACHE_BYTES = 48 << 20  # for blocks, their index and their filters
MOST_WORKERS = 256  # of one group on one machine
LEAST_BLOB_BYTES = 64
BLOOM_BITS = 10  # for each key. Nearly every event looks for an id that isn't there.

log = logging.getLogger("streamnb")


class StoreFailure(Outage):
    """The disk is full or broken."""


class Store(Protocol):
    failed_at: float  # when it last raised StoreFailure, on the monotonic clock

    def get(self, partition: int, keys: list[bytes]) -> list[bytes | None]: ...

    def write(self, partition: int, changes: Mapping[bytes, bytes | None]) -> None:
        """All or nothing. None deletes."""

    def excess(self, partition: int) -> float:
        """How many bytes the partition is over its limit."""

    def clear(self, partitions: Collection[int]) -> None: ...

    def close(self) -> None: ...


def open_store(settings: Settings) -> Store:
    if settings.labels_topic is None:
        return MemoryStore(0)  # nothing waits
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    folder = Path(settings.state_dir or cache / "streamnb" / "state")
    try:
        return DiskStore(folder / f"{settings.group}.join")
    except OSError as error:
        reason = f"can't keep waiting events in {folder}: {error.strerror or error}"
        if settings.state_dir:
            raise Refusal(f"{reason}; check `state_dir`") from None
    log.warning(
        "%s; each partition keeps %g MB of them in memory, and drops the oldest beyond that; "
        "give `state_dir` to keep all",
        reason,
        settings.join_megabytes,
    )
    return MemoryStore(settings.join_megabytes * 1e6)


class MemoryStore:
    def __init__(self, limit: float) -> None:
        self.failed_at, self._limit = -math.inf, limit
        self._entries: defaultdict[int, dict[bytes, bytes]] = defaultdict(dict)
        self._sizes: Counter[int] = Counter()

    def get(self, partition: int, keys: list[bytes]) -> list[bytes | None]:
        return list(map(self._entries[partition].get, keys))

    def write(self, partition: int, changes: Mapping[bytes, bytes | None]) -> None:
        entries, growth = self._entries[partition], 0
        for key, value in changes.items():
            if (old := entries.pop(key, None)) is not None:
                growth -= len(old) + ENTRY_BYTES
            if value is not None:
                entries[key] = value
                growth += len(value) + ENTRY_BYTES
        self._sizes[partition] += growth

    def excess(self, partition: int) -> float:
        return self._sizes[partition] - self._limit

    def clear(self, partitions: Collection[int]) -> None:
        for partition in partitions:
            self._entries.pop(partition, None)
            self._sizes.pop(partition, None)

    def close(self) -> None:
        self._entries.clear()


class DiskStore:
    """RocksDB, in the first numbered folder that no other worker on this machine is using."""

    def __init__(self, parent: Path) -> None:
        self.failed_at = -math.inf
        self._parent = self._folder = parent
        self._db: Any = None
        # The topic is the log. After a crash the database is as it was after some earlier write.
        self._unlogged = rocksdict.WriteOptions()
        self._unlogged.disable_wal = True  # type: ignore[method-assign, assignment]
        parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds the events
        tempfile.TemporaryFile(dir=parent).close()

    def get(self, partition: int, keys: list[bytes]) -> list[bytes | None]:
        with self._opened() as db:
            return db.get(list(map(_prefix(partition).__add__, keys)))  # type: ignore[no-any-return]

    def write(self, partition: int, changes: Mapping[bytes, bytes | None]) -> None:
        batch, prefix = rocksdict.WriteBatch(raw_mode=True), _prefix(partition)
        for key in sorted(changes):  # RocksDB inserts neighbours quickest
            if (value := changes[key]) is None:
                batch.delete(prefix + key)
            else:
                batch.put(prefix + key, value)
        with self._opened() as db:
            db.write(batch, self._unlogged)

    def excess(self, partition: int) -> float:
        return 0.0

    def clear(self, partitions: Collection[int]) -> None:
        with self._opened() as db:
            for partition in partitions:
                start, end = _prefix(partition), _prefix(partition + 1)
                if next(db.keys(from_key=start), end) < end:
                    db.delete_range(start, end, self._unlogged)

    def close(self) -> None:
        db, self._db = self._db, None
        if db is not None:
            with suppress(Exception):
                db.close()

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """After a failure it is opened anew, as it was at some earlier write or else empty."""
        try:
            if self._db is None:
                self._db = self._open()
            yield self._db
        except Exception as error:  # rocksdict raises no narrower class
            self.close()
            self.failed_at = time.monotonic()
            if re.search("Corruption|No such file", str(error)):
                shutil.rmtree(self._folder, ignore_errors=True)
            raise StoreFailure(f"can't keep waiting events in {self._folder}: {error}") from None

    def _open(self) -> Any:
        for number in range(MOST_WORKERS):
            self._folder = self._parent / str(number)
            try:
                return rocksdict.Rdict(str(self._folder), _options())
            except Exception as error:
                if not re.search("While lock file|lock hold by|create lock file", str(error)):
                    raise
        raise OSError("every folder is locked")


def _prefix(partition: int) -> bytes:
    return partition.to_bytes(4)


def _options() -> rocksdict.Options:
    table = rocksdict.BlockBasedOptions()
    table.set_block_cache(rocksdict.Cache(CACHE_BYTES))
    table.set_bloom_filter(BLOOM_BITS, False)
    # In pieces and within the cache, or memory would grow with what is waiting.
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_cache_index_and_filter_blocks(True)
    table.set_pin_top_level_index_and_filter(True)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_write_buffer_size(WRITE_BUFFER_BYTES)
    options.set_compression_type(rocksdict.DBCompressionType.none())
    # An event is written once, apart from its id. Compaction then moves only ids.
    options.set_enable_blob_files(True)
    options.set_min_blob_size(LEAST_BLOB_BYTES)
    options.set_memtable_prefix_bloom_ratio(0.05)
    options.set_memtable_whole_key_filtering(True)
    options.set_max_open_files(512)
    options.set_keep_log_file_num(1)
    options.set_stats_dump_period_sec(0)
    return options
