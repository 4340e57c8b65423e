"""The monitor's step for each event and each label."""

from collections.abc import Mapping
from typing import Any

import cython

from streamnb._kernels.values.reader import shown

if not cython.compiled:
    from streamnb._kernels.base.c import Borrowed, Index, log
    from streamnb._kernels.base.lock import Lock
    from streamnb._kernels.base.names import Names
    from streamnb._kernels.drift.change_test import BLOCK
    from streamnb._kernels.drift.classes import Classes, key_of
    from streamnb._kernels.drift.field import Field
    from streamnb._kernels.drift.watch import ErrorWatch
    from streamnb._kernels.drift.watch_levels import LevelWatch
    from streamnb._kernels.drift.watch_numbers import NumberWatch
    from streamnb._kernels.values.event import NUMBER, Event
    from streamnb._kernels.values.parts import with_wholes
    from streamnb._kernels.values.reader import Reader, is_missing

    FIELDS = WARM_UP = MISMATCHES = 0  # set in monitor.pxd
    item: Any = None

_FIRST_LOOK = cython.declare(cython.int, 8)  # events of a new stream, doubling up to a block
_LOG_SCORED = cython.declare(cython.double, 2.1)  # log 8: so many classes' scores share a budget
_ROUNDED_ONE = cython.declare(cython.double, 1 + 1e-6)
_NO_SCORES = cython.declare(dict[Any, Any], {})
_ONE_CLASS = "observe_label takes a label, and the predicted class or a mapping of probabilities"


class Monitor:
    """Hands each value to its watch, and shares the budget of false alarms among them."""

    STATE = (
        *("names", "fields", "predictions", "errors", "classes", "next_look"),
        *("events", "predicted", "labels", "incidents", "incident_at", "incident_subject"),
    )

    def __init__(
        self, false_alarms_per_million: float, error_detector: Any, kinds: Mapping[Any, str] | None
    ) -> None:
        self.error_rarity = log(1e6 / false_alarms_per_million)
        self.feature_rarity = 0.0
        self.sharers = self.mismatches = 0
        self.error_detector = error_detector
        self.detector_counts_successes = False
        self.reader = Reader("mixed", kinds)
        self.event, self.wholes = Event(), Event()
        self.lock = Lock()
        self.alerts: list[Any] = []
        self.names = Names()
        self.fields: list[Field] = []
        self.predictions = LevelWatch()
        self.errors = ErrorWatch()
        self.classes = Classes()
        self.next_look = 0
        self.events = self.predicted = self.labels = 0
        self.incidents = self.incident_at = 0  # how many so far, and the last one's first alert
        self.incident_subject = ""

    def is_sound(self) -> bool:
        return len(self.names) == len(self.fields) <= FIELDS

    def alert(self, **fields: Any) -> Any:
        raise NotImplementedError

    def observe(self, x: Any, probabilities: Any = None) -> list[Any]:
        """Take an event and its served probabilities. Returns feature and prediction alerts."""
        scores: dict[Any, Any] = _NO_SCORES if probabilities is None else _as_dict(probabilities)
        prediction = _likeliest(scores)
        score: float
        self.lock.enter()
        try:
            self.reader.read(x, self.event)
            self.watch_event(self.event, prediction)
            for klass, score in scores.items():
                self.watch_score(klass, min(score, 1.0), len(scores) == 2)
            return self._drain()
        finally:
            self.lock.leave()

    def observe_label(self, y: Any, prediction: Any) -> list[Any]:
        """Take a label and the class, or the probabilities, served for it. Returns error alerts."""
        if _is_absent(y):
            raise ValueError("the label is missing")
        if isinstance(y, dict):
            raise TypeError("observe_label takes the label first, and then what was predicted")
        scores: dict[Any, Any] = _NO_SCORES
        if type(prediction) is not type(y) and (
            isinstance(prediction, dict) or hasattr(prediction, "keys")
        ):
            scores = _as_dict(prediction)
            prediction = _likeliest(scores)
        if _is_absent(prediction):
            return []
        try:
            hash(y)
            hash(prediction)
        except TypeError:
            raise TypeError(f"{_ONE_CLASS}, not {shown(y)} and {shown(prediction)}") from None
        score: float
        self.lock.enter()
        try:
            is_named: cython.bint = y in scores
            wrong: cython.bint = y != prediction
            if wrong and not is_named:
                wrong = self._is_wrong(y, prediction, not scores)
            else:
                self.mismatches = 0
            self.watch_outcome(y, wrong)
            for klass, score in scores.items():
                self.watch_rank(
                    klass,
                    score,
                    klass == y if is_named else self.classes.key(klass) == self.classes.key(y),
                )
            return self._drain()
        finally:
            self.lock.leave()

    def _is_wrong(self, y: Any, prediction: Any, is_bare: cython.bint) -> bool:
        """Compare a label and a prediction that may be spelled differently, or be no class."""
        label, predicted = self.classes.key(y), self.classes.key(prediction)
        if is_bare and _is_fraction(predicted) and not _is_fraction(label):
            known = [key_of(watch.name) for watch in self.classes.watches]
            if not any([_is_fraction(key) for key in known]):  # noqa: C419
                raise ValueError(
                    f"{_ONE_CLASS}, but {shown(prediction)} is a bare score: "
                    "give each class's probability, as in {1: score, 0: 1 - score}"
                )
        if isinstance(label, str) == isinstance(predicted, str):
            self.mismatches = 0
        elif self.mismatches < MISMATCHES:
            self.mismatches += 1
        else:
            raise ValueError(
                f"the labels, such as {shown(y)}, never name the predicted classes, such as "
                f"{shown(prediction)}: spell both alike"
            )
        return label != predicted  # type: ignore[no-any-return]

    def end_reference(self) -> None:
        """Compare what follows with what came so far, and count events and incidents anew."""
        with self.lock:
            elapsed: Index = max(self.events, self.labels)
            field: Field
            for field in self.fields:
                field.rewind(elapsed)
            self.predictions.rewind(elapsed)
            self.predictions.drop_block()
            self.errors.rewind(elapsed)
            self.classes.rewind(elapsed)
            self.events = self.labels = self.incidents = self.incident_at = 0
            self.next_look = _FIRST_LOOK
            self.alerts = []

    def watch_event(self, event: Event, prediction: object) -> None:
        event = with_wholes(event, self.wholes)
        now: Index = self.events
        if self.sharers != self.names.size + 1:
            # Each feature and the predictions get an equal share, in thirds: values, gaps, types.
            self.sharers = self.names.size + 1
            self.feature_rarity = self.error_rarity + log(3.0 * self.sharers)
        rarity: float = self.feature_rarity
        mark: cython.ulonglong = cython.cast(cython.ulonglong, 1) << (now % BLOCK)
        field: Field
        slot: Index = -1
        cell: Index
        names: list[Any] = self.names.items
        fields: list[Any] = self.fields
        keys: list[Any] = event.keys
        for cell in range(event.size):
            slot += 1
            if slot >= self.names.size or item(names, slot) != item(keys, cell):
                slot = self._slot_of(keys[cell], slot)
                if slot < 0:
                    continue
            if _put(item(fields, slot), mark, event.kinds[cell], event.numbers[cell]):
                continue
            field = cython.cast(Field, fields[slot])
            finding = field.add(event, cell, now, rarity)
            if finding is not None:
                self._tell_of_feature(slot, finding)
        self.events += 1
        if self.events == self.next_look:
            self._take_first_look()
        if self.events % BLOCK == 0:
            for slot, field in enumerate(self.fields):
                finding = field.review_presence(now, rarity)
                if finding is not None:
                    self._tell_of_feature(slot, finding)
        if prediction is not None:
            self.predicted += 1
            if self.predicted > WARM_UP and now >= self.classes.guesses_until:
                # A young model's answers wander as it learns, though the stream is steady.
                self.predictions.wander = 10.0 / self.predicted
                finding = self.predictions.add(prediction, now, rarity)
                if finding is not None:
                    self.classes.restart_scores()
                    self.alerts.append(self.alert(kind="prediction", **finding))

    def watch_score(self, klass: object, score: float, is_paired: cython.bint) -> None:
        """Take a class's probability for the event just watched, maybe as one of just two."""
        if self.predicted <= WARM_UP:
            return
        rarity: float = self.feature_rarity + _LOG_SCORED
        finding = self.classes.add_score(
            klass, score, is_paired, self.predicted, self.events - 1, rarity
        )
        if finding is None:
            return
        # The scores and the predicted classes are one signal, so that one change is told once.
        self.classes.restart_scores()
        self.predictions.restart()
        if self.predictions.alert_filter.admit(finding) is not None:
            self.predictions.start_over()
            self.alerts.append(self.alert(kind="prediction", **finding))

    def watch_outcome(self, label: object, wrong: cython.bint) -> None:
        now: Index = max(self.events - 1, self.labels)
        if self.error_detector is None:
            finding = self.errors.add(wrong, now, self.error_rarity)
        else:
            self.error_detector.update(1 if wrong != self.detector_counts_successes else 0)
            finding = self.errors.add_judged(wrong, now, self.error_detector.drift_detected)
        self.labels += 1
        if finding is None:
            finding = self.classes.add_outcome(label, wrong, now, self.error_rarity)
        if finding is not None:
            self._tell_of_errors(finding)

    def watch_rank(self, klass: object, score: float, is_its: cython.bint) -> None:
        """Take a class's probability for the event whose outcome was just watched."""
        now: Index = max(self.events, self.labels) - 1
        finding = self.classes.add_rank(klass, score, is_its, now, self.error_rarity)
        if finding is not None:
            self._tell_of_errors(finding)

    def _take_first_look(self) -> None:
        """A short file ends before any block does."""
        self.next_look = min(2 * self.events, BLOCK - 1) if self.events < BLOCK - 1 else 0
        field: Field
        for slot, field in enumerate(self.fields):
            finding = None if field.numbers is None else field.numbers.first_look(self.events - 1)
            if finding is not None:
                self._tell_of_feature(slot, finding)

    def _tell_of_errors(self, finding: dict[str, Any]) -> None:
        self.classes.restart_falls()
        self.alerts.append(self.alert(kind="error", **finding))

    def _slot_of(self, key: object, guess: Index) -> Index:
        """The feature's slot, which is new if the feature is, or -1 if there is no room."""
        slot: Index = self.names.find_at(key, guess)
        if slot < 0 and self.names.size < FIELDS:
            # The oldest field has also counted the blocks of a reference.
            blocks = self.fields[0].presence.closed if self.fields else 0
            field = Field(max(blocks, self.events // BLOCK), self.events)
            slot = self.names.add(key)
            self.fields.append(field)
        return slot

    def _tell_of_feature(self, slot: Index, finding: dict[str, Any]) -> None:
        field: Field = self.fields[slot]
        field.restart()
        self.alerts.append(self.alert(kind="feature", feature=self.names.items[slot], **finding))

    def _drain(self) -> list[Any]:
        alerts, self.alerts = self.alerts, []
        return alerts


def _put(field: Borrowed, mark: cython.ulonglong, kind: Index, number: float) -> bool:
    """Mark a field present. Nearly every number only waits for its block to fill: say if so.

    This is the monitor's innermost step, so it counts no references.
    """
    cython.cast(Field, field).marks |= mark
    if kind != NUMBER or cython.cast(Field, field).strays is not None:
        return False
    watch: Borrowed = cython.cast(Borrowed, cython.cast(Field, field).numbers)
    if watch == cython.cast(Borrowed, None):
        return False
    filled: Index = cython.cast(NumberWatch, watch).filled
    if filled >= BLOCK - 1:
        return False
    cython.cast(NumberWatch, watch).values[filled] = number
    cython.cast(NumberWatch, watch).filled = filled + 1
    return True


def _as_dict(probabilities: Any) -> dict[Any, Any]:
    if type(probabilities) is dict:
        return probabilities
    if not isinstance(probabilities, Mapping):
        raise TypeError("probabilities must map classes to numbers, as predict_proba_one gives")
    return dict(probabilities)


def _likeliest(probabilities: dict[Any, Any]) -> Any:
    best = None
    most: float = -1.0
    chance: float
    for label, chance in probabilities.items():
        if not 0 <= chance <= _ROUNDED_ONE:
            raise ValueError(f"probabilities must lie between 0 and 1, but one is {chance}")
        if chance > most:
            best, most = label, chance
    return best


def _is_absent(value: Any) -> bool:
    """`is_missing`, which is slow to pass the commonest labels."""
    return type(value) is not int and type(value) is not bool and is_missing(value)


def _is_fraction(key: Any) -> bool:
    return type(key) is float  # `key_of` makes whole numbers int
