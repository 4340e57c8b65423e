"""What the models with dependencies add to the naive core, which they all fall back on."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import NAN, Doubles, Index, isnan
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.base.logmath import log_share
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.naive.robust import RobustCore
    from streamnb._kernels.semi.joint import Joint, member_limit
    from streamnb._kernels.semi.views import EVERY_CLASS, LOGGED, NO_CLASS, PLAIN, Views
    from streamnb._kernels.stats.counts import CountTable
    from streamnb._kernels.stats.layouts import COUNTER, WORD, Shape
    from streamnb._kernels.stats.moments import WEIGHT
    from streamnb._kernels.stats.normals import NORMAL_SIZE, fit_normals, log_density, robust_scale
    from streamnb._kernels.stats.transforms import is_transformed
    from streamnb._kernels.values.event import NUMBER, Event
    from streamnb._kernels.values.table import Table

# After ten events with no exception, a parent's level is taken to fix its child's. It is just under
# ten, so that rounding can't decide whether they have been reached.
_ENOUGH_FOR_A_RULE = cython.declare(cython.double, 9.87)


class DependentCore(RobustCore):
    """Scores one field given the statistics that its parents' values select.

    `points` has a double for each cell of the latest event: what stands for its number in the
    dependencies, or NaN if the cell takes no part in them.
    """

    def __init__(self, *settings: Any) -> None:
        RobustCore.__init__(self, *settings)
        self.fitted, self.points, self.views = Grid(), Grid(1, 0), Views(self.shapes)

    def suits_columns(self, table: Table) -> cython.bint:
        return False

    def grow(self) -> None:
        RobustCore.grow(self)
        self.fitted.reserve(1, self.classes.size * NORMAL_SIZE)
        self.views.reserve(self.fields.size, self.classes.size)

    def restart(self, field: Index, klass: Index) -> None:
        """Drop what the dependencies know of a field's numbers in one class."""
        self.views.restart(field, klass)

    def change_view(self, field: Index, klass: Index) -> None:
        """Make them fit the field's shape, from numbers to logarithms or back."""
        self.restart(field, klass)

    def renew(self) -> None:
        """Work out afresh whatever is derived from the dependencies' statistics."""

    def absorb_dependencies(
        self, other: Core, class_slots: Any, field_slots: Any, factor: float
    ) -> None:
        raise NotImplementedError

    def place(self, event: Event) -> None:
        """Fill `points` for scoring."""
        if event.size > self.points.width:
            self.points.reserve(1, event.size)
        cell: Index
        for cell in range(event.size):
            field: Index = event.slots[cell]
            if field >= 0 and event.kinds[cell] == NUMBER:
                RobustCore.shape_of(self, field)
                self.points.data[cell] = self.views.asked(field, event.numbers[cell])
            else:
                self.points.data[cell] = NAN if self.is_read_by_words(event, cell) else 0.0

    def is_read_by_words(self, event: Event, cell: Index) -> cython.bint:
        field: Index = event.slots[cell]
        return field >= 0 and (self.takes_phrases(field) or self.is_marker(event, cell))

    def take_points(self, event: Event, klass: Index, weight: float) -> None:
        """Fill `points` for learning, once the naive statistics hold the event."""
        if event.size > self.points.width:
            self.points.reserve(1, event.size)
        # The shapes stay cached, so they must see the class's weight as it will be.
        before: float = self.class_weights.data[klass]
        self.class_weights.data[klass] += weight
        cell: Index
        for cell in range(event.size):
            if event.kinds[cell] == NUMBER:
                field: Index = event.slots[cell]
                RobustCore.shape_of(self, field)
                spoiled: Index = self.views.review(field, self.unit)
                if spoiled == EVERY_CLASS:
                    for spoiled in range(self.classes.size):
                        self.change_view(field, spoiled)
                    self.views.switch(field)
                elif spoiled != NO_CLASS:
                    self.restart(field, spoiled)
                self.points.data[cell] = self.views.take(field, klass, event.numbers[cell], weight)
        self.class_weights.data[klass] = before

    def scale_of(self, field: Index) -> float:
        """Of the field's points; 0 if it has none."""
        if RobustCore.shape_of(self, field).kind in (WORD, COUNTER):
            return 0.0
        if not self.views.is_current(field):
            return 0.0
        moments: Doubles = self.shapes.moments_of(field)
        return robust_scale(moments, self.classes.size, self.unit, self.scratch.data)

    def add_sign_share(self, field: Index, value: float, scores: Doubles) -> None:
        """Add what a number says besides its point."""
        shape: Shape = self.shapes.at(field)
        if is_transformed(shape.kind):
            self.shapes.add_zone(field, value, scores)

    def transforms(self) -> dict[Any, str]:
        """The fields whose dependencies are those of their logarithms or fourth roots."""
        with self.lock:
            return {
                key: "logged" if self.views.transform(at) == LOGGED else "rooted"
                for at, key in enumerate(self.fields.items)
                if self.views.transform(at) != PLAIN
            }

    def add_number_given(self, moments: Doubles, value: float, scores: Doubles) -> None:
        """Add a number's log density under a moment for each class."""
        classes: Index = self.classes.size
        normals: Doubles = self.fitted.data
        fit_normals(normals, moments, classes, self.var_prior, self.unit, self.scratch.data)
        klass: Index
        for klass in range(classes):
            scores[klass] += log_density(normals + klass * NORMAL_SIZE, value)

    def add_level_given(
        self, counts: Doubles, totals: Doubles, levels: Index, scores: Doubles
    ) -> None:
        """Add a level's smoothed log share. One that was bound to come is no evidence."""
        count: float = 0.0
        total: float = 0.0
        klass: Index
        for klass in range(self.classes.size):
            count += counts[klass]
            total += totals[klass]
        if total > _ENOUGH_FOR_A_RULE * self.unit and count > total * (1 - 1e-12):
            return
        for klass in range(self.classes.size):
            scores[klass] += log_share(counts[klass], totals[klass], self.alpha * self.unit, levels)

    def add_number_share(self, field: Index, scores: Doubles) -> None:
        """Add the log probability that a field which also has levels holds a number."""
        if self.levels[field] is not None:
            self.add_level_shares(field, -1, scores)

    def has_numbers(self, field: Index) -> cython.bint:
        klass: Index
        for klass in range(self.classes.size):  # noqa: SIM110 (a generator can't be compiled here)
            if self.moments.at(field, klass)[WEIGHT] > 0:
                return True
        return False

    def add_levels_share(
        self, field: Index, weights: Doubles, size: Index, scores: Doubles
    ) -> None:
        """Add the log probability that a field holds one of `size` levels with these weights."""
        levels: CountTable = self.levels[field]
        outcomes: Index = max(levels.names.size, size) + self.has_numbers(field)
        klass: Index
        for klass in range(self.classes.size if outcomes > size else 0):
            scores[klass] += log_share(
                weights[klass],
                levels.totals.data[klass] + self.moments.at(field, klass)[WEIGHT],
                self.alpha * self.unit * size,
                outcomes / cython.cast(cython.double, size),
            )

    def rescale(self, factor: float) -> None:
        RobustCore.rescale(self, factor)
        self.views.taken.rescale(factor)

    def absorb(self, other: Core, class_slots: Any, field_slots: Any, factor: float) -> None:
        RobustCore.absorb(self, other, class_slots, field_slots, factor)
        self.absorb_dependencies(other, class_slots, field_slots, factor)
        theirs: Views = cython.cast(DependentCore, other).views
        for field in self.views.absorb(theirs, class_slots, field_slots, factor):
            self.shape_of(field)
            for klass in range(self.classes.size):
                self.restart(field, klass)
            self.views.switch(field)
        self.renew()
        self.version += 1  # shapes were read before the classes' weights were added

    def dump_statistics(self) -> dict[str, Any]:
        return RobustCore.dump_statistics(self) | {"views": self.views.dump()}

    def restore_statistics(self, state: dict[str, Any]) -> None:
        RobustCore.restore_statistics(self, state)
        self.views.restore(state["views"])


class PairedCore(DependentCore):
    """Keeps a `Joint` over a bounded number of fields. The rest are naive."""

    def __init__(self, *settings: Any) -> None:
        DependentCore.__init__(self, *settings)
        self.joint = self.new_joint(member_limit(0))
        self.coded_weights = Grid()

    def new_joint(self, limit: Index) -> Joint:
        raise NotImplementedError

    def grow(self) -> None:
        DependentCore.grow(self)
        self.coded_weights.reserve(1, self.classes.size)
        old: Joint = self.joint
        if member_limit(self.classes.size) < old.limit:
            self.joint = self.new_joint(member_limit(self.classes.size))
        self.joint.reserve(self.fields.size, self.classes.size)
        if self.joint is not old and old.size:
            self.joint.absorb(old, np.arange(old.classes), np.arange(self.fields.size), 1.0)
            self.renew()

    def add_unpaired(self, event: Event, scores: Doubles) -> None:
        """Locate the members, and add the naive evidence of all other fields."""
        self.joint.locate(event)
        self.place(event)
        cell: Index
        for cell in range(event.size):
            field: Index = event.slots[cell]
            if field >= 0:
                member: Index = self.joint.member_at(field, event.kinds[cell])
                if member >= 0 and (
                    isnan(self.points.data[cell])
                    or (
                        event.kinds[cell] != NUMBER
                        and (self.joint.code_of[member] < 0 or self.words[field] is not None)
                    )
                ):
                    self.joint.cell_of[member] = self.joint.code_of[member] = -1
                    member = -1
                if member < 0:
                    self.add_cell(event, cell, scores)

    def add_member_share(self, member: Index, scores: Doubles) -> None:
        """Add the log probability that the member's field holds one of the member's values."""
        joint: Joint = self.joint
        field: Index = joint.fields[member]
        if joint.kinds[member] == NUMBER:
            self.add_number_share(field, scores)
            return
        levels: CountTable = self.levels[field]
        size: Index = joint.sizes[member]
        if levels is None or (levels.names.size <= size and not self.has_numbers(field)):
            return
        weights: Doubles = self.coded_weights.data
        klass: Index
        slot: Index
        for klass in range(self.classes.size):
            weights[klass] = 0.0
            for slot in range(size):
                weights[klass] += joint.beside(joint.code_at(member, slot), member)[klass]
        self.add_levels_share(field, weights, size, scores)

    def key_of(self, member: Index) -> Any:
        return self.fields.items[self.joint.fields[member]]

    def rescale(self, factor: float) -> None:
        DependentCore.rescale(self, factor)
        self.joint.rescale(factor)

    def absorb_dependencies(
        self, other: Core, class_slots: Any, field_slots: Any, factor: float
    ) -> None:
        self.joint.absorb(cython.cast(PairedCore, other).joint, class_slots, field_slots, factor)

    def dump_statistics(self) -> dict[str, Any]:
        return DependentCore.dump_statistics(self) | {"joint": self.joint.dump()}

    def restore_statistics(self, state: dict[str, Any]) -> None:
        DependentCore.restore_statistics(self, state)
        self.joint.restore(state["joint"])
