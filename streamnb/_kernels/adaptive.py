"""AdaptiveBayes's core: naive Bayes and five other experts, pooled."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, fabs, memcpy, memset
    from streamnb._kernels.core import Core
    from streamnb._kernels.effects import Effects
    from streamnb._kernels.encoder import HAS_TEXT, WIDTH, Encoder
    from streamnb._kernels.event import Event
    from streamnb._kernels.expert import Example, Expert
    from streamnb._kernels.forest import Forest
    from streamnb._kernels.gaussians import Gaussians
    from streamnb._kernels.grid import Grid, checked
    from streamnb._kernels.grower import Grower
    from streamnb._kernels.logs import best_of
    from streamnb._kernels.memory import CAPACITY, Memory
    from streamnb._kernels.naive import NaiveCore
    from streamnb._kernels.neighbours import Neighbours
    from streamnb._kernels.pool import Opinions, Pool
    from streamnb._kernels.reader import Reader
    from streamnb._kernels.table import Table
    from streamnb._kernels.terms import Terms

    PRIOR, NAIVE, FIRST_EXPERT = range(3)
    NEIGHBOURS, VOICES = 5, 7

# The voices in order, and the trust each starts with. Those from NEIGHBOURS on are costly.
FIRST_TRUST = {
    "prior": 0.0,
    "naive": 0.1,
    "forest": 0.5,
    "recent forest": 0.2,
    "effects": 0.3,
    "neighbours": 0.3,
    "covariance": 0.1,
}
# If the cheap voices are this sure, the costly ones aren't asked.
_SURE = cython.declare(cython.double, 0.95)
# Up to this many events, naive Bayes hears every field and every expert is asked.
_YOUTH = cython.declare(cython.int, 128)
_MOST_COUNTS = cython.declare(cython.int, 1_500_000)
_DOUBLE = cython.declare(cython.int, 8)  # bytes
# In nats. Chance gives a run of one label this unlikely once in 400 runs.
_RUN_SURPRISE = cython.declare(cython.double, 6.0)


class AdaptiveCore(NaiveCore):
    def __init__(self, reader: Reader, half_life: float | None) -> None:
        NaiveCore.__init__(self, reader, 1.0, 1.0, 1.0, half_life)
        self.memory = Memory(int(min(max(3 * (half_life or CAPACITY), 16), CAPACITY)))
        self.encoder = Encoder(self.memory, Terms())
        grower = Grower(self.memory)
        self.experts: list[Expert] = [
            Forest(grower, trees=8, horizon=CAPACITY, period=512),
            Forest(grower, trees=4, horizon=128, period=32),
            Effects(self.encoder),
            Neighbours(self.memory),
            Gaussians(self.memory),
        ]
        trust = tuple(FIRST_TRUST.values())
        self.opinions, self.pooled = Opinions(VOICES), Grid(1, 0)
        self.quick, self.full = Pool(self.opinions, trust[:NEIGHBOURS]), Pool(self.opinions, trust)
        self.example, self.consulted, self.consulted_at = Example(), Example(), 0
        self.consulted_fields = 0
        self.mean_weight, self.surprise, self.last_class = 0.0, 0.0, -1

    def grow(self) -> None:
        NaiveCore.grow(self)
        self.memory.add_classes(self.classes.size)
        self.encoder.add_fields(self.fields)
        grid: Grid
        for grid in (
            self.opinions.scores,
            self.quick.verdict,
            self.full.verdict,
            self.pooled,
            self.example.prior,
            self.consulted.prior,
        ):
            grid.reserve(0, self.classes.size)

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        self._consult(event)
        klass: Index
        for klass in range(self.classes.size):
            scores[klass] += self.pooled.data[klass] - self.consulted.prior.data[klass]

    def learn_event(self, event: Event, label: Any, weight: float) -> None:
        """The pool and the neighbours learn from what was said before the label was known."""
        if self.classes.size:
            self.locate(event)
            self._consult(event)
        NaiveCore.learn_event(self, event, label, weight)

    def update(self, event: Event, klass: Index, weight: float) -> None:
        NaiveCore.update(self, event, klass, weight)
        example: Example = self.consulted
        example.klass = klass
        self._weigh(example, weight / self.unit)
        # In a run, the pools would learn to trust whoever says the last label loudest. And every
        # expert is wrong about a new class, whatever its worth.
        seen: float = self.memory.seen.data[klass]
        if seen and not example.in_run and self.classes.size > 1:
            say: float = min(example.weight, 10.0) * min(seen / 16, 1.0)
            self.quick.learn(klass, say)
            if example.was_hard:
                self.full.learn(klass, say)
        if self.consulted_fields != self.fields.size:
            self.encoder.read(event, example)
            self.encoder.place(example)
        self.encoder.learn(example)
        example.row = self.memory.add(example)
        if self.memory.is_recoding_due():
            self.encoder.rescale()
        expert: Expert
        for expert in self.experts:
            expert.learn(example)

    def most_entries(self) -> Index:
        return _MOST_COUNTS // (self.classes.size + 20)  # a name costs as much as 20 counts

    def learn_rows(self, table: Table, labels: list[Any], codes: Any, weights: Any) -> None:
        Core.learn_rows(self, table, labels, codes, weights)

    def score_rows(self, table: Table, out: Doubles) -> None:
        Core.score_rows(self, table, out)

    def join(self, other: Core) -> None:
        raise ValueError("an AdaptiveBayes can't be merged")

    def forget(self, keep: float) -> None:
        NaiveCore.forget(self, keep)
        with self.guard:
            if self.memory.clock - self.memory.start > keep:
                self.version += 1
                self.memory.keep_latest(int(min(keep, CAPACITY)))
                for part in self._parts():
                    part.forget()

    def trust(self) -> dict[str, float]:
        with self.guard:
            return dict(zip(FIRST_TRUST, self.full.dump()[:, 0].tolist(), strict=True))

    def dump_statistics(self) -> dict[str, Any]:
        return {
            "naive": NaiveCore.dump_statistics(self),
            "memory": self.memory.dump(),
            "encoder": self.encoder.dump(),
            "parts": [part.dump() for part in self._parts()],
            "labels": np.array([self.mean_weight, self.surprise, self.last_class + 1.0]),
        }

    def restore_statistics(self, state: dict[str, Any]) -> None:
        NaiveCore.restore_statistics(self, state["naive"])
        self.memory.restore(state["memory"])
        self.encoder.restore(state["encoder"])
        for part, stored in zip(self._parts(), state["parts"], strict=True):
            part.restore(stored)
        self.mean_weight, self.surprise, last = checked(state["labels"], (3,), 0, 1e30).tolist()
        self.last_class = int(min(last, self.classes.size)) - 1

    def _parts(self) -> list[Any]:
        return [*self.experts, self.quick, self.full]

    def _consult(self, event: Event) -> None:
        """Pool the experts' opinions of a located event, unless that was the last thing done."""
        example: Example = self.example
        self.encoder.read(event, example)
        if self.consulted_at == self.version and example.equals(self.consulted):
            return
        self.example, self.consulted, self.consulted_at = self.consulted, example, 0
        self.encoder.place(example)
        self.memory.list_present(example)
        self._find_prior(example)
        size: Index = self.classes.size * _DOUBLE
        anyone: cython.bint = self._hear_naive(event)
        anyone |= self._hear(FIRST_EXPERT, NEIGHBOURS)
        memcpy(self.opinions.scores.data, example.prior.data, size)
        self.opinions.hear(PRIOR, anyone)
        is_sure: cython.bint = self.quick.combine() > _SURE and self.memory.size > _YOUTH
        example.was_hard = anyone and not is_sure
        if example.was_hard:
            self.memory.standardise(example)
            self._hear(NEIGHBOURS, VOICES)
            self.full.combine()
            memcpy(self.pooled.data, self.full.verdict.data, size)
            self._back_newcomer(event)
        else:
            memcpy(
                self.pooled.data, self.quick.verdict.data if anyone else example.prior.data, size
            )
        self.consulted_at, self.consulted_fields = self.version, self.fields.size

    def _hear(self, first: Index, last: Index) -> cython.bint:
        """Ask these experts. True if any has an opinion."""
        anyone: cython.bint = False
        voice: Index
        for voice in range(first, last):
            opinion: Doubles = self.opinions.scores.data + voice * self.opinions.scores.stride
            memcpy(opinion, self.consulted.prior.data, self.classes.size * _DOUBLE)
            expert: Expert = self.experts[voice - FIRST_EXPERT]
            spoke: cython.bint = expert.judge(self.consulted, opinion)
            self.opinions.hear(voice, spoke)
            anyone |= spoke
        return anyone

    def _hear_naive(self, event: Event) -> cython.bint:
        """Once the others have data, it adds to them only on text."""
        opinion: Doubles = self.opinions.scores.row(NAIVE)
        memset(opinion, 0, self.classes.size * _DOUBLE)
        hears_all: cython.bint = self.memory.size <= _YOUTH
        at: Index
        for at in range(event.size):
            field: Index = event.slots[at]
            if field >= 0 and (hears_all or self.encoder.fields.data[field * WIDTH + HAS_TEXT]):
                self.add_cell(event, at, opinion)
        first: float = opinion[0]
        spoke: cython.bint = False
        for at in range(self.classes.size):
            spoke |= fabs(opinion[at] - first) > 1e-9
            opinion[at] += self.consulted.prior.data[at]
        self.opinions.hear(NAIVE, spoke)
        return spoke

    def _back_newcomer(self, event: Event) -> None:
        """A class with few events leads if both the neighbours and naive Bayes name it."""
        classes: Index = self.classes.size
        voice: Index = NEIGHBOURS if self.opinions.spoke.data[NEIGHBOURS] else NAIVE
        named: Index = best_of(self.opinions.scores.row(voice), classes, 1)
        leader: Index = best_of(self.pooled.data, classes, 1)
        if (
            named == leader
            or self.memory.seen.data[named] > 3
            or not self.opinions.spoke.data[voice]
        ):
            return
        naive: Doubles = self.example.prior.data  # the spare example's, so free to use
        memcpy(naive, self.consulted.prior.data, classes * _DOUBLE)
        NaiveCore.add_evidence(self, event, naive)
        if best_of(naive, classes, 1) == named:
            self.pooled.data[named] = self.pooled.data[leader] + 0.5

    def _find_prior(self, example: Example) -> None:
        memset(example.prior.data, 0, self.classes.size * _DOUBLE)
        self.add_prior(example.prior.data)

    def _weigh(self, example: Example, weight: float) -> None:
        """Note how the event weighs against the usual, and whether it extends an unlikely run."""
        self.mean_weight += (weight - self.mean_weight) / min(self.memory.clock + 1, 1000)
        example.weight = max(weight / max(self.mean_weight, weight / 1000, 1e-300), 1e-6)
        if example.klass == self.last_class:
            self.surprise -= example.prior.data[example.klass]
        else:
            self.surprise, self.last_class = 0.0, example.klass
        example.in_run = self.surprise > _RUN_SURPRISE
