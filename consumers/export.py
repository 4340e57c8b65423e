"""Reading a group's model out of its topics."""

import math
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from streamnb._kernels.values.dates import instant_of
from streamnb.consumers.clients.base import TopicPartition
from streamnb.consumers.errors import Damaged, Refusal
from streamnb.consumers.runtime import reading, recovery
from streamnb.consumers.runtime.first_snapshot import partition_of_format_1
from streamnb.consumers.runtime.visit import PATIENCE_SECONDS, Visit, visiting
from streamnb.consumers.state import v1
from streamnb.consumers.state.changelog import HEAD
from streamnb.options import duration
from streamnb.scoring.time import iso_time
from streamnb.storage.codecs import Codec

CLOCK_SKEW_SECONDS = 60.0
EARLIEST_SECONDS = 1e9  # a smaller number is a span that lacks its unit

Moment = str | float | datetime | timedelta


def export_model(
    *,
    group: str,
    as_of: Moment | None = None,
    codec: Codec | None = None,
    partition: int | None = None,
    skip_damaged: bool = False,
    **connection: Any,
) -> Any:
    """The model with all that the group has committed. The workers may be running.

    `as_of` gives it as it stood at a time: ISO 8601, Unix seconds, or a span ago such as "2h".
    `partition` gives the model that a partition had to itself in format 1, if that is still kept.
    The other keywords are those of `Connection`.
    """
    until = math.inf if as_of is None else unix_time(as_of)
    if as_of is not None and partition is not None:
        raise Refusal("give `as_of` or `partition`, not both")
    with visiting(group, connection) as visit:
        topics = visit.topics
        tps = topics.partitions(topics.state) if topics.state in topics.shapes else []
        if tps and partition is not None:
            if not 0 <= partition < len(tps):
                raise Refusal(f"group {group} has partitions 0 to {len(tps) - 1}, not {partition}")
            tps = [tps[partition]]
            if retired := _old_partition(visit, tps[0], v1.RETIRED_HEAD):
                return retired[0].scorer.model
        if replica := visit.replica(codec, as_of=until, skip_damaged=skip_damaged):
            if replica.state.outputs:
                raise Refusal(f"the group watches {replica.state.outputs}: it has no model")
            if as_of is not None and (latest := visit.snapshot()):
                recovery.checkpoint_for(latest, until)  # or its log has been deleted meanwhile
            return replica.scorer.model
        if as_of is not None:
            raise visit.no_state()
        return _model_of_format_1(visit, tps, skip_damaged)


def unix_time(moment: Moment) -> float:
    """A time without an offset is local, as it is for `date` and for Python."""
    seconds, now = math.nan, time.time()
    with suppress(ValueError):
        amount, is_span = duration("as_of", str(moment) if isinstance(moment, datetime) else moment)
        seconds = now - amount if is_span else instant_of(amount)
    if math.isnan(seconds):
        with suppress(ValueError, OverflowError):
            seconds = datetime.fromisoformat(str(moment).strip()).timestamp()
    if not seconds > EARLIEST_SECONDS:
        raise Refusal(
            "`as_of` must be a time such as 2024-01-31T14:30Z, Unix seconds, or a span ago such "
            f"as 2h, not {moment!r}"
        )
    if seconds > now + CLOCK_SKEW_SECONDS:
        raise Refusal(f"`as_of` {moment} is still to come: it is now {iso_time(now)}")
    return seconds


def _model_of_format_1(visit: Visit, tps: list[TopicPartition], skip_damaged: bool) -> Any:
    partitions = []
    for tp in tps:
        try:
            partitions += _old_partition(visit, tp, HEAD)
        except Damaged as error:
            recovery.skip_or_raise(error, skip_damaged)
    if not partitions:
        raise Refusal(f"group {visit.topics.group} has stored no model")
    return v1.combined(partitions)[0].model


def _old_partition(visit: Visit, tp: TopicPartition, head: bytes) -> list[v1.Partition]:
    client, reader = visit.client, visit.reader
    ends = reading.settled_ends(client, [tp], lambda: None, PATIENCE_SECONDS)
    stored = reading.read_changelogs(client, reader, ends, lambda: None, head, head == HEAD)
    return [partition_of_format_1(visit.topics, tp, contents) for contents in stored.values()]
