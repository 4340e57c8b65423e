"""AdaptiveBayes's core: how it learns, and what it stores."""

from typing import Any

import cython
import numpy as np

from streamnb._kernels.adaptive.experts.table import EXPERTS

if not cython.compiled:
    from streamnb._kernels.adaptive.example import Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.opinions import read_record
    from streamnb._kernels.adaptive.predicting import AUDIT, PredictingCore
    from streamnb._kernels.adaptive.window import CAPACITY
    from streamnb._kernels.base.c import Index
    from streamnb._kernels.base.grid import checked
    from streamnb._kernels.base.logmath import best_of
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.naive.mixed import NaiveCore
    from streamnb._kernels.values.event import Event
    from streamnb._kernels.values.reader import Reader
    from streamnb._kernels.values.table import Table

# Ranges of slots: the core's own opinions, then the cheap experts, then the costly ones.
_FIRST_CHEAP = cython.declare(cython.int, [row.make for row in EXPERTS].count(None))
_END = cython.declare(cython.int, len(EXPERTS))
_MOST_COUNTS = cython.declare(cython.int, 1_500_000)
# Events of a class: before experts answer fully for it, and before its errors hint at a change.
_ANSWERABLE = cython.declare(cython.double, 4.0)
_KNOWN = cython.declare(cython.int, 16)
# In nats. Chance gives a run of one label this unlikely once in 400 runs.
_RUN_SURPRISE = cython.declare(cython.double, 6.0)
_TEST_LAG = cython.declare(cython.int, 16)  # events of a change before its test starts counting
_NAME_COST = cython.declare(cython.int, 20)  # a name takes the memory of so many counts


class AdaptiveCore(PredictingCore):
    record: Any

    def __init__(self, reader: Reader, half_life: float | None) -> None:
        PredictingCore.__init__(self, reader, half_life)
        self.is_late = False  # the label being learned; if so, `record` has what was served
        self.mean_weight, self.surprise, self.last_class = 0.0, 0.0, -1

    def learn_event(self, event: Event, label: Any, weight: float) -> None:
        self.learn_served(event, label, weight, None)

    def learn_served(self, event: Event, label: Any, weight: float, opinions: bytes | None) -> None:
        """Experts learn from what they say now, and the combiner from what they said then."""
        self.is_late = False
        if self.classes.size:
            self.locate(event)
            is_new: cython.bint = self._read(event)
            if opinions is None and not self.is_awaited and self.waiting.size():
                opinions = self.waiting.pop(self.consulted.key())
            self.is_late = self._recall(opinions)
            if self.is_late:
                self._prepare_late()
            elif is_new:
                self._place()
                self._consult(event)
        self.is_awaited = False
        NaiveCore.learn_event(self, event, label, weight)

    def update(self, event: Event, klass: Index, weight: float) -> None:
        has_new_counters: cython.bint = self.encoder.survey(event)
        NaiveCore.update(self, self._lasting(event), klass, weight)
        example: Example = self.consulted
        example.klass = klass
        is_repeat: cython.bint = klass == self.last_class
        self._weigh(example, weight / self.unit)
        changed: Index = self._review(example, is_repeat)
        if self.consulted_fields != self.fields.size or self.hid_future or has_new_counters:
            self.encoder.read(event, example)
            self.encoder.place(example)
        self.encoder.learn(example)
        self.window.add(example)
        example.rarity = self.window.clock / (self.classes.size * self.window.seen.data[klass])
        if self.window.is_recoding_due():
            self.encoder.promote(self.moments)
            self.encoder.rescale()
        slot: Index
        for slot in range(_FIRST_CHEAP, _END):
            expert: Expert = self.experts[slot]
            expert.is_idle = self._is_idle(slot)
            expert.learn(example)
        if changed:
            self.window.drop_outdated(changed + _TEST_LAG)
            self._refit()

    def most_entries(self) -> Index:
        return _MOST_COUNTS // (self.classes.size + _NAME_COST)

    def learn_rows(self, table: Table, labels: list[Any], codes: Any, weights: Any) -> None:
        Core.learn_rows(self, table, labels, codes, weights)

    def join(self, other: Core) -> None:
        raise ValueError("an AdaptiveBayes can't be merged")

    def forget(self, keep: float) -> None:
        NaiveCore.forget(self, keep)
        with self.lock:
            if self.window.clock - self.window.start > keep:
                self.version += 1
                self.window.keep_latest(int(min(keep, CAPACITY)))
                parts: list[Any] = [self.combiner, self.change]
                for part in self.experts[_FIRST_CHEAP:] + parts:
                    part.forget()
                self._refit()

    def trust(self) -> dict[str, float]:
        with self.lock:
            keys = [row.trust_key or row.name for row in EXPERTS]
            return {keys[slot]: self.combiner.full.trusts[slot] for slot in range(_END)}

    def dump_statistics(self) -> dict[str, Any]:
        return {
            "naive": NaiveCore.dump_statistics(self),
            "window": self.window.dump(),
            "encoder": self.encoder.dump(),
            "experts": {name: expert.dump() for name, expert in self._named_experts().items()},
            "combiner": self.combiner.dump(),
            "change": self.change.dump(),
            "labels": np.array([self.mean_weight, self.surprise, self.last_class + 1.0]),
        }

    def restore_statistics(self, state: dict[str, Any]) -> None:
        NaiveCore.restore_statistics(self, state["naive"])
        self.window.restore(state["window"])
        self.encoder.restore(state["encoder"])
        experts = self._named_experts()
        if state["experts"].keys() != experts.keys():
            raise ValueError("the model has the wrong experts")
        for name, expert in experts.items():
            if state["experts"][name] is not None:
                expert.restore(state["experts"][name])
            elif self.classes.size:
                expert.refit()
        self.combiner.restore(state["combiner"])
        self.change.restore(state["change"])
        self.mean_weight, self.surprise, last = checked(state["labels"], (3,), 0, 1e30).tolist()
        self.last_class = int(min(last, self.classes.size)) - 1

    def _named_experts(self) -> dict[str, Any]:
        return {EXPERTS[slot].name: self.experts[slot] for slot in range(_FIRST_CHEAP, _END)}

    def _review(self, example: Example, is_repeat: cython.bint) -> Index:
        """Hold what was said against the label. Returns the age of a change it proves, or 0."""
        is_late: cython.bint = self.is_late
        self.opinions.begin()
        if is_late:
            self.opinions.unpack(cython.address(self.record))
        example.served_at = self.record.clock if is_late else self.window.clock
        example.has_errors = False
        outcome: Index = self.opinions.outcome_of(example.klass)
        # Every expert is wrong about a new class, whatever its worth. And in a run of labels that
        # come at once, the stackers would learn to trust whoever says the last one loudest.
        seen: float = self.window.seen.data[example.klass]
        is_fair: cython.bint = not example.in_run and seen >= (_KNOWN if is_repeat else 1)
        if not seen or outcome < 0 or self.classes.size < 2:
            return 0
        if is_late:
            self.combiner.quick.combine()
            self.combiner.conclude()
        elif not (is_fair and self.was_heard):
            return 0
        elif self.window.clock % AUDIT == 0 and self._audit():
            self.combiner.quick.combine()
            self.combiner.full.combine()
        self.combiner.find_errors(example)
        is_right: cython.bint = best_of(self.stacked.data, self.opinions.size, 1) == outcome
        say: float = example.step_weight() * min(seen / _ANSWERABLE, 1.0)
        if is_late:
            self.combiner.learn_late(cython.address(self.record), outcome, say, example.is_grouped)
        else:
            self.combiner.learn(outcome, say, self.change.is_unsettled())
        if not is_fair or seen < _KNOWN:
            return 0
        return self.change.note_verdict(is_right, self.classes.size, example.is_grouped)

    def _recall(self, served: bytes | None) -> cython.bint:
        """Read the record. True if other labels have been learned since it was served."""
        if served is None or not read_record(served, cython.address(self.record)):
            return False
        is_old: cython.bint = 0 <= self.record.clock < self.window.clock
        return is_old and self.opinions.fits(cython.address(self.record))

    def _prepare_late(self) -> None:
        """Ask again only the experts that learn by judging, if they spoke when it was served."""
        self._place()
        self.consulted_at, self.consulted.served_at = 0, self.record.clock
        self.opinions.unpack(cython.address(self.record))
        self.opinions.begin()
        slot: Index
        for slot in range(_FIRST_CHEAP, _END):
            expert: Expert = self.experts[slot]
            expert.was_asked = self.opinions.spoke.data[slot] > 0
            if expert.learns_by_judging:
                self._hear(
                    slot, expert.was_asked or not (expert.is_costly or self.skipped >> slot & 1)
                )

    def _refit(self) -> None:
        expert: Expert
        for expert in self.experts[_FIRST_CHEAP:]:
            expert.refit()

    def _weigh(self, example: Example, weight: float) -> None:
        """Note how the event weighs against the usual, and whether it extends an unlikely run."""
        self.mean_weight += (weight - self.mean_weight) / min(self.window.clock + 1, 1000)
        example.weight = max(weight / max(self.mean_weight, weight / 1000, 1e-300), 1e-6)
        if example.klass == self.last_class:
            self.surprise -= example.prior.data[example.klass]
        else:
            self.surprise, self.last_class = 0.0, example.klass
        example.in_run = self.surprise > _RUN_SURPRISE
        example.is_grouped = example.in_run or self.encoder.has_runs()
