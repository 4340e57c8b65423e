"""Noticing options that don't fit the stream, such as a misspelt field. Each is told once."""

import logging
from contextlib import suppress

from streamnb._kernels.values.records import source_of
from streamnb.consumers.errors import BAD_MESSAGE
from streamnb.consumers.partition.messages import DecodedBatch, decode_json
from streamnb.consumers.partition.outbox import Outbox
from streamnb.consumers.settings import Settings
from streamnb.scorer import Scorer, flatten

ENOUGH_EVENTS = 100
ENOUGH_LABELS = 500  # to expect even a rare class
SHOWN_CLASSES = 5

log = logging.getLogger("streamnb")


class Slips:
    """`given` is the scorer that the worker was started with."""

    def __init__(self, settings: Settings, given: Scorer) -> None:
        self._settings, self._said = settings, set[str]()
        self._named = {name: f'the kind "{kind}"' for name, kind in given.declared_kinds.items()}
        self._named |= dict.fromkeys(settings.keep, "`keep`")
        self._named |= {getattr(settings, option): f"`{option}`" for option in ("id", "time")}
        self._features = set(map(source_of, getattr(given.model, "features_", ())))
        self._seen: set[object] = {None}
        self._events = self._scored = self._refused = 0

    def warn(self, message: str, about: str = "") -> None:
        if (about or message) not in self._said:
            self._said.add(about or message)
            log.warning("%s", message)

    def note_events(self, batch: DecodedBatch) -> None:
        if self._events >= ENOUGH_EVENTS:
            return
        for text in batch.texts[:ENOUGH_EVENTS]:
            with suppress(*BAD_MESSAGE):
                self._seen.update(flatten(decode_json(text)))
                self._events += 1
        if self._events < ENOUGH_EVENTS:
            return
        for name, option in self._named.items():
            if not self._has_seen(name):
                self.warn(f"no event has had the field {name!r}; check its spelling in {option}")
        if self._features and not self._features & self._seen:
            self.warn("no event has had any feature of the model given; is it for another stream?")

    def note_commit(self, out: Outbox, scorer: Scorer) -> None:
        self._scored += out.counts.events
        self._refused += out.counts.dead_letters["invalid-event"]
        self._refused += out.counts.dead_letters["undecodable"]
        if out.last_reason and self._refused >= max(ENOUGH_EVENTS, self._scored):
            self.warn(f"most events are dead letters, as in: {out.last_reason}", "dead letters")
        settings, metrics = self._settings, scorer.metrics
        if settings.no_learn and out.counts.events and not getattr(scorer.model, "classes_", [0]):
            self.warn(
                "the model has learned nothing, and `no_learn` keeps it so; load one that has"
            )
        if settings.positive is not None and metrics.labelled >= ENOUGH_LABELS:
            classes = metrics.labels.items
            if len(classes) > 1 and not metrics.support(scorer.label(settings.positive)):
                self.warn(
                    f"no label has been {settings.positive!r}, the class given to `positive`; "
                    f"they are such as {classes[:SHOWN_CLASSES]}",
                    "positive",
                )

    def _has_seen(self, name: object) -> bool:
        """The field itself, or one inside it."""
        return name in self._seen or any(str(key).startswith(f"{name}.") for key in self._seen)
