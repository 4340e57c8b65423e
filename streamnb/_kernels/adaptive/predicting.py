"""How AdaptiveBayes answers: it asks naive Bayes and the other experts, and stacks them."""

from typing import Any

import cython

from streamnb._kernels.adaptive.experts.replay_buffer import ReplayBuffer
from streamnb._kernels.adaptive.experts.table import EXPERTS, SLOTS, Shared

if not cython.compiled:
    from streamnb._kernels.adaptive.change import Change
    from streamnb._kernels.adaptive.combiner import Combiner
    from streamnb._kernels.adaptive.encoder import (
        HAS_TEXT,
        OPEN_COLUMNS,
        WIDTH,
        Encoder,
        is_counter,
        is_unique,
    )
    from streamnb._kernels.adaptive.example import Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.experts.forest import Forest
    from streamnb._kernels.adaptive.experts.ngrams import Ngrams
    from streamnb._kernels.adaptive.rows import RowReader
    from streamnb._kernels.adaptive.stacking import soften
    from streamnb._kernels.adaptive.terms import Terms
    from streamnb._kernels.adaptive.waiting import Waiting
    from streamnb._kernels.adaptive.window import CAPACITY, Window
    from streamnb._kernels.base.c import Doubles, Index, fabs, memcpy, memset
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.base.logmath import best_of
    from streamnb._kernels.naive.mixed import NaiveCore
    from streamnb._kernels.values.event import CATEGORY, NUMBER, Event
    from streamnb._kernels.values.reader import Reader
    from streamnb._kernels.values.table import Columns, Table

    YOUTH, AUDIT = 512, 8

# Ranges of slots: the core's own opinions, then the cheap experts, then the costly ones.
_FIRST_CHEAP = cython.declare(cython.int, [row.make for row in EXPERTS].count(None))
_FIRST_COSTLY = cython.declare(cython.int, [row.is_costly for row in EXPERTS].count(False))
_FIRST_CORRECTION = cython.declare(cython.int, [row.is_correction for row in EXPERTS].index(True))
_END = cython.declare(cython.int, len(EXPERTS))
# The slots that rules below single out.
_PRIOR = cython.declare(cython.int, SLOTS["prior"])
_NAIVE = cython.declare(cython.int, SLOTS["naive"])
_FOREST = cython.declare(cython.int, SLOTS["forest"])
_NGRAMS = cython.declare(cython.int, SLOTS["n-grams"])
_NEIGHBOURS = cython.declare(cython.int, SLOTS["neighbours"])
# If the cheap experts are this sure, the costly ones aren't asked.
_SURE = cython.declare(cython.double, 0.99)
_MOST_TERM_CELLS = cython.declare(cython.int, 800_000)
_HISTORY = cython.declare(cython.int, 1 << 18)  # events
_FEW = cython.declare(cython.int, 3)  # events
_MANY_ROWS = cython.declare(cython.int, 32)  # enough to repay setting up a RowReader
_DOUBLE = cython.declare(cython.int, 8)  # bytes
_NEWCOMER_LEAD = cython.declare(cython.double, 0.5)  # in nats
_FULL_TRUST = cython.declare(cython.double, 0.25)  # a text with less to say raises less doubt


class PredictingCore(NaiveCore):
    def __init__(self, reader: Reader, half_life: float | None) -> None:
        NaiveCore.__init__(self, reader, 1.0, 1.0, 1.0, half_life)
        history = int(min(max(3 * (half_life or _HISTORY), 16), _HISTORY))
        self.window = Window(min(history, CAPACITY))
        self.encoder = Encoder(self.window, Terms(_MOST_TERM_CELLS))
        shared = Shared(self.window, self.encoder, ReplayBuffer(), history)
        self.experts: list[Any] = [row.make and row.make(shared) for row in EXPERTS]
        for slot in range(_FIRST_CHEAP, _END):
            expert: Expert = self.experts[slot]
            expert.is_costly = EXPERTS[slot].is_costly
            expert.skip_if_idle = EXPERTS[slot].skip_if_idle
            expert.learns_by_judging = EXPERTS[slot].learns_by_judging
        self.forest: Forest = self.experts[_FOREST]
        self.ngrams: Ngrams = self.experts[_NGRAMS]
        self.combiner, self.change, self.waiting = Combiner(), Change(), Waiting()
        self.opinions, self.stacked = self.combiner.opinions, self.combiner.stacked
        self.was_heard = self.hid_future = False
        self.is_awaited = False  # whether `consulted` was served, and its opinions are still here
        self.example, self.consulted, self.consulted_at = Example(), Example(), 0
        self.consulted_fields, self.lasting = 0, Event()
        self.example.prior = self.consulted.prior
        # The version for which the prior was found, and a bit for each expert that is then skipped.
        self.prepared_at = self.skipped = 0

    def grow(self) -> None:
        NaiveCore.grow(self)
        self.window.add_classes(self.classes.size)
        self.encoder.add_fields(self.fields)
        self.combiner.add_classes(self.classes.size)
        self.consulted.prior.reserve(0, self.classes.size)

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        if self._read(event):
            self._place()
            self._consult(event)
        self.is_awaited = True
        self._add_verdict(scores)

    def _add_verdict(self, scores: Doubles) -> None:
        prior: Doubles = self.consulted.prior.data
        mean: float = 0.0  # the stacker's scores have no level of their own
        klass: Index
        for klass in range(self.classes.size):
            mean += (self.stacked.data[klass] - prior[klass]) / self.classes.size
        for klass in range(self.classes.size):
            scores[klass] += self.stacked.data[klass] - prior[klass] - mean

    def served_opinions(self) -> bytes | None:
        """The record of the event just scored. Now and then it has the idle experts' say too."""
        self.is_awaited = False
        if not self.was_heard or self.consulted_at != self.version or self.classes.size < 2:
            return None
        chances: Doubles = self.stacked.row(1)
        verdict: Grid = self.combiner.stacker().verdict
        memcpy(chances, verdict.row(1), self.classes.size * _DOUBLE)
        if cython.cast(Index, self.consulted.key()) % AUDIT == 0 and self._audit():
            self.consulted_at = 0
        return self.opinions.pack(chances, self.window.clock)

    def score_rows(self, table: Table, out: Doubles) -> None:
        classes: Index = self.classes.size
        rows: RowReader | None = None
        if table.rows >= _MANY_ROWS and isinstance(table, Columns) and not self._needs_events():
            rows = RowReader(self, self.encoder, table)
        blank: Event = Event()
        scores: Doubles
        row: Index
        klass: Index
        for row in range(table.rows):
            self._before_row(row)
            if rows is not None and rows.read(row, self.example):
                self._take_example()
                self._place()
                self._consult(blank)
                scores = self.scores.data
                memcpy(scores, self.consulted.prior.data, classes * _DOUBLE)
                self._add_verdict(scores)
            else:
                table.fill(row, self.reader, self.event)
                scores = self.score_event(self.event)
            self.is_awaited = False
            for klass in range(classes):
                out[klass * table.rows + row] = scores[klass]

    def _needs_events(self) -> cython.bint:
        """Whether naive Bayes may have a say, which takes each row as an Event."""
        at: Index
        for at in range(self.classes.size):
            if self.window.seen.data[at] <= _FEW:
                return True
        for at in range(self.encoder.fields.rows):
            if self.encoder.fields.data[at * WIDTH + HAS_TEXT]:
                return True
        return self.window.columns.rows >= OPEN_COLUMNS

    def reads_words(self, key: Any) -> bool:
        field: Index = self.fields.find(key)
        return field >= 0 and self.encoder.fields.row(field)[HAS_TEXT] > 0

    def _lasting(self, event: Event) -> Event:
        """The located event without counters and unique ids, whose values won't come again."""
        kept: Event = event
        cell: Index
        earlier: Index
        for cell in range(event.size if event.size > 1 else 0):
            field: Doubles = self.encoder.fields.data + event.slots[cell] * WIDTH
            kind: Index = event.kinds[cell]
            is_passing: cython.bint = event.slots[cell] >= 0 and (
                is_counter(field) if kind == NUMBER else kind == CATEGORY and is_unique(field)
            )
            if is_passing and kept is event:
                kept, self.lasting.size = self.lasting, 0
                for earlier in range(cell):
                    kept.take(event, earlier)
            elif not is_passing and kept is not event:
                kept.take(event, cell)
        return kept

    def _read(self, event: Event) -> cython.bint:
        """Make a located event the `consulted` one. False if it has just been consulted about."""
        example: Example = self.example
        self.encoder.read(event, example)
        if self.consulted_at == self.version and example.equals(self.consulted):
            return False
        self._take_example()
        return True

    def _take_example(self) -> None:
        if self.is_awaited:
            self.waiting.put(self.consulted.key(), self.served_opinions())
        self.example, self.consulted, self.consulted_at = self.consulted, self.example, 0

    def _place(self) -> None:
        """Make the example ready for the experts."""
        example: Example = self.consulted
        self.encoder.place(example)
        self.hid_future = self.encoder.hide_future(example)
        self.window.list_present(example)
        example.served_at, self.consulted_fields = self.window.clock, self.fields.size
        example.is_grouped = self.encoder.has_runs()
        if self.prepared_at == self.version:
            return
        memset(example.prior.data, 0, self.classes.size * _DOUBLE)
        self.add_prior(example.prior.data)
        self.prepared_at, self.skipped = self.version, 0
        slot: Index
        for slot in range(_FIRST_CHEAP, _END):
            if cython.cast(Expert, self.experts[slot]).skip_if_idle and self._is_idle(slot):
                self.skipped |= 1 << slot

    def _consult(self, event: Event) -> None:
        """Stack the experts' opinions of the placed example."""
        example: Example = self.consulted
        event = self._lasting(event)
        size: Index = self.classes.size * _DOUBLE
        self.opinions.begin()
        anyone: cython.bint = self._hear_naive(event)
        slot: Index
        for slot in range(_FIRST_CHEAP, _FIRST_COSTLY):
            is_relevant: cython.bint = anyone or slot < _FIRST_CORRECTION
            anyone |= self._hear(slot, is_relevant and not self.skipped >> slot & 1)
        memcpy(self.opinions.scores.data, example.prior.data, size)
        self.opinions.hear(_PRIOR, anyone)
        newcomer: Index = self._find_newcomer(event) if anyone else -1
        self.combiner.quick.combine()
        is_sure: cython.bint = self.combiner.quick.confidence > _SURE and self.window.size > YOUTH
        is_hard: cython.bint = anyone and (newcomer >= 0 or not is_sure)
        self.was_heard, self.opinions.is_hard = anyone, is_hard
        for slot in range(_FIRST_COSTLY, _END):
            self._hear(slot, is_hard and (newcomer >= 0 or not self.skipped >> slot & 1))
        if anyone:
            self.combiner.conclude()
            if newcomer >= 0:
                self._back(newcomer)
            self._doubt()
        else:
            memcpy(self.stacked.data, example.prior.data, size)
        self.consulted_at = self.version

    def _doubt(self) -> None:
        """Be less sure of an event that is unlike those learned."""
        doubt: float = self.encoder.doubt(self.consulted)
        if self.opinions.spoke.data[_NGRAMS]:
            say: float = min(self.combiner.quick.trusts[_NGRAMS] / _FULL_TRUST, 1.0)
            best: Index = best_of(self.stacked.data, self.classes.size, 1)
            doubt = max(doubt, say * self.ngrams.doubt(best))
        if doubt > 0:
            soften(self.stacked.data, self.consulted.prior.data, self.classes.size, doubt)

    def _hear(self, slot: Index, is_asked: cython.bint) -> cython.bint:
        """Note the expert's opinion. True if it was asked and has one."""
        expert: Expert = self.experts[slot]
        expert.was_asked = is_asked
        spoke: cython.bint = False
        if is_asked:
            opinion: Doubles = self.opinions.scores.data + slot * self.opinions.scores.stride
            memcpy(opinion, self.consulted.prior.data, self.classes.size * _DOUBLE)
            spoke = expert.judge(self.consulted, opinion)
        self.opinions.hear(slot, spoke)
        return spoke

    def _is_idle(self, slot: Index) -> cython.bint:
        """Where labels come in runs, an expert's use comes and goes, so none rests."""
        is_steady: cython.bint = self.window.size > YOUTH and not self.encoder.has_runs()
        return is_steady and not self.change.is_unsettled() and self.combiner.is_idle(slot)

    def _audit(self) -> cython.bint:
        """Hear the idle experts too, so that they can win back their trust. True if one spoke."""
        anyone: cython.bint = False
        slot: Index
        for slot in range(_FIRST_CHEAP, _END if self.opinions.is_hard else _FIRST_COSTLY):
            anyone |= not self.opinions.spoke.data[slot] and self._hear(slot, True)
        return anyone

    def _hear_naive(self, event: Event) -> cython.bint:
        """It adds to the others only on text and on very wide records."""
        opinion: Doubles = self.opinions.scores.row(_NAIVE)
        memset(opinion, 0, self.classes.size * _DOUBLE)
        is_wide: cython.bint = self.window.columns.rows >= OPEN_COLUMNS
        at: Index
        for at in range(event.size):
            field: Index = event.slots[at]
            if field < 0 or not (is_wide or self.encoder.fields.data[field * WIDTH + HAS_TEXT]):
                continue
            is_hidden: cython.bint = self.hid_future and event.kinds[at] == NUMBER
            if not (is_hidden and self.encoder.is_future(field, event.numbers[at])):
                self.add_cell(event, at, opinion)
        first: float = opinion[0]
        spoke: cython.bint = False
        for at in range(self.classes.size):
            spoke |= fabs(opinion[at] - first) > 1e-9
            opinion[at] += self.consulted.prior.data[at]
        self.opinions.hear(_NAIVE, spoke)
        return spoke

    def _find_newcomer(self, event: Event) -> Index:
        """The class that naive Bayes names, if it has too few events for most experts; or -1."""
        classes: Index = self.classes.size
        seen: Doubles = self.window.seen.data
        klass: Index
        is_open: cython.bint = self.window.size <= YOUTH or not self.opinions.spoke.data[_FOREST]
        for klass in range(classes):
            if seen[klass] <= _FEW and (is_open or self.forest.voted_for(klass)):
                scores: Doubles = self.stacked.data
                memcpy(scores, self.consulted.prior.data, classes * _DOUBLE)
                NaiveCore.add_evidence(self, event, scores)
                named: Index = best_of(scores, classes, 1)
                return named if seen[named] <= _FEW else -1
        return -1

    def _back(self, newcomer: Index) -> None:
        """Put the newcomer in the lead, unless the neighbours name another class."""
        classes: Index = self.classes.size
        if self.opinions.choice(_NEIGHBOURS) not in (-1, newcomer):
            return
        leader: Index = best_of(self.stacked.data, classes, 1)
        if leader != newcomer:
            self.stacked.data[newcomer] = self.stacked.data[leader] + _NEWCOMER_LEAD
