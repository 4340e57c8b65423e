"""Taking over partitions: shutting out their last owner, and restoring the group's state."""

import logging
import math
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

from streamnb.consumers.clients.base import Client, TopicPartition, TopicReader, Writer
from streamnb.consumers.errors import Damaged, Outage, Refusal
from streamnb.consumers.partition.task import PartitionTask
from streamnb.consumers.runtime import reading
from streamnb.consumers.runtime.reading import Tick, damaged, decoding, settled_ends
from streamnb.consumers.runtime.topics import Topics
from streamnb.consumers.settings import Settings
from streamnb.consumers.state import changelog, history, schema
from streamnb.consumers.state.changelog import Changelog, Contents, Messages
from streamnb.consumers.state.replica import Replica, note_positions
from streamnb.consumers.state.schema import Checkpoint, Commit, Position, Positions, Snapshot
from streamnb.scoring.time import iso_time
from streamnb.storage import container

LONGEST_RESTORE_SECONDS = history.GRACE_SECONDS / 2

log = logging.getLogger("streamnb")


def take_over(
    client: Client, settings: Settings, topics: Topics, tps: Collection[TopicPartition]
) -> Writer:
    """A writer for these partitions, once no earlier owner has a transaction open.

    A worker's transactional id is named after its first partition. Claiming the id of every
    partition therefore aborts what a dead owner left open, which would block readers until it
    timed out. Exactly-once doesn't rest on this, but on the group's generation.
    """
    endings = dict(zip(topics.inputs, ("", ".labels", ".join"), strict=False))

    def claim(tp: TopicPartition) -> Writer:
        id = f"{settings.group}-{tp[1]}{endings[tp[0]]}"
        return client.writer(id, settings.transaction_timeout)

    first, *rest = sorted(tps, key=lambda tp: (endings[tp[0]], tp[1]))
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda tp: claim(tp).close(), rest))
    return claim(first)


@dataclass
class Restored:
    replica: Replica
    positions: Positions  # as last committed, though the replica may not have read so far
    snapshots: Changelog
    snapshot_bytes: int
    snapshot_model: int


def restore(
    client: Client,
    reader: TopicReader,
    topics: Topics,
    tick: Tick,
    open_replica: Callable[[Snapshot], Replica],
    *,
    as_of: float = math.inf,
    learning_seconds: float = math.inf,
    patience: float | None = None,
    skip_damaged: bool = False,
) -> Restored | None:
    """The last snapshot and the log after it, or None if the group has no snapshot yet.

    With `as_of`, it takes in only what was written by that time. Examples that it can't learn
    within `learning_seconds` are left for later, unless a new model follows them.
    """
    started, tp = time.monotonic(), topics.log
    if not (found := last_snapshot(client, reader, topics, tick, patience)):
        return None
    snapshot, contents = found
    if as_of < (snapshot.time or math.inf):
        contents = _read_checkpoint(client, reader, topics, checkpoint_for(snapshot, as_of), tick)
    with decoding(topics.snapshots):
        replica = open_replica(snapshot if found[1] is contents else _snapshot_in(contents))
    state, ends = replica.state, settled_ends(client, [tp], tick, patience)
    kept = client.offsets([tp], "first")[tp] <= state.offset <= ends[tp]
    positions = {topic: dict(each) for topic, each in state.positions.items()}
    size = len(contents.blobs[0])
    restored = Restored(replica, positions, Changelog(contents.head), size, state.model)
    if not kept or state.log_id != topics.shapes[tp[0]].id:
        skip_or_raise(damaged(tp, "examples have been deleted from it"), skip_damaged)
        return restored
    deadline = time.monotonic() + learning_seconds
    for batches in reading.scan(reader, {tp: state.offset}, ends):
        tick()
        for offset, key, value in reading.messages_in(*batches):
            try:
                with decoding(tp):
                    if (message := schema.decode_logged(value)).written > as_of:
                        return restored
                    if isinstance(message, Commit):
                        note_positions(positions, message)
                    if time.monotonic() < deadline:
                        replica.read(offset, key, message)
                    elif not isinstance(message, Commit):
                        return restore(client, reader, topics, tick, open_replica)
            except Damaged as error:
                skip_or_raise(error, skip_damaged)
    if time.monotonic() > started + LONGEST_RESTORE_SECONDS:
        raise Outage("the restore took so long that part of the log may be gone")
    return restored


def last_snapshot(
    client: Client, reader: TopicReader, topics: Topics, tick: Tick, patience: float | None = None
) -> tuple[Snapshot, Contents] | None:
    tp = topics.snapshots
    # Asked first, as a snapshot comes before the log.
    has_log = client.offsets([topics.log], "written")[topics.log] > 0
    ends = settled_ends(client, [tp], tick, patience)
    if not (stored := reading.read_changelogs(client, reader, ends, tick, required=has_log)):
        if has_log:
            raise damaged(tp, "it is empty")
        return None
    with decoding(tp):
        return _snapshot_in(stored[tp]), stored[tp]


def _snapshot_in(contents: Contents) -> Snapshot:
    snapshot = schema.decode_snapshot(contents.blobs[0])
    history.note_stored(snapshot, contents.head)
    return snapshot


def checkpoint_for(snapshot: Snapshot, as_of: float) -> Checkpoint:
    if earlier := [each for each in snapshot.checkpoints if each.time <= as_of]:
        return earlier[-1]
    if not snapshot.checkpoints:
        raise Refusal("the group has no history yet: that begins when this release first runs it")
    first = iso_time(math.ceil(snapshot.checkpoints[0].time))
    raise Refusal(f"the group's history begins at {first}, which is after {iso_time(as_of)}")


def _read_checkpoint(
    client: Client, reader: TopicReader, topics: Topics, checkpoint: Checkpoint, tick: Tick
) -> Contents:
    tp, pieces = topics.snapshots, Messages()
    missing = set(islice(checkpoint.head.keys(), container.MAX_BYTES // changelog.PIECE_BYTES + 1))
    for batches in reading.scan(reader, {tp: checkpoint.offset}, client.offsets([tp], "stable")):
        tick()
        for _, key, value in reading.messages_in(*batches):
            if key in missing:
                missing.remove(key)
                pieces[key] = value
        if not missing:
            break
    try:
        return changelog.contents_of(checkpoint.head, pieces)
    except Damaged as error:
        raise damaged(tp, error) from None


def skip_or_raise(error: Damaged, skip: bool) -> None:
    if not skip:
        raise Damaged(f"{error}; `export_model` with `skip_damaged=True` saves the rest") from error
    log.warning("%s; leaving that out", error)


def restore_tasks(
    client: Client,
    reader: TopicReader,
    settings: Settings,
    topics: Topics,
    replica: Replica,
    partitions: list[int],
    tick: Tick,
) -> dict[int, PartitionTask]:
    if not (tps := [(topics.state, partition) for partition in partitions]):
        return {}
    stored = reading.read_changelogs(client, reader, settled_ends(client, tps, tick), tick)
    tasks = {}
    for tp in tps:
        with decoding(tp):
            tasks[tp[1]] = PartitionTask(
                tp[1], replica, settings, stored.get(tp), len(topics.partitions(topics.events))
            )
    return tasks


def starting_positions(
    client: Client,
    settings: Settings,
    topics: Topics,
    tps: Collection[TopicPartition],
    stored: Positions,
) -> dict[TopicPartition, Position]:
    """Where reading goes on. The group's own offsets count only where the state has none."""
    firsts, ends = client.offsets(tps, "first"), client.offsets(tps, "written")
    committed = client.committed(settings.group, tps)
    starts = {}
    for tp in sorted(tps):
        first, end, id = firsts[tp], ends[tp], topics.shapes[tp[0]].id
        position = stored.get(tp[0], {}).get(tp[1])
        if position is None and tp[0] == topics.join:
            position = Position(first, id, first)
        elif position is None:
            usual = end if settings.start == "latest" else first
            position = Position(min(max(committed.get(tp, usual), first), end))
            if tp in committed:
                log.warning("%s partition %d has no state; starting at the group's offset", *tp)
        elif loss := _loss(tp, position, tp[0] == topics.join, first, end, id):
            if "lost-input" not in settings.accept:
                raise Refusal(f'{loss}; `accept=["lost-input"]` goes on from offset {first}')
            log.warning("%s; going on from offset %d", loss, first)
            recreated = position.offset > end or position.topic_id not in (0, id)
            position = Position(first if recreated else max(first, position.offset), id, first)
        position.topic_id = id
        starts[tp] = position
    return starts


def _loss(tp: TopicPartition, at: Position, joins: bool, first: int, end: int, id: int) -> str:
    where, needed = f"{tp[0]} partition {tp[1]}", at.first if joins else at.offset
    if at.topic_id not in (0, id):
        return f"{tp[0]} was deleted and created again"
    if needed < first:
        return f"offsets {needed} to {first - 1} of {where} were deleted unread"
    return f"{where} ends at offset {end}, but {at.offset} were read" if at.offset > end else ""
