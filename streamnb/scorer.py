"""One stream's step, for files and topics alike: predict, join a label, measure, monitor, learn."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import msgspec

from streamnb._kernels.base.lock import uninterrupted
from streamnb._kernels.scoring.clock import Clock
from streamnb._kernels.scoring.core import ScorerCore
from streamnb._kernels.scoring.decisions import Decisions
from streamnb._kernels.scoring.labels import Labels, label_of
from streamnb._kernels.scoring.scored_sample import ScoredSample
from streamnb._kernels.scoring.served import Served
from streamnb._kernels.values.records import flatten
from streamnb.drift import Alert, DriftMonitor
from streamnb.models.base import BayesClassifier
from streamnb.options import Duration, RecordOptions, ReplayOptions, ScoringOptions
from streamnb.scoring.given import GivenClasses, TwoClasses
from streamnb.scoring.learners import final_estimator, given_learner, learner_for
from streamnb.scoring.metrics import MOST_STRAYS, Metrics
from streamnb.scoring.performance import Performance
from streamnb.scoring.reasons import explanations_of, reasons_for
from streamnb.scoring.reshaping import Reshaper
from streamnb.scoring.spellings import has_exact_labels
from streamnb.scoring.time import declare_times, iso_time, late_labels
from streamnb.storage import codecs, container, model_files, packing
from streamnb.storage.codecs import Codec

__all__ = ["Scorer", "Served", "flatten", "label_of"]

NEEDS_POSITIVE = "there are more than two classes: `positive` must name the one to flag"


class Scorer(ScorerCore):
    """Scores records that may hold their own label. It does no I/O, and belongs to one thread.

    Parameters
    ----------
    model
        One of streamnb's, or any river classifier or pipeline. With None, the records hold another
        model's outputs, in the fields that `probability` or `prediction` names.
    target
        The field that holds the label.
    delay, label_time
        When a record's own label is learned: some rows or some time later, or at a field's time.
    monitor
        What watches the stream for drift. Giving `false_alarms` makes one.
    options
        Those of `ScoringOptions`: `time`, `threshold`, `id` and others..
    record, transform
        The path of the event within each record, and a function that then changes it.
    kinds
        How to read some fields, for a model that isn't one of streamnb's.
    exact_labels
        Keep labels apart that differ only in case, as a target of the kind "category" does.

    Attributes
    ----------
    alerts, late_refusals
        The monitor's alerts, and the (event, reason) of each delayed label that the model refused.
        The caller empties both.
    performance
        Its `periods()` and `latest()` give estimated and measured metrics.
    prediction, carried_label
        Of the last record scored.

    Examples
    --------
    >>> from streamnb import NaiveBayes
    >>> scorer = Scorer(NaiveBayes(), target="fraud")
    >>> scorer.score({"card": {"country": "NL"}, "fraud": "0"})
    {}
    >>> served = scorer.score({"card.country": "NL"})
    >>> served
    {0: 1.0}
    >>> scorer.learn({"card.country": "NL"}, 0, served)
    >>> scorer.metrics.overall()["accuracy"]
    0.5
    """

    monitor: DriftMonitor | None
    metrics: Metrics
    performance: Performance

    def __init__(
        self,
        model: Any,
        *,
        target: str = "",
        delay: Duration = 0,
        label_time: str | None = None,
        monitor: DriftMonitor | None = None,
        kinds: Mapping[Any, str] | None = None,
        exact_labels: bool = False,
        record: str | None = None,
        transform: Any = None,
        **options: Any,
    ) -> None:
        self.options = chosen = ScoringOptions(**options)
        last = final_estimator(model)
        if chosen.time is not None and not isinstance(model, BayesClassifier):
            kinds = {chosen.time: "time", **(kinds or {})}
        self.given: GivenClasses | None = None
        if model is None:
            learner: Any = given_learner(chosen, kinds)
            self.given = given = learner.classes
            self.options = chosen = replace(chosen, positive=given.positive)
            if taken := {target, chosen.id, chosen.time, label_time} & {*given.fields}:
                raise ValueError(f"{taken.pop()!r} can't hold both the model's output and more")
        elif chosen.has_outputs:
            raise ValueError("`probability` and `prediction` take the place of a model: give None")
        if chosen.on_drift == "forget" and not hasattr(last, "forget"):
            raise ValueError(f'{type(last).__name__} has no forget(): use `on_drift="reset"`')
        if chosen.reasons and not isinstance(model, BayesClassifier):
            raise ValueError("`reasons` needs one of streamnb's own models")
        for name, field in ("id", chosen.id), ("time", chosen.time), ("label_time", label_time):
            if field == target:
                raise ValueError(f"the `{name}` field must differ from the target")
        if "false_alarms" in options:
            if monitor is not None:
                raise ValueError("give `false_alarms` or a monitor, not both")
            monitor = DriftMonitor(chosen.false_alarms)
        waiting = late_labels(ReplayOptions(delay=delay, label_time=label_time), chosen.time)
        declare_times(model, chosen.time, label_time)
        rate = None if chosen.flag_rate is None else float(chosen.flag_rate)
        decisions = Decisions(chosen.threshold, rate, chosen.abstain, chosen.top)
        if model is not None:
            learner = learner_for(model, kinds)
        labels = Labels(exact_labels or has_exact_labels(last, target))
        super().__init__(
            learner,
            monitor,
            self._new_metrics(),
            decisions,
            waiting,
            labels,
            target,
            label_time,
            chosen,
        )
        self.responses, self.kinds = 0, kinds
        if isinstance(model, BayesClassifier) and monitor is not None:
            if model._reference is not None and not (monitor.fields or monitor.labels):
                monitor.restore(model._reference)
            model._monitor = monitor
        if reshaper := Reshaper(RecordOptions(record=record, transform=transform)):
            self.reshape = reshaper.event_of_copy
        self.performance = self._new_performance()
        self.scored_sample = None if isinstance(model, BayesClassifier) else ScoredSample()
        self.labels.adopt(list(getattr(last, "classes_", ())))
        self._name_classes()
        self._rank_known_classes(self.class_weights())

    @property
    def declared_kinds(self) -> Mapping[Any, str]:
        """Our own models hold their kinds; the scorer holds those of any other."""
        return getattr(self.model, "kinds", None) or self.kinds or {}

    @property
    def model(self) -> Any:
        """After a reset, a model that has no `reset` of its own is replaced by its clone."""
        return self.learner.model

    def summary(self) -> dict[str, Any]:
        """`metrics.overall()`, with `flags` and `abstention` where those were asked for."""
        positive = {"positive": self.performance.positive}
        return self.metrics.overall() | positive | self.metrics.decisions(self.events)

    @uninterrupted
    def end_stream(self) -> None:
        """`finish`, and then end the last period, which may raise alerts."""
        self.finish()
        self.performance.close()
        self.finish()

    def expect_labels(self, labels: Iterable[Any]) -> None:
        """Before any record: call another model's two classes what these labels call them."""
        if isinstance(self.given, TwoClasses) and not self.events:
            self.given.spell_like(labels)
            self.metrics.rank([], [], False)  # or True would pass for the 1 that is there
            self._name_classes()

    @contextmanager
    def reference(self) -> Iterator[None]:
        """The records scored within calibrate the estimates, and are what the later ones are
        compared with. Afterwards the events are counted and measured from 0."""
        if self.events:
            raise ValueError("the reference must come before every other record")
        self.performance.begin_reference()
        yield
        self.finish()
        self._end_reference()

    @uninterrupted
    def _end_reference(self) -> None:
        self.performance.end_reference()
        if self.monitor is not None:
            self.monitor.end_reference()
        old, self.metrics = self.metrics, self._new_metrics()
        self.metrics.rank(
            old.ranked, old.weights.array()[0, : len(old.ranked)].tolist(), old.is_named
        )
        self.performance.metrics, self.clock, self.events = self.metrics, Clock(), 0
        self.alerts.clear()

    def explain(self, fields: dict[Any, Any]) -> Any:
        self._explanations = explanations_of(self, fields)
        return reasons_for(self._explanations, None, self.options.reasons)

    def explain_flag(self) -> Any:
        """Of the record last explained, which may have been learned since."""
        positive = self.metrics.ranked[self.metrics.side]
        return reasons_for(self._explanations, positive, self.options.reasons)

    def respond_to(self, alert: Alert) -> None:
        at, since = (iso_time(self.clock.time_of(event)) for event in (alert.at, alert.since))
        self.alerts.append(msgspec.structs.replace(alert, at_time=at, since_time=since))
        if alert.kind == "error" and self.options.on_drift != "alert":
            self.respond()

    @uninterrupted
    def respond(self) -> None:
        """Forget or reset now, as `on_drift` says."""
        self.responses += 1
        if self.options.on_drift == "forget":
            self.learner.forget()
        elif self.options.on_drift == "reset":
            self.learner.reset()

    def dump(self, codec: Codec | None = None) -> dict[str, Any]:
        """The model, monitor and metrics, as state that `container.pack` takes.

        A model that isn't one of streamnb's needs a `codec`, with `dumps` and `loads`.
        """
        if self.waiting:
            raise ValueError("delayed labels are waiting: call finish() first")
        return self.dump_stream() | {
            "model": self.given.dump() if self.given else self._dump_model(codec),
            "metrics": self.metrics.dump(),
            "performance": self.performance.dump(),
        }

    def _dump_model(self, codec: Codec | None) -> dict[str, Any]:
        if model_files.is_own(self.model):
            return model_files.model_state(self.model)
        return {
            "type": type(final_estimator(self.model)).__name__,
            "encoded": codecs.encode(self.model, codec),
            "kinds": packing.pack_setting(self.kinds),
            "learner": self.learner.dump(),
        }

    def _restore_model(self, state: Any, codec: Codec | None) -> None:
        if "encoded" not in state:
            self.learner, self.kinds = learner_for(model_files.model_from(state)), None
            return
        self.kinds = packing.unpack_setting(state["kinds"])
        self.learner = learner_for(codecs.decode(state["encoded"], codec), self.kinds)
        self.learner.restore(state["learner"])
        self.scored_sample = None if isinstance(self.model, BayesClassifier) else ScoredSample()

    def dump_stream(self) -> dict[str, Any]:
        """The part of `dump` that a scorer keeps to itself when it shares another's model."""
        return {
            "monitor": None if self.monitor is None else self.monitor.dump(),
            "decisions": self.decisions.dump(),
            "clock": self.clock.dump(),
            "counts": [self.events, self.learned, self.responses],
        }

    @uninterrupted
    def restore(self, state: Any, codec: Codec | None = None) -> None:
        """Continue from `dump`, whose model replaces ours. If this raises, drop the scorer."""
        with container.validating():
            if self.given is None:
                self._restore_model(state["model"], codec)
            else:
                self.given.restore(state["model"])
            self.metrics = self._new_metrics()
            self.metrics.restore(state["metrics"])
            self.labels.adopt(self.metrics.labels.items)  # a reset model has lost its spellings
            self.labels.adopt(list(getattr(self.model, "classes_", ())))
            self._name_classes()
            if self.options.positive is None and (self.metrics.is_named or not self.metrics.ranked):
                self._rank_commonest(self.class_weights())
            self.performance = self._new_performance()
            if state["performance"] is not None:
                self.performance.restore(state["performance"])
            self.restore_stream(state)

    def restore_stream(self, state: Any) -> None:
        """Continue from `dump_stream`. If this raises, drop the scorer."""
        with container.validating():
            self.decisions.restore(state["decisions"])
            if state["clock"] is not None:
                self.clock.restore(state["clock"])
            if self.monitor is not None and state["monitor"] is not None:
                self.monitor.restore(state["monitor"])
                if isinstance(self.model, BayesClassifier):
                    self.model._monitor = self.monitor
            if not all(type(count) is int and 0 <= count < 2**62 for count in state["counts"]):
                raise ValueError("a count is out of range")
            self.events, self.learned, self.responses = state["counts"]

    def _new_metrics(self) -> Metrics:
        options = self.options
        has_probabilities = bool(options.probability) or options.prediction is None
        return Metrics(options.has_flags, options.abstain is not None, has_probabilities)

    def _new_performance(self) -> Performance:
        options = self.options
        learns = self.given is None and not options.no_learn
        budget = self.monitor.false_alarms_per_million if self.monitor else options.false_alarms
        return Performance(self.metrics, options.period, learns, budget)

    def class_weights(self) -> Mapping[Any, float]:
        """The classes that the model is known to have."""
        last = final_estimator(self.model)
        if self.given is not None:
            return dict.fromkeys(self.given.names or (), 1.0)
        return last.class_counts if isinstance(last, BayesClassifier) else {}

    def _name_classes(self) -> None:
        """Take in the classes that the options name. Their spelling counts as the first seen."""
        options = self.options
        for name in (*(options.classes or ()), options.positive):
            self.labels.accept(self.label(name))
        if options.classes is not None:
            self.allowed = set(map(self.label, options.classes))
            if None in self.allowed or len(self.allowed) < 2:
                raise ValueError("`classes` must name two or more classes, with none left empty")
        if options.positive is not None:
            positive = self.label(options.positive)
            if positive is None or (self.allowed is not None and positive not in self.allowed):
                raise ValueError(f"`positive` must name a class, not be {options.positive!r}")
            if (self.metrics.ranked, self.metrics.is_named) != ([positive], True):
                self.metrics.rank([positive], [], True)

    def _rank_known_classes(self, weights: Mapping[Any, float]) -> None:
        if self.options.positive is not None:
            return
        self._rank_commonest(weights)
        strays = sum(weights.values()) - sum(weights[label] for label in self.metrics.ranked)
        has_many = strays > MOST_STRAYS * sum(weights.values()) or len(self.allowed or ()) > 2
        if has_many and self.options.has_flags:
            raise ValueError(NEEDS_POSITIVE)

    def _rank_commonest(self, weights: Mapping[Any, float]) -> None:
        commonest = sorted(weights, key=weights.__getitem__, reverse=True)[:2]
        self.metrics.rank(commonest, [weights[label] for label in commonest], False)
