"""Writing a group's first snapshot: of the model given, or of the group's state of format 1.

The owner of partition 0 does it while the others wait. Its transactional id shuts out any rival,
and nothing counts until the last transaction, so an attempt that is cut short is made again.
"""

import logging
import time
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any

import msgspec

from streamnb.consumers.clients.base import Client, TopicPartition, TopicReader, Writer
from streamnb.consumers.labels import chunks
from streamnb.consumers.partition.task import dump_partition
from streamnb.consumers.runtime import reading
from streamnb.consumers.runtime.budget import FIRST_BYTES
from streamnb.consumers.runtime.given import GivenModel
from streamnb.consumers.runtime.reading import Tick, damaged, decoding, settled_ends
from streamnb.consumers.runtime.topics import Topics, ensure
from streamnb.consumers.settings import Settings
from streamnb.consumers.state import history, schema, v1
from streamnb.consumers.state.changelog import HEAD, Changelog, Contents
from streamnb.consumers.state.options import options_of
from streamnb.consumers.state.replica import first_snapshot, numbering_of
from streamnb.consumers.state.schema import Position, Setup, Snapshot

log = logging.getLogger("streamnb")

_Message = tuple[TopicPartition, bytes | None, bytes | None]


def write(
    client: Client,
    reader: TopicReader,
    writer: Writer,
    settings: Settings,
    topics: Topics,
    given: GivenModel,
    tick: Tick,
) -> None:
    ends = settled_ends(client, topics.partitions(topics.state), tick)
    old = {}
    for tp, contents in reading.read_changelogs(client, reader, ends, tick).items():
        old[tp[1]] = partition_of_format_1(topics, tp, contents)
        tick()
    if old:
        snapshot, messages = _upgrade(client, reader, settings, topics, given, old, tick)
    else:
        snapshot, messages = first_snapshot(given.scorer, Setup.of(settings), settings.codec), []
    snapshot.log_id, snapshot.options = topics.shapes[topics.log[0]].id, options_of(settings)
    snapshot.time = snapshot.model_since = now = time.time()
    snapshot.stored_at = client.offsets([topics.snapshots], "written")[topics.snapshots]
    letter = history.next_letter(snapshot, now, settings.history)
    pieces = Changelog().write(schema.encode(snapshot), letter)
    messages += [(topics.snapshots, key, value) for key, value in pieces.items()]
    last = [m for m in messages if m[2] is None or m[1] in (HEAD, v1.RETIRED_HEAD)]
    rest = [m for m in messages if m[2] is not None and m[1] not in (HEAD, v1.RETIRED_HEAD)]
    for transaction in *_of_bounded_size(rest), last:
        writer.begin()
        for tp, key, value in transaction:
            writer.send(*tp, [key], [value])
        writer.flush()
        writer.commit()
        tick()
    if old:
        log.info("group %s is upgraded from format 1", settings.group)


def partition_of_format_1(topics: Topics, tp: TopicPartition, contents: Contents) -> v1.Partition:
    if contents.head.format != 1:
        raise damaged(topics.snapshots, "it is empty")
    with decoding(tp):
        return v1.Partition(contents)


def _of_bounded_size(messages: list[_Message]) -> Iterator[list[_Message]]:
    start = size = 0
    for stop, (_, _, value) in enumerate(messages, 1):
        size += len(value or b"")
        if size >= FIRST_BYTES or stop == len(messages):
            yield messages[start:stop]
            start, size = stop, 0


def _upgrade(
    client: Client,
    reader: TopicReader,
    settings: Settings,
    topics: Topics,
    given: GivenModel,
    old: dict[int, v1.Partition],
    tick: Tick,
) -> tuple[Snapshot, list[_Message]]:
    partitions, relay = list(old.values()), f"{topics.group}.relay"
    scorer, merged = v1.combined(partitions)
    setup = next(partition.setup for partition in partitions if partition.scorer is scorer)
    given.check(setup, scorer, is_replaced=False)
    snapshot = first_snapshot(scorer, setup)
    snapshot.events = sum(partition.scorer.events for partition in partitions)
    snapshot.counts["labels.learned"] = scorer.learned
    messages: list[_Message] = []
    for number, partition in old.items():
        for topic, offset in partition.head.offsets.items():
            snapshot.positions.setdefault(topic, {})[number] = Position(offset)
        changes = Changelog().write(dump_partition(partition.scorer, partition.tally.alerts))
        if merged:
            changes |= dict.fromkeys(partition.head.keys())
        else:
            changes[v1.RETIRED_HEAD] = msgspec.json.encode(partition.head)
        messages += [((topics.state, number), key, value) for key, value in changes.items()]
    unread = {(relay, p): at.offset for p, at in snapshot.positions.pop(relay, {}).items()}
    with decoding((topics.state, 0)):
        sides: list[tuple[Any, list[Any]]] = [
            (numbering_of(partition.scorer), partition.waiting_events()) for partition in partitions
        ]
        sides.append((None, v1.waiting_labels(partitions, _relayed(client, reader, unread, tick))))
    if any(entries for _, entries in sides):
        ensure(client, topics, [topics.join])
        # What an earlier attempt wrote is passed over, and compacted away as its keys come again.
        ends = settled_ends(client, topics.partitions(topics.join), tick)
        id = topics.shapes[topics.join].id
        snapshot.positions[topics.join] = {
            p: Position(end, id, end) for (_, p), end in ends.items()
        }
        messages += _chunks(topics, sides)
    return snapshot, messages


def _relayed(
    client: Client, reader: TopicReader, unread: dict[TopicPartition, int], tick: Tick
) -> Iterator[v1.Label]:
    """The labels that were on their way to the partition of their event."""
    if unread and client.shapes({topic for topic, _ in unread}):
        starts = {
            tp: max(first, unread[tp]) for tp, first in client.offsets(unread, "first").items()
        }
        for batches in reading.scan(reader, starts, settled_ends(client, unread, tick)):
            tick()
            for _, _, value in reading.messages_in(*batches):
                yield msgspec.structs.replace(v1.decode_label(value), arrived=time.time())


def _chunks(topics: Topics, sides: Collection[tuple[Any, list[Any]]]) -> Iterator[_Message]:
    """Oldest first, as a chunk's wait can't end before that of the chunk ahead of it."""
    packed = []
    for numbering, entries in sides:
        entries.sort(key=lambda timed: timed[0])
        for _, minute in groupby(entries, lambda timed: timed[0] // 60):
            times, same = zip(*minute, strict=True)
            parts = chunks.pack(
                topics.shapes[topics.join].partitions, times[-1], numbering, None, same
            )
            packed += [(times[-1], *part) for part in parts]
    packed.sort(key=lambda chunk: chunk[0])
    for number, (_, partition, chunk) in enumerate(packed):
        yield (topics.join, partition), b"format 1: %d" % number, chunk
