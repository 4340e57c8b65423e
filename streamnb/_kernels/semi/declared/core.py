"""Semi-naive Bayes with the dependencies that the user declared."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import NAN, Doubles, Index, isnan, memset
    from streamnb._kernels.base.grid import Grid, integers
    from streamnb._kernels.base.names import Names
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.naive.robust import RobustCore
    from streamnb._kernels.semi.declared.facts import describe_family
    from streamnb._kernels.semi.declared.family import Family
    from streamnb._kernels.semi.dependent import DependentCore
    from streamnb._kernels.stats.buckets import Histogram
    from streamnb._kernels.stats.counts import CountTable
    from streamnb._kernels.stats.layouts import FLAG, POSITIVE, Shape
    from streamnb._kernels.stats.moments import MOMENT_SIZE, SQUARES, WEIGHT
    from streamnb._kernels.stats.zones import zone_of
    from streamnb._kernels.values.event import CATEGORY, NUMBER, Event

MAX_CELLS = 16_000_000
MAX_CHILDREN_TIMES_CLASSES = 1_000_000


class DeclaredCore(DependentCore):
    """`choices` gives each child its parents, then sets that stand in if all are missing.

    By child, `flagged` has a family in which flags count as levels. `plain` has one of the numbers
    as they came, for `summary`, from the time when the first of `choices` no longer does.
    """

    def __init__(self, choices: dict[Any, list[list[Any]]], *settings: Any) -> None:
        DependentCore.__init__(self, *settings)
        self.declared = Names(choices)  # the children, then the other parents
        budget = MAX_CELLS // max(sum(map(len, choices.values())), 4)
        self.choices = [
            [Family(parents, self.declared, budget) for parents in sets]
            for sets in choices.values()
        ]
        self.flagged = [Family(sets[0], self.declared, budget) for sets in choices.values()]
        self.plain: list[Any] = []
        self.families = [family for families in self.choices for family in families]
        self.work, self.flags = Grid(), Grid(1, 0)
        self._memory = np.zeros(self.declared.size + 1, dtype=np.int64)
        self.cells = integers(self._memory)

    def admit(self, new_classes: Index, new_fields: Index) -> None:
        DependentCore.admit(self, new_classes, new_fields)
        if (self.classes.size + new_classes) * len(self.choices) > MAX_CHILDREN_TIMES_CLASSES:
            raise ValueError(
                f"too many classes for {len(self.choices):,} features with parents: "
                f"the limit on their product is {MAX_CHILDREN_TIMES_CLASSES:,}"
            )

    def grow(self) -> None:
        DependentCore.grow(self)
        self.work.reserve(1, self.classes.size * MOMENT_SIZE)
        family: Family
        for family in self.families + self.flagged + self.plain:
            if family.classes < self.classes.size or not family.classes:
                family.widen(self.classes.size)

    def _find_cells(self, event: Event) -> None:
        memset(self.cells, -1, self.declared.size * 8)
        cell: Index
        for cell in range(event.size):
            position: Index = self.declared.find(event.keys[cell])
            if position >= 0 and event.slots[cell] >= 0:
                self.cells[position] = cell

    def _find_flags(self, event: Event, klass: Index) -> None:
        """Note each flag's value, and NaN for other numbers. In learning, `klass` is not negative,
        and a number counts for as long as it may yet prove to be a flag."""
        if event.size > self.flags.width:
            self.flags.reserve(1, event.size)
        at: Index
        for at in range(self.declared.size):
            cell: Index = self.cells[at]
            if cell < 0 or event.kinds[cell] != NUMBER:
                continue
            field: Index = event.slots[cell]
            shape: Shape = self.shapes.at(field)
            value: float = self.points.data[cell]
            self.flags.data[cell] = NAN
            if shape.kind == FLAG and not isnan(value):
                self.flags.data[cell] = shape.on if zone_of(shape, value) == POSITIVE else shape.off
            elif klass >= 0:
                histogram: Histogram = self.histograms.at(field, klass)
                weight: float = self.moments.at(field, klass)[WEIGHT]
                if histogram.low_weight + histogram.high_weight > weight * (1 - 1e-9):
                    self.flags.data[cell] = event.numbers[cell]

    def update(self, event: Event, klass: Index, weight: float) -> None:
        RobustCore.update(self, event, klass, weight)
        self.take_points(event, klass, weight)
        self._find_cells(event)
        self._find_flags(event, klass)
        family: Family
        child: Index
        cell: Index
        for child in range(0 if self.plain else self.declared.size):
            cell = self.cells[child]
            if cell >= 0 and event.kinds[cell] == NUMBER and isnan(self.points.data[cell]):
                self._keep_plain()
        for child in range(len(self.choices)):
            cell = self.cells[child]
            if cell < 0:
                continue
            for family in self.choices[child]:
                self._learn(family, event, cell, self.points.data, klass, weight)
            if self.plain:
                self._learn(self.plain[child], event, cell, event.numbers, klass, weight)
            family = self.flagged[child]
            if event.kinds[cell] == CATEGORY:
                if family.read_as_levels(event, self.cells, self.flags.data):
                    family.learn_level(event.values[cell], klass, weight)
            elif event.kinds[cell] == NUMBER and not isnan(self.flags.data[cell]):
                family.read_as_levels(event, self.cells, self.flags.data)
                family.learn_level(self.flags.data[cell], klass, weight)

    def _learn(
        self,
        family: Family,
        event: Event,
        cell: Index,
        points: Doubles,
        klass: Index,
        weight: float,
    ) -> None:
        family.read(event, self.cells, points)
        if event.kinds[cell] == NUMBER and not isnan(points[cell]):
            family.learn_number(points[cell], klass, weight)
        elif event.kinds[cell] == CATEGORY:
            family.learn_level(event.values[cell], klass, weight)

    def restart(self, field: Index, klass: Index) -> None:
        DependentCore.restart(self, field, klass)
        position: Index = self.declared.find(self.fields.items[field])
        family: Family
        for child, families in enumerate(self.choices if position >= 0 else ()):
            self._keep_plain()
            for family in families:
                if child == position or position in family.positions:
                    family.clear_numbers(klass)

    def _plain(self) -> list[Any]:
        return self.plain or [families[0] for families in self.choices]

    def _keep_plain(self) -> None:
        family: Family
        for family in () if self.plain else self._plain():
            twin: Family = Family(family.parents, self.declared, family.budget)
            twin.widen(self.classes.size)
            twin.restore(family.dump())
            self.plain.append(twin)

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        self.place(event)
        self._find_cells(event)
        self._find_flags(event, -1)
        cell: Index
        for cell in range(event.size):
            if event.slots[cell] >= 0:
                child: Index = self.declared.find(event.keys[cell])
                is_scored: cython.bint = (
                    0 <= child < len(self.choices)
                    and not isnan(self.points.data[cell])
                    and (
                        self._add_flagged(self.flagged[child], event, cell, scores)
                        or self._add_given(self.choices[child], event, cell, scores)
                    )
                )
                if not is_scored:
                    self.add_cell(event, cell, scores)

    def _add_flagged(
        self, family: Family, event: Event, cell: Index, scores: Doubles
    ) -> cython.bint:
        """Add the evidence of a flag, or of a level that depends on one."""
        field: Index = event.slots[cell]
        if event.kinds[cell] == CATEGORY:
            return family.read_as_levels(event, self.cells, self.flags.data) and self._add_level(
                family, field, event.values[cell], scores
            )
        if event.kinds[cell] != NUMBER or isnan(self.flags.data[cell]):
            return False
        family.read_as_levels(event, self.cells, self.flags.data)
        if family.present and self._add_tallied(family, self.flags.data[cell], 2, scores):
            self.add_number_share(field, scores)
        else:
            self.add_cell(event, cell, scores)
        return True

    def _add_given(
        self, families: list[Any], event: Event, cell: Index, scores: Doubles
    ) -> cython.bint:
        """Add a child's evidence by the first family that knows enough, if any does."""
        field: Index = event.slots[cell]
        family: Family
        for family in families:
            family.read(event, self.cells, self.points.data)
            if not family.present:
                continue
            if event.kinds[cell] == NUMBER:
                if self._add_number(family, field, self.points.data[cell], scores):
                    self.add_sign_share(field, event.numbers[cell], scores)
                    return True
            elif event.kinds[cell] == CATEGORY and self._add_level(
                family, field, event.values[cell], scores
            ):
                return True
        return False

    def _add_number(
        self, family: Family, field: Index, value: float, scores: Doubles
    ) -> cython.bint:
        moments: Doubles = self.work.data
        pull: float = self.var_prior * self.unit
        row: Index = family.best_row(True)
        if row < 0 or not family.regress(row, pull, self.unit, moments):
            row = family.best_row(False) if family.numbers else -1
            if row < 0 or not family.regress(row, pull, self.unit, moments):
                return False
        # The same sliver of noise in every class: a child that its parents fix is no evidence.
        noise: float = 1e-10 * self.scale_of(field)
        klass: Index
        for klass in range(self.classes.size):
            moment: Doubles = moments + klass * MOMENT_SIZE
            moment[SQUARES] += noise * moment[WEIGHT]
        self.add_number_given(moments, value, scores)
        self.add_number_share(field, scores)
        return True

    def _add_level(self, family: Family, field: Index, level: Any, scores: Doubles) -> cython.bint:
        levels: CountTable = self.levels[field]
        if levels is None or self.words[field] is not None or levels.names.find(level) < 0:
            return False
        if not self._add_tallied(family, level, levels.names.size, scores):
            return False
        self.add_levels_share(field, levels.totals.data, levels.names.size, scores)
        return True

    def _add_tallied(self, family: Family, level: Any, size: Index, scores: Doubles) -> cython.bint:
        """Add the log share of one of `size` levels, if the parents' levels have been seen."""
        context = family.context(0, True)
        row: Index = family.tallies.names.find(context)
        if row < 0:
            return False
        totals: Doubles = family.tallies.counts.row(row)
        row = family.tallies.names.find(context + (level,))  # noqa: RUF005
        counts: Doubles = self.work.data
        klass: Index
        for klass in range(self.classes.size):
            count: float = family.tallies.counts.row(row)[klass] if row >= 0 else 0.0
            counts[klass] = min(count, totals[klass])  # a total may have been shed and begun again
        self.add_level_given(counts, totals, size, scores)
        return True

    def rescale(self, factor: float) -> None:
        DependentCore.rescale(self, factor)
        family: Family
        for family in self.families + self.flagged + self.plain:
            family.rescale(factor)

    def absorb_dependencies(
        self, other: Core, class_slots: Any, field_slots: Any, factor: float
    ) -> None:
        theirs: DeclaredCore = cython.cast(DeclaredCore, other)
        if theirs.plain:
            self._keep_plain()
        family: Family
        their_families = theirs.families + theirs.flagged + theirs._plain()
        ours = self.families + self.flagged + self.plain
        for family, their_family in zip(ours, their_families, strict=False):
            family.absorb(their_family, class_slots, factor)

    def transforms(self) -> dict[Any, str]:
        return {}

    def refit(self) -> None:
        """Nothing here waits for a refit."""

    def structure(self) -> dict[Any, list[Any]]:
        return {
            child: cython.cast(Family, families[0]).parents.copy()
            for child, families in zip(self.declared.items, self.choices, strict=False)
        }

    def dependencies(self) -> list[tuple[Any, Any, dict[str, Any]]]:
        with self.lock:
            return [
                (label, self.declared.items[child], describe_family(family, klass, self.unit))
                for klass, label in enumerate(self.classes.items)
                for child, family in enumerate(self._plain())
            ]

    def dump_statistics(self) -> dict[str, Any]:
        state = DependentCore.dump_statistics(self)
        for name, families in self._by_name().items():
            state[name] = [cython.cast(Family, family).dump() for family in families]
        return state

    def restore_statistics(self, state: dict[str, Any]) -> None:
        DependentCore.restore_statistics(self, state)
        if state["plain"]:
            self._keep_plain()
        family: Family
        for name, families in self._by_name().items():
            if state[name] is not None:
                for family, stored in zip(families, state[name], strict=True):
                    family.restore(stored)

    def _by_name(self) -> dict[str, list[Any]]:
        return {"families": self.families, "flagged": self.flagged, "plain": self.plain}
