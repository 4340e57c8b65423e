"""What every model's core shares: classes, fields, decay, limits and the ways in."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.base.limits import MAX_CLASSES, MAX_FIELDS, MAX_FIELDS_TIMES_CLASSES

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, exp2, int64_t, memset
    from streamnb._kernels.base.grid import Grid, checked, doubles, integers
    from streamnb._kernels.base.jobs import Job
    from streamnb._kernels.base.lock import Lock
    from streamnb._kernels.base.logmath import log_share
    from streamnb._kernels.base.names import Names, checked_names
    from streamnb._kernels.model.checks import (
        check_array,
        check_label,
        check_naming,
        check_width,
        checked_targets,
        last_column,
    )
    from streamnb._kernels.model.normalising import SoftmaxJob
    from streamnb._kernels.values.event import TEXT, Event
    from streamnb._kernels.values.reader import Reader
    from streamnb._kernels.values.table import Column, Table

# With weights to 1e20 and squares to 4e200, a unit of 2**200 keeps every sum below 1e300.
_MOST_HALVINGS = cython.declare(cython.double, 200.0)
# A pause costs less than one quick row, and this many of the slowest take a fraction of a second.
_ROWS_A_PAUSE = cython.declare(cython.int, 16)


class Core:
    """The statistics of one model. A subclass supplies the hooks.

    Decay runs forward: instead of shrinking all old evidence, each event's weight is multiplied by
    a growing `unit`. A stored weight divided by `unit` is the true weight, and smoothing is
    multiplied by `unit` when read.

    `def` methods take the lock. A kernel that calls the C methods takes it itself.
    """

    def __init__(self, reader: Reader, prior_alpha: float, half_life: float | None) -> None:
        self.reader, self.lock = reader, Lock()
        self.classes, self.fields = Names(), Names()
        self.class_weights, self.scores = Grid(1, 0), Grid(1, 1)
        self.event, self.cell = Event(), Event()
        self.prior_alpha, self.half_life = prior_alpha, half_life or 0.0
        self.unit, self.age, self.version = 1.0, 0, 1

    # Hooks. They run after validation, so they must not refuse anything.

    def grow(self) -> None:
        """Make room for `classes.size` classes and `fields.size` fields."""
        raise NotImplementedError

    def update(self, event: Event, klass: Index, weight: float) -> None:
        """Learn a registered event. `weight` includes `unit`; the class weight is added after."""
        raise NotImplementedError

    def add_prior(self, scores: Doubles) -> None:
        """Add each class's score for an event with no fields."""
        weights: Doubles = self.class_weights.data
        total: float = 0.0
        klass: Index
        for klass in range(self.classes.size):
            total += weights[klass]
        smoothing: float = self.prior_alpha * self.unit
        for klass in range(self.classes.size):
            scores[klass] += log_share(weights[klass], total, smoothing, self.classes.size)

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        """Add each class's log likelihood of a located event; a slot of -1 is an unknown field."""
        raise NotImplementedError

    def rescale(self, factor: float) -> None:
        """Multiply all stored evidence."""
        raise NotImplementedError

    def absorb(self, other: "Core", class_slots: Any, field_slots: Any, factor: float) -> None:
        """Add another core's evidence times `factor`. The arrays give our slot for each of its."""
        raise NotImplementedError

    def summary(self) -> dict[Any, dict[Any, dict[str, Any]]]:
        """True weights and statistics as plain data, by class and then by feature."""
        raise NotImplementedError

    def dump_statistics(self) -> dict[str, Any]:
        """Plain data, Names and float arrays. They may be views: `dump` copies them."""
        raise NotImplementedError

    def restore_statistics(self, state: dict[str, Any]) -> None:
        """Validate and copy what `dump_statistics` gave. `grow` has been called."""
        raise NotImplementedError

    # Steps that other kernels call too.

    def locate(self, event: Event) -> Index:
        """Note each field's slot in the event, and return how many fields are unknown."""
        return self.fields.find_all(event.keys, event.size, event.slots)

    def register(self, event: Event) -> None:
        """Give slots to the unknown fields of a located event."""
        cell: Index
        for cell in range(event.size):
            if event.slots[cell] < 0:
                event.slots[cell] = self.fields.add(event.keys[cell])
        self._resize()

    def admit(self, new_classes: Index, new_fields: Index) -> None:
        """Refuse growth past the limits."""
        classes: Index = self.classes.size + new_classes
        fields: Index = self.fields.size + new_fields
        if classes > MAX_CLASSES:
            raise ValueError(f"too many classes: the limit is {MAX_CLASSES:,}")
        if fields > MAX_FIELDS:
            raise ValueError(f"too many features: the limit is {MAX_FIELDS:,}")
        if classes * fields > MAX_FIELDS_TIMES_CLASSES:
            raise ValueError(
                f"too many features ({fields:,}) for {classes:,} classes: "
                f"the limit on their product is {MAX_FIELDS_TIMES_CLASSES:,}"
            )

    def advance(self, events: int64_t) -> None:
        """Age the evidence by this many events."""
        self.version += 1
        if self.half_life:
            self.age += events
            halvings: float = self.age / self.half_life
            if halvings > _MOST_HALVINGS:
                self._scale(exp2(-halvings))
                self.age, halvings = 0, 0.0
            self.unit = exp2(halvings)

    def learn_event(self, event: Event, label: Any, weight: float) -> None:
        """Learn the whole event with a positive, checked weight, or raise and change nothing."""
        klass: Index = -1
        slot: Index
        for slot in range(min(self.classes.size, 4)):  # few labels are quicker met than hashed
            klass = slot if self.classes.items[slot] is label else klass
        if klass < 0:
            try:
                klass = self.classes.find(label)
            except TypeError:
                klass = -1
        unknown: Index = self.locate(event)
        if klass < 0 or unknown:
            check_label(label)
            self.admit(klass < 0, unknown)
            klass = self.classes.add(label)
            self.register(event)
        self.advance(1)
        self.update(event, klass, weight * self.unit)
        self.class_weights.data[klass] += weight * self.unit

    def served_opinions(self) -> bytes | None:
        """What `learn_served` will need to know of the event just scored, if anything."""
        return None

    def learn_served(self, event: Event, label: Any, weight: float, opinions: bytes | None) -> None:
        """`learn_event`, for an event that was scored some time ago."""
        self.learn_event(event, label, weight)

    def score_event(self, event: Event) -> Doubles:
        """Each class's joint log likelihood, in scratch memory that the next call overwrites."""
        scores: Doubles = self._blank_scores()
        if self.classes.size:
            self.locate(event)
            self.add_prior(scores)
            self.add_evidence(event, scores)
        return scores

    def by_class(self, values: Doubles) -> dict[Any, float]:
        result: dict[Any, float] = {}
        klass: Index
        for klass in range(self.classes.size):
            result[self.classes.items[klass]] = values[klass]
        return result

    def allow_interrupt(self) -> None:
        """Let signal handlers run. A batch calls this where the model is whole and no scratch
        memory is in use. The handlers may read or save the model."""
        version: int64_t = self.version
        self.lock.pause()
        if self.version != version:
            raise RuntimeError("a signal handler changed the model in the middle of a batch")

    def run_job(self, job: Job, rows: Index) -> None:
        done: Index = 0
        while done < rows:
            self.allow_interrupt()
            done = job.advance(done, rows)

    def join(self, other: "Core") -> None:
        """`merge` without the locks."""
        self.admit(self.classes.count_new(other.classes), self.fields.count_new(other.fields))
        class_slots = self.classes.add_all(other.classes)
        field_slots = self.fields.add_all(other.fields)
        self._resize()
        factor: float = self.unit / other.unit
        self.version += 1
        self.absorb(other, class_slots, field_slots, factor)
        self.class_weights.array()[0, class_slots] += other.class_weights.array()[0] * factor

    def learn_rows(self, table: Table, labels: list[Any], codes: Any, weights: Any) -> None:
        """Check every row, then learn them in order. Row `i` has the label `labels[codes[i]]`."""
        row_weights: Doubles = doubles(weights)
        row_codes: Integers = integers(codes)
        event: Event = self.event
        new_fields = set()
        last: Index = -1 if self.reader.reads_counts() else last_column(table, self.reader)
        final: Index = -1
        row: Index
        cell: Index
        for row in range(table.rows):
            self._before_row(row)
            if row_weights[row] > 0:
                table.fill(row, self.reader.strict(True), event)
                final = row
                if self.locate(event):
                    for cell in range(event.size):
                        if event.slots[cell] < 0:
                            new_fields.add(event.keys[cell])
        last = -1 if last in new_fields else last
        self.admit(self.classes.count_new(Names(labels)), len(new_fields))
        for row in range(table.rows):
            self._before_row(row)
            if row_weights[row] > 0:
                table.fill(row, self.reader, event)
                if row == final and last >= 0 and self.fields.find(last) < 0:
                    event.add(last, TEXT, [])  # no evidence, but see `_note_width`
                self.learn_event(event, labels[row_codes[row]], row_weights[row])

    def score_rows(self, table: Table, out: Doubles) -> None:
        """Write joint log likelihoods at `out[class * table.rows + row]`."""
        row: Index
        klass: Index
        for row in range(table.rows):
            self._before_row(row)
            table.fill(row, self.reader, self.event)
            scores: Doubles = self.score_event(self.event)
            for klass in range(self.classes.size):
                out[klass * table.rows + row] = scores[klass]

    def _before_row(self, row: Index) -> None:
        if row % _ROWS_A_PAUSE == _ROWS_A_PAUSE - 1:
            self.allow_interrupt()

    def _blank_scores(self) -> Doubles:
        memset(self.scores.data, 0, self.classes.size * cython.sizeof(cython.double))
        return self.scores.data

    def _resize(self) -> None:
        self.class_weights.reserve(1, self.classes.size)
        self.scores.reserve(1, self.classes.size)
        self.grow()

    def _scale(self, factor: float) -> None:
        self.class_weights.array()[:] *= factor
        self.rescale(factor)

    # The ways in from Python.

    def learn_table(self, table: Table, y: Column, w: Any) -> None:
        """Learn all rows or none. After an interrupt, the first rows may have been learned."""
        check_width(table, self.reader)
        labels, codes, weights = checked_targets(table, y, w)
        if not table.rows:
            return
        with self.lock:
            check_array(table, self.fields.items, self.reader)
            self.learn_rows(table, labels, codes, weights)
            if labels:
                self._note_width(table)

    def _note_width(self, table: Table) -> None:
        """An array's last column is a field even if it held nothing, so that its width is kept."""
        last: Index = last_column(table, self.reader)
        if last >= 0 and self.fields.find(last) < 0:
            self.admit(0, 1)
            self.fields.add(last)
            self._resize()

    def score_table(self, table: Table, normalise: cython.bint) -> tuple[list[Any], Any]:
        """The classes, and an array of rows by classes."""
        check_width(table, self.reader)
        with self.lock:
            check_naming(table, self.known_names(), self.reader)
            check_array(table, self.fields.items, self.reader)
            classes: Index = self.classes.size
            scores = np.empty((classes, table.rows))
            if classes:
                self.score_rows(table, doubles(scores))
            if classes and normalise:
                self.run_job(SoftmaxJob(scores), table.rows)
            return self.classes.items.copy(), scores.T

    def merge(self, other: "Core") -> None:
        """Add the evidence of another core of the same type and settings."""
        if type(other) is not type(self):
            raise TypeError("only cores of one type can merge")
        # One order for all threads, or a.merge(b) and b.merge(a) could wait for each other.
        first, second = sorted([self.lock, other.lock], key=id)
        with first, second:
            if self.total_weight() + other.total_weight() > 1e30:
                raise ValueError("can't merge: the total weight would pass the limit of 1e30")
            self.join(other)

    def forget(self, keep: float) -> None:
        """Shrink all evidence in proportion, until it weighs at most `keep` events."""
        with self.lock:
            total: float = self.total_weight()
            if total > keep:
                self.version += 1
                self._scale(keep / total)

    def known_names(self) -> list[Any]:
        """The keys that are evidence."""
        return self.fields.items

    def learned_levels(self, key: Any) -> list[Any]:
        """The levels that a field has had."""
        return []

    def reads_words(self, key: Any) -> bool:
        """Whether a short string in this field is evidence by its words. Hold the lock."""
        return False

    def total_weight(self) -> float:
        return float(self.class_weights.array().sum()) / self.unit

    def log_priors(self) -> dict[Any, float]:
        with self.lock:
            scores: Doubles = self._blank_scores()
            Core.add_prior(self, scores)
            return self.by_class(scores)

    def weights_by_class(self) -> dict[Any, float]:
        with self.lock:
            weights = (self.class_weights.array()[0] / self.unit).tolist()
            return dict(zip(self.classes.items, weights, strict=True))

    def dump(self) -> dict[str, Any]:
        """A copy of the whole state."""
        with self.lock:
            return _copied(self.state())  # type: ignore[no-any-return]

    def state(self) -> dict[str, Any]:
        """The same without copying. It may be used only while the lock is held."""
        return {
            "classes": self.classes,
            "fields": self.fields,
            "class_weights": self.class_weights.array(),
            "unit": self.unit,
            "age": self.age,
            "statistics": self.dump_statistics(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Fill a new core from `dump`. If this raises, drop the core."""
        classes: Names = checked_names(state["classes"], MAX_CLASSES)
        fields: Names = checked_names(state["fields"], MAX_FIELDS)
        self.admit(classes.size, fields.size)
        for label in classes.items:
            check_label(label)
        self.classes, self.fields = classes, fields
        self.class_weights.assign(checked(state["class_weights"], (1, classes.size)))
        self.unit, self.age = state["unit"], state["age"]
        if not (1 <= self.unit <= exp2(_MOST_HALVINGS) and 0 <= self.age < 2**62):
            raise ValueError("the decay clock is out of range")
        self._resize()
        self.restore_statistics(state["statistics"])
        if self.unit != (exp2(self.age / self.half_life) if self.half_life else 1.0):
            # It was stored under another half-life.
            self._scale(1 / self.unit)
            self.unit, self.age = 1.0, 0


def _copied(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _copied(value) for key, value in state.items()}
    if isinstance(state, list):
        return [_copied(value) for value in state]
    return state.copy() if isinstance(state, (Names, np.ndarray)) else state
