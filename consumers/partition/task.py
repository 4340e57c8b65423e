"""What a message of the events topic does. No I/O."""

import math
from typing import Any

import msgspec

from streamnb.consumers.errors import BAD_MESSAGE
from streamnb.consumers.partition.messages import (
    DecodedBatch,
    decode_json,
    id_of,
    join_id,
    trace_of,
)
from streamnb.consumers.partition.outbox import Outbox, likeliest
from streamnb.consumers.settings import Settings
from streamnb.consumers.state.changelog import Changelog, Contents, Count, Messages
from streamnb.consumers.state.incidents import IncidentNumbers
from streamnb.consumers.state.replica import MOST_NAMED_CLASSES, Replica, blank_scorer
from streamnb.consumers.state.schema import Event, Example
from streamnb.drift import Alert
from streamnb.scorer import Scorer, Served, flatten
from streamnb.scoring.predictions import MessagePrediction, add_optional_fields
from streamnb.storage import container

# A crash loses what the monitor has seen since it was saved, and no more than that.
SAVE_SECONDS = 10.0
INPUT_FOR_EACH_SAVED_BYTE = 4


def dump_partition(scorer: Scorer, alerts: int) -> bytes:
    return container.pack("partition", {"stream": scorer.dump_stream(), "alerts": alerts})


class PartitionTask:
    """It scores with the worker's replica, and has its own drift monitor.

    Partitions may hold different kinds of events, so one monitor would see drift in a rebalance.
    """

    def __init__(
        self,
        partition: int,
        replica: Replica,
        settings: Settings,
        stored: Contents | None,
        partitions: int = 1,
    ) -> None:
        """Raises one of BAD_MESSAGE if the contents are not a task's."""
        self.partition, self._replica, self._settings = partition, replica, settings
        self.scorer = blank_scorer(settings.target, settings.scoring)
        self.take_model()
        self._changelog, self._alerts = Changelog(), 0
        self._must_save = stored is None
        self._unsaved_bytes = self._saved_bytes = 0
        self._save_at = 0.0
        self._incidents = IncidentNumbers(self.scorer, replica.state.incidents, partitions)
        reference, monitor = replica.scorer.monitor, self.scorer.monitor
        if not stored and monitor and reference and reference.fields:  # from the model's file
            monitor.restore(reference.dump())
            monitor.end_reference()
        if stored:
            self._changelog, self._saved_bytes = Changelog(stored.head), len(stored.blobs[0])
            state = container.unpack(stored.blobs[0], "partition")
            with container.validating():
                self.scorer.restore_stream(state["stream"])
                self._alerts = msgspec.convert(state["alerts"], Count)

    def take_model(self) -> None:
        """At first, and when the group's is replaced."""
        self.scorer.share(self._replica.scorer)
        # So a new class raises, and the usual label costs no look.
        self.scorer.allowed = self._replica.scorer.allowed or self._replica.classes.known

    def score(self, batch: DecodedBatch, out: Outbox) -> None:
        """Predicts each event, and learns it if its label is in it."""
        settings, group, partition = self._settings, self._replica.scorer, self.partition
        score, joins = self.scorer.score, settings.labels_topic
        offsets, stamps = batch.offsets, batch.timestamps
        predictions: list[Any] = []
        ids, rejected = [], set()
        postponed: set[int] = set()  # of the predictions
        # Without a time in the events, the clock is their messages'.
        scale, model = 0.001 if settings.time is None else math.nan, self._replica.model_id
        for index, text in enumerate(batch.texts):
            version, stamp = group.learned, stamps[index]
            time = stamp * scale if stamp >= 0 else math.nan  # -1 stands for none
            try:
                record = decode_json(text)
                try:
                    served = score(record, None, None, time)
                except ValueError:
                    served = self._score_new_class(record, text, time, out)
                    if served.label is None:
                        postponed.add(len(predictions))
            except BAD_MESSAGE as error:
                batch.reject(index, out, "invalid-event", error)
                rejected.add(index)
                continue
            predictions.append(
                MessagePrediction(
                    served.prediction,
                    served,
                    partition,
                    offsets[index],
                    stamp,
                    model,
                    version,
                )
            )
            if joins:
                ids.append(id_of(record, settings.id, batch.keys[index]))
        keys, texts, size = batch.keys, batch.texts, out.size
        if rejected:
            keys = [key for index, key in enumerate(keys) if index not in rejected]
            texts = [text for index, text in enumerate(texts) if index not in rejected]
        add_optional_fields(predictions, self.scorer.options)
        traces = [trace_of(batch.headers, p.offset) for p in predictions] if batch.headers else []
        out.predict(partition, keys, predictions, traces)
        all_served = [prediction.probabilities for prediction in predictions]
        entries = self._entries(ids, texts, all_served, postponed) if joins else []
        out.join(entries, batch.size + out.size - size if entries else 0)
        examples = self._replica.examples_of(texts, all_served)
        out.share(examples)
        out.counts.labels[settings.outcome] += len(examples)
        waiting = sum(1 for entry in entries if entry.text)
        out.counts.unlabelled += len(predictions) - len(examples) - len(postponed) - waiting
        self._unsaved_bytes += batch.size
        for alert in self.scorer.alerts:
            self.publish(alert, partition, self._incidents, out)
        self.scorer.alerts.clear()

    def _score_new_class(self, record: Any, text: bytes, time: float, out: Outbox) -> Served:
        """For a record that was refused. If its label wasn't why, it is refused again."""
        scorer, fields = self.scorer, dict(flatten(record))
        label = scorer.label(fields.get(scorer.target))
        if label is None or self._settings.classes or self._replica.admits(label):
            return scorer.score(record, None, None, time)
        del fields[scorer.target]
        served = scorer.score(fields, None, None, time)
        example = self._replica.postpone(Example(text, label, served.probabilities, served.dump()))
        out.postpone(example)
        out.counts.labels["held" if example.held else self._settings.outcome] += 1
        return served

    def _entries(
        self,
        ids: list[bytes | None],
        texts: list[bytes],
        all_served: list[Served],
        postponed: set[int],
    ) -> list[Event]:
        entries = [
            Event(join_id(id), text, served.probabilities, served.dump())
            if served.label is None and index not in postponed
            else Event(join_id(id))
            for index, (id, text, served) in enumerate(zip(ids, texts, all_served, strict=True))
            if id is not None
        ]
        if len(self._replica.classes.known) > MOST_NAMED_CLASSES:
            for entry in entries:
                entry.probabilities = likeliest(entry.probabilities)
        return entries

    def publish(
        self, alert: Alert, partition: int | None, incidents: IncidentNumbers, out: Outbox
    ) -> None:
        incident = incidents.number(alert, out.incidents)
        fields = alert.to_dict() | {"incident": incident, "partition": partition}
        out.alert(self.partition, self._alerts, fields)
        self._alerts += 1
        self._must_save = True  # or a successor would raise it again

    def save(self, now: float, last: bool) -> Messages:
        """What to write to the state topic. The task is void unless that is then committed."""
        grown = self._unsaved_bytes > INPUT_FOR_EACH_SAVED_BYTE * self._saved_bytes
        if not (
            self._must_save or (last and self._unsaved_bytes) or (grown and now > self._save_at)
        ):
            return {}
        blob = dump_partition(self.scorer, self._alerts)
        self._must_save, self._unsaved_bytes, self._saved_bytes = False, 0, len(blob)
        self._save_at = now + SAVE_SECONDS
        return self._changelog.write(blob)
