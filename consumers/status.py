"""How a group is doing, from its topics alone."""

import math
import os
from bisect import bisect_left
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from streamnb import NaiveBayes
from streamnb.consumers.errors import BAD_MESSAGE
from streamnb.consumers.monitoring.observer import Counts
from streamnb.consumers.runtime import reading
from streamnb.consumers.runtime.visit import Unopened, Visit, visiting
from streamnb.consumers.state.replica import Replica, decode_json
from streamnb.consumers.state.schema import Example, Numbering
from streamnb.drift import Alert, incidents
from streamnb.scorer import Scorer, Served
from streamnb.scoring.time import iso_time

OPEN_SECONDS = 86_400.0  # an incident is open for so long after its last alert
LATEST_ALERTS = 2000  # offsets of each partition


class _Estimating(Replica):
    """Only a worker counts events for the estimates. Since the snapshot, the examples stand in."""

    _counter: Scorer | None = None

    def learn(self, example: Example, numbering: Numbering) -> Served | None:
        if self._counter is None or self._counter.shared is not self.scorer:
            self._counter = Scorer(NaiveBayes())
            self._counter.share(self.scorer)
        probabilities = {self.scorer.label(k): p for k, p in example.probabilities.items()}
        if example.context:
            self._counter.score({}, probabilities, time=self._learner.clock.now)
        return super().learn(example, numbering)


def group_status(
    *, group: str, report: str | os.PathLike[str] | None = None, **connection: Any
) -> dict[str, Any]:
    """Plain data about a running or stopped group. `report` names a page to write as well.

    The other keywords are those of `Connection`.
    """
    with visiting(group, connection) as visit:
        if not (replica := visit.replica(Unopened(), _Estimating)):
            raise visit.no_state()
        hosts, lag = visit.client.members(group), _lag(visit, replica)
        alerts = _alerts(visit, replica)
    state, scorer = replica.state, replica.scorer
    scorer.metrics.by_labels = True
    counts, joins = Counts.from_flat(state.counts), state.positions.get(visit.topics.join, {})
    last_commit = max(replica.last_written, state.time)
    recent = {alert.incident for time, alert in alerts if time > last_commit - OPEN_SECONDS}
    found = incidents(alert for _, alert in alerts if alert.incident in recent)
    status = {
        "group": group,
        "workers": len(hosts),
        "hosts": sorted(host.removeprefix("/") for host in hosts),
        "last_commit": iso_time(last_commit or None),
        "model": None if state.outputs else replica.model_name,
        "model_id": replica.model_id,
        "model_since": iso_time(state.model_since or None),
        "history_since": iso_time(next((math.ceil(c.time) for c in state.checkpoints), None)),
        "events": state.events,
        "lag": sum(count for topic, count in lag.items() if topic != visit.topics.join),
        "lag_by_topic": lag,
        "waiting": sum(position.events for position in joins.values()),
        "waiting_labels": sum(position.labels for position in joins.values()),
        "labels": counts.labels["learned"] + counts.labels["measured"],
        "lost_labels": counts.labels["expired"] + counts.dead_letters["invalid-label"],
        "totals": vars(counts) | {"events": state.events},
        **scorer.metrics.overall(),
        **scorer.metrics.decisions(scorer.metrics.labelled),
        "recent": scorer.metrics.rolling(),
        "classes": scorer.metrics.by_class(),
        "incidents": [
            {"incident": each.number, "since": each.first.since_time, "message": str(each)}
            for each in found
        ],
    }
    if report is not None:
        _write_report(report, scorer, [alert for _, alert in alerts], status)
    return status


def _lag(visit: Visit, replica: Replica) -> dict[str, int]:
    """Of each input topic, the offsets that are not yet handled."""
    state, client = replica.state, visit.client
    labels = state.options.labels_topic if state.options else None
    names = [state.setup.topic, *([labels, visit.topics.join] if labels else [])]
    tps = [(name, p) for name, s in client.shapes(names).items() for p in range(s.partitions)]
    firsts, ends = (client.offsets(tps, edge) if tps else {} for edge in ("first", "stable"))
    lag = dict.fromkeys(names, 0)
    for tp in tps:
        position = state.positions.get(tp[0], {}).get(tp[1])
        lag[tp[0]] += max(0, ends[tp] - max(firsts[tp], position.offset if position else 0))
    return lag


def _alerts(visit: Visit, replica: Replica) -> list[tuple[float, Alert]]:
    """The latest under this model, oldest first, each with the time at which it was written."""
    topics, client, found = visit.topics, visit.client, []
    tps = topics.partitions(topics.alerts) if topics.alerts in topics.shapes else []
    firsts, ends = (client.offsets(tps, edge) if tps else {} for edge in ("first", "stable"))
    starts = {tp: max(firsts[tp], ends[tp] - LATEST_ALERTS) for tp in tps}
    for batches in reading.scan(visit.reader, starts, ends):
        for batch in batches:
            for value, stamp in zip(batch.values, batch.timestamps, strict=True):
                if stamp / 1000 >= replica.state.model_since:
                    with suppress(*BAD_MESSAGE):  # anyone may write to this topic
                        alert = msgspec.convert(decode_json(value or b""), Alert)
                        found.append((stamp / 1000, _renumbered(alert, replica.scorer)))
    return sorted(found, key=lambda pair: pair[0])


def _renumbered(alert: Alert, scorer: Scorer) -> Alert:
    """Each partition counts its own events, and the group's scorer the labels. Time links them."""

    def number(time: str | None) -> int:
        seconds = datetime.fromisoformat(time).timestamp() if time else math.inf
        events = range(max(scorer.events - 1, 0))
        return bisect_left(events, seconds, key=lambda event: scorer.clock.time_of(event) or 0)

    if alert.kind == "error" or not scorer.events:
        return alert
    return msgspec.structs.replace(alert, at=number(alert.at_time), since=number(alert.since_time))


def _write_report(
    path: str | os.PathLike[str], scorer: Scorer, alerts: list[Alert], status: dict[str, Any]
) -> None:
    from streamnb.report import write_report

    scorer.performance.count_by_labels()
    headline = (
        f"The group has scored {status['events']:,} events, and {status['waiting']:,} wait for "
        f"their label. This page is about the {status['labelled']:,} that "
        f"{status['model_id']} has scored and that have got theirs."
    )
    write_report(path, scorer, alerts, title=f"Group {status['group']}", headline=headline)
