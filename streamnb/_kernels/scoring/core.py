"""The hot part of `streamnb.scorer.Scorer`."""

from collections.abc import Mapping
from typing import Any

import cython

from streamnb._kernels.base.lock import uninterrupted
from streamnb._kernels.scoring.copies import columns_of, copy_of, row_of
from streamnb.options import WEIGHT_FIELD

if not cython.compiled:
    from streamnb._kernels.base.c import INFINITY, NAN, Index, isnan
    from streamnb._kernels.base.lock import Lock
    from streamnb._kernels.drift.monitor import Monitor
    from streamnb._kernels.model.checks import check_weight
    from streamnb._kernels.scoring.clock import Clock
    from streamnb._kernels.scoring.decisions import Decisions
    from streamnb._kernels.scoring.intake import Feed, read_fields
    from streamnb._kernels.scoring.labels import Labels
    from streamnb._kernels.scoring.late_labels import LateLabels
    from streamnb._kernels.scoring.learner import Learner
    from streamnb._kernels.scoring.period_counter import PeriodCounter
    from streamnb._kernels.scoring.sample import Sample
    from streamnb._kernels.scoring.scored_sample import ScoredSample
    from streamnb._kernels.scoring.served import Served
    from streamnb._kernels.scoring.tallies import Tallies
    from streamnb._kernels.values.event import Event
    from streamnb._kernels.values.reader import Reader, shown
    from streamnb._kernels.values.records import fields_of, flatten
    from streamnb._kernels.values.table import Column, Columns

_CELLS_A_TURN = cython.declare(cython.int, 2500)  # scored before a reading thread is let in


class ScorerCore:
    """Every label takes one way, `_learn` and then `_measure`, with what was served for its event.

    It may come in its record, be held back in `waiting`, or be given to `learn` at any later time.
    """

    def __init__(
        self,
        learner: Learner,
        monitor: Monitor | None,
        metrics: Tallies,
        decisions: Decisions,
        waiting: LateLabels,
        labels: Labels,
        target: str,
        label_time: str | None,
        options: Any,
    ) -> None:
        self.learner, self.monitor, self.metrics = learner, monitor, metrics
        self.decisions, self.waiting, self.clock = decisions, waiting, Clock()
        self.shared: ScorerCore | None = None
        self.is_shared = False
        self.target, self.id_field = target, options.id
        self.time_field, self.label_time_field = options.time, label_time
        names = target, options.id, label_time, WEIGHT_FIELD, *learner.outputs
        self.hidden = tuple([name for name in names if name is not None])
        self.kept_fields, self.reasons = tuple(options.keep), options.reasons
        self.learns = not options.no_learn
        self.allowed: Any = None
        self.reshape: Any = None  # from a record as it is given to the event
        self.sample = Sample()
        self.scored_sample: ScoredSample | None = None
        self.performance: PeriodCounter
        self.lock = Lock()  # makes an interrupt wait until an event is taken in whole
        self.time, self.label_time, self.weight = NAN, NAN, 1.0  # of the record at hand
        self.events = self.learned = 0
        self.prediction: Any = None
        self.carried_label = False
        self.alerts: list[Any] = []
        self.late_refusals: list[Any] = []
        self.labels = labels
        self.event, self.watched = Event(), Event()
        self.fields: Any = None
        self.spare_events: list[Any] = []
        self.readers: tuple[Any, ...] = (None, None, None)

    def explain(self, fields: dict[Any, Any]) -> Any:
        raise NotImplementedError

    def explain_flag(self) -> Any:
        raise NotImplementedError

    def respond_to(self, alert: Any) -> None:
        raise NotImplementedError

    def share(self, other: "ScorerCore") -> None:
        """Use another's model and classes, and let it measure the labels and watch the errors."""
        self.shared, self.learner, self.metrics = other, other.learner, other.metrics
        self.labels, self.performance, self.scored_sample = other.labels, other.performance, None
        other.is_shared = True

    def label(self, value: Any) -> Any:
        """The class that a value names, or None."""
        return self.learner.class_of(self.labels.read(value))

    def score(
        self,
        record: Any,
        probabilities: Mapping[Any, float] | None = None,
        tag: Any = None,
        time: float = NAN,
    ) -> Served:
        """Predict the record, and learn it if it holds its label; or raise and change nothing.

        Returns each class's probability. If the label comes later, give that to `learn` with it.
        `probabilities` replays those that were given before, in place of the model's. `tag` names
        the record in `late_refusals`, in place of its number. `time`, in Unix seconds, is when it
        happened, for a stream whose records don't say.
        """
        self._read(record)
        fields: dict[Any, Any] = self.fields
        label = self._checked_label(fields.get(self.target))
        monitor_reader: Reader | None = self._monitor_reader()
        if monitor_reader is not None:
            read_fields(fields, self.hidden, monitor_reader, self.watched)
        self.lock.enter()
        try:
            if self.time_field is not None:
                label_time = None if label is None else fields.get(self.label_time_field)
                self._read_times(fields.get(self.time_field), label_time)
            served: Served = self._blank(label)
            if probabilities is None:
                self.learner.predict(self.event, fields, served, self.metrics.ranked, True)
                self._annotate(served, fields)
            else:
                served.take(probabilities)
                served.look_up(self.metrics.ranked)
            self.clock.set(time)
            self._advance(served, self.event if monitor_reader is None else self.watched, tag)
        finally:
            self.lock.leave()
        return served

    def score_table(
        self, table: Columns, keep: cython.bint = False, tags: Any = None
    ) -> tuple[list[Any], ...]:
        """`score` each row. Gives the refused rows with their errors and, with `keep`, what was
        served for the others."""
        if self.reshape is not None:
            raise TypeError("`record` and `transform` need records: use score()")
        features = [column for column in table.columns if column.key not in self.hidden]
        feed: Feed = Feed(features, self.learner.reader(), self.learner.features())
        monitor_reader: Reader | None = self._monitor_reader()
        monitor_feed: Feed | None = None
        if monitor_reader is not None:
            monitor_feed = Feed(features, monitor_reader, [])
        by_key = {column.key: column for column in table.columns}
        targets, times = by_key.get(self.target), by_key.get(self.time_field)
        label_times, weights = by_key.get(self.label_time_field), by_key.get(WEIGHT_FIELD)
        outputs = [by_key[name] for name in self.learner.outputs if name in by_key]
        if times is not None:
            self.clock.note_order(cython.cast(Column, times).values or ())
        names = [name for name in (self.id_field, *self.kept_fields) if name is not None]
        copied = (
            [] if not keep else table.columns if self.reasons else columns_of(table.columns, names)
        )
        is_held: cython.bint = keep or self.waiting.is_late
        refused, kept = [], []
        served: Served = self._blank(None)
        served.is_held = is_held
        cells: Index = 0
        row: Index
        for row in range(table.rows):
            self.lock.enter()
            try:
                feed.fill(row, self.learner.reader(), self.event)
                if monitor_feed is not None:
                    monitor_feed.fill(row, self._monitor_reader(), self.watched)  # type: ignore[arg-type]
                self.fields = feed.fields(row) if self.learner.needs_fields else None
                if self.learner.outputs:
                    self.fields = {column.key: _value(column, row) for column in outputs}
                self.weight = 1.0 if weights is None else check_weight(_value(weights, row))
                label = self._checked_label(_value(targets, row))
                if self.time_field is not None:
                    label_time = None if label is None else _value(label_times, row)
                    self._read_times(_value(times, row), label_time)
                if is_held:
                    served = self._blank(label)
                else:
                    served.label = label
                    self.metrics.note_baselines(served)
                self.learner.predict(self.event, self.fields, served, self.metrics.ranked, keep)
                if copied:
                    self._annotate(served, row_of(copied, row))
                tag = tags[row] if self.waiting.is_late and tags is not None else None
                self._advance(served, self.event if monitor_feed is None else self.watched, tag)
            except (TypeError, ValueError) as error:
                refused.append((row, error.with_traceback(None)))
                continue
            finally:
                self.lock.leave()
            if keep:
                kept.append(served)
            cells += len(features)
            if cells > _CELLS_A_TURN:
                cells = 0
                with cython.nogil:
                    pass
                self.lock.pause()
        return refused, kept

    def learn(
        self, record: Any, label: Any, served: Mapping[Any, float] | None, numbering: Any = None
    ) -> None:
        """Learn a late label, and measure it against what `score` returned for its record.

        A plain mapping of probabilities is taken as served just now, and with None nothing is
        measured. If another scorer served it, `numbering` is the list of its `metrics.labels`.
        """
        self._read(record)
        label = self._checked_label(label)
        if label is None:
            raise ValueError("the label is missing")
        outcome: Served
        if isinstance(served, Served) and cython.cast(Served, served).label is None:
            outcome = served
        else:
            outcome = self._blank(None)
            outcome.take({} if served is None else getattr(served, "probabilities", served))
        self.lock.enter()
        try:
            self._learn(self.event, self.fields, label, self.weight, outcome.opinions)
            self.labels.accept(label)
            if served is not None:
                self.metrics.reveal(outcome, label, numbering)
                self._measure(outcome)
                self._collect_alerts()
        finally:
            self.lock.leave()

    @uninterrupted
    def finish(self) -> None:
        """Learn the labels that are still held back."""
        self._release(INFINITY, INFINITY)
        self._collect_alerts()

    def _read(self, record: Any) -> None:
        """Fill `fields` and `event`."""
        record = fields_of(record)
        if self.reshape is not None:
            record = self.reshape(record)
        self.fields = flatten(record)
        if self.fields is not record and type(record.get(self.target)) is dict:
            raise TypeError(f"the target {shown(self.target)} must be one value, not an object")
        self.weight = check_weight(self.fields.get(WEIGHT_FIELD, 1.0))
        read_fields(self.fields, self.hidden, self.learner.reader(), self.event)

    def _checked_label(self, value: Any) -> Any:
        label = self.label(value)
        if self.allowed is not None and label is not None and label not in self.allowed:
            raise ValueError(f"the label {shown(label)} is not one of `classes`")
        return label

    def _read_times(self, time: Any, label_time: Any) -> None:
        """Move the clock to the record's time, and learn the labels that have come by then."""
        self.time = self.clock.read(self.time_field, time, self.waiting.by_time)
        if self.label_time_field is not None:
            self.label_time = self.clock.read(self.label_time_field, label_time, True)
            self.clock.count_label(self.time, self.label_time)
        self.clock.set(self.time)
        if self.waiting.by_time:
            self._release(0, self.clock.now)
            self._collect_alerts()

    def _annotate(self, served: Served, fields: dict[Any, Any]) -> None:
        if self.id_field is not None:
            served.id = copy_of(fields, self.id_field)
        if self.kept_fields:
            served.kept = {name: copy_of(fields, name) for name in self.kept_fields}
        if self.reasons:
            served.reasons = self.explain(fields)

    def _monitor_reader(self) -> Reader | None:
        """The model's rules with the monitor's `kinds` on top, or None if it has none."""
        if self.monitor is None or not self.monitor.reader.declared:
            return None
        ours, theirs = self.learner.reader(), self.monitor.reader
        if self.readers[0] is not ours or self.readers[1] is not theirs:
            self.readers = ours, theirs, ours.with_kinds_of(theirs)
        return self.readers[2]  # type: ignore[no-any-return]

    def _blank(self, label: Any) -> Served:
        served: Served = Served.__new__(Served)
        served.label, served.flagged, served.answered, served.event = label, -1, True, -1
        served.is_held = label is None or self.waiting.is_late
        self.metrics.note_baselines(served)
        return served

    def _advance(self, served: Served, watched: Event, tag: Any) -> None:
        """Take in the event that was just predicted. Only learning can refuse, so it goes first."""
        labelled: cython.bint = served.label is not None
        if labelled and not self.waiting.is_late:
            self._learn(self.event, self.fields, served.label, self.weight, None)
        self.labels.accept(served.label)
        self.metrics.meet_classes(served)
        self.decisions.decide(served, self.metrics.side)
        if served.reasons is not None and served.flagged == 1:
            served.reasons = self.explain_flag()
        self.metrics.count_decisions(served)
        self.prediction, self.carried_label = served.choice if served.answered else None, labelled
        if not isnan(self.clock.now):
            self.clock.count_event(self.events)
        self.performance.count(served, self.events, self.clock.now, self.shared is not None)
        if self.scored_sample is not None:
            self.scored_sample.add(self.event, served)
        if self.monitor is not None:
            self.monitor.watch_event(watched, served.choice)
            side: Index = self.metrics.side
            if side >= 0 and served.choice is not None:
                self.monitor.watch_score(self.metrics.ranked[side], served.scores[side], False)
        self.events += 1
        if self.waiting.is_late:
            if labelled:
                self._hold(served, self.events - 1 if tag is None else tag)
            self._release(self.events - 1, self.clock.now)
        elif labelled:
            self._measure(served)
        self._collect_alerts()

    def _hold(self, served: Served, tag: Any) -> None:
        fields = dict(self.fields) if self.learner.needs_fields else None
        time: float = self.clock.now if isnan(self.time) else self.time
        held = tag, self.event, fields, served, self.weight
        self.waiting.hold(held, self.events - 1, time, self.label_time)
        self.event = self.spare_events.pop() if self.spare_events else Event()

    def _learn(self, event: Event, fields: Any, label: Any, weight: float, opinions: Any) -> None:
        if self.learns and weight:
            self.learner.learn(event, fields, label, weight, opinions)
        owner: ScorerCore = self if self.shared is None else self.shared
        owner.sample.add(event, fields, label)
        owner.learned += self.learns

    def _measure(self, served: Served) -> None:
        if self.shared is not None:
            self.shared._measure_for_another(served, self.clock.now)
            return
        if served.majority < 0 and served.choice is not None:
            # Baselines that knew no label would flatter a model that has learned elsewhere.
            self.metrics.note_baselines(served)
        self.metrics.add(served, max(self.events - 1, 0))
        self.performance.count_label(served)
        if self.monitor is not None and served.choice is not None:
            self.monitor.watch_outcome(served.label, served.choice != served.label)
            side: Index = self.metrics.side
            if side >= 0:
                positive = self.metrics.ranked[side]
                self.monitor.watch_rank(positive, served.scores[side], served.label == positive)

    def _measure_for_another(self, served: Served, time: float) -> None:
        """A scorer that others share sees no events, so its `events` and alerts count labels."""
        self.clock.set(time)
        if not isnan(self.clock.now):
            self.clock.count_event(self.events)
        self.events += 1
        if self.monitor is not None:
            self.monitor.events = self.events
        self._measure(served)
        self._collect_alerts()

    def _release(self, row: float, now: float) -> None:
        """Learn the labels that have come by this row and time."""
        event: Event
        served: Served
        while (held := self.waiting.next_due(row, now)) is not None:
            tag, event, fields, served, weight = held
            try:
                self._learn(event, fields, served.label, weight, served.opinions)
            except (TypeError, ValueError) as error:
                self.late_refusals.append((tag, str(error)))
            else:
                self._measure(served)
            self.spare_events.append(event)

    def _collect_alerts(self) -> None:
        if self.monitor is not None and self.monitor.alerts:
            for alert in self.monitor._drain():
                self.respond_to(alert)
        while self.performance.findings and not self.is_shared:
            finding = self.performance.next_finding(self.events)
            if self.monitor is not None:
                at: Index = self.events - 1
                self.respond_to(self.monitor.alert(kind="performance", at=at, **finding))


def _value(column: Column | None, row: Index) -> Any:
    return None if column is None else column.value(row)
