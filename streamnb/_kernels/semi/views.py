"""How the statistics of dependencies see each number: as it is, transformed, or not at all.

Those statistics can't be sorted into buckets afterwards. So a wild value is kept out as it comes,
and they start again for a field that turns out to have let one in, or to need another view.
"""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import NAN, Doubles, Index, isnan, memset
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.stats.layouts import (
        FLAG,
        LOG_NORMAL,
        NORMAL,
        ROOT_NORMAL,
        TRIMMED,
        Shape,
        Trimmed,
    )
    from streamnb._kernels.stats.moments import MOMENT_SIZE, SQUARES, WEIGHT, Moments, add_moment
    from streamnb._kernels.stats.shapes import Shapes
    from streamnb._kernels.stats.transforms import is_transformed, transformed
    from streamnb._kernels.stats.trimming import FAR
    from streamnb._kernels.stats.zones import shaped

    # By field: how its values are taken, and for how many values that has been wrong.
    TRANSFORM, WAITED, WIDTH = range(3)
    PLAIN, LOGGED, ROOTED = range(3)  # these are stored
    EVERY_CLASS, NO_CLASS = -1, -2

# A view changes once it has been wrong for so many values in a row, and this share of those taken.
_LEAST_WAIT = cython.declare(cython.double, 8.0)
_WAIT_SHARE = cython.declare(cython.double, 0.01)
# The values taken are among those kept, so their squares can only be more if some were wild.
_SPOILED = cython.declare(cython.double, 1.25)


class Views:
    """Each method that takes a field needs its shape to be up to date."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes, self.grid = shapes, Grid(0, WIDTH)
        self.taken = Moments()  # of what the dependencies hold

    def reserve(self, fields: Index, classes: Index) -> None:
        self.grid.reserve(fields, 0)
        self.taken.reserve(fields, classes)

    def transform(self, field: Index) -> float:
        return self.grid.data[field * WIDTH + TRANSFORM]

    def is_current(self, field: Index) -> cython.bint:
        """Whether the view is the one that the field's shape asks for."""
        return self.transform(field) == self._wanted(field)

    def asked(self, field: Index, value: float) -> float:
        """What to score in place of the value, or NaN if it is to be scored by itself."""
        shape: Shape = self.shapes.at(field)
        if not self.is_current(field):
            return NAN
        if shape.kind == NORMAL or (shape.kind == FLAG and shape.low <= value <= shape.high):
            return value
        return shaped(shape, value)

    def take(self, field: Index, klass: Index, value: float, weight: float) -> float:
        """What to learn in place of the value, or NaN."""
        shape: Shape = self.shapes.at(field)
        if self.transform(field) != PLAIN:
            kind: Index = LOG_NORMAL if self.transform(field) == LOGGED else ROOT_NORMAL
            value = transformed(kind, value) if value else NAN
        if shape.kind == FLAG and self.transform(field) == PLAIN:
            value = value if shape.low <= value <= shape.high else NAN
        elif (shape.kind == TRIMMED or is_transformed(shape.kind)) and self.is_current(field):
            kept: Trimmed = self.shapes.trimmed(field, klass)
            gap: float = value - kept.mean
            is_far: cython.bint = gap * gap * kept.weight > FAR * FAR * kept.squares
            value = NAN if is_far and (kept.above if gap > 0 else kept.below) else value
        if not isnan(value):
            add_moment(self.taken.at(field, klass), weight, value, 0.0)
        return value

    def review(self, field: Index, unit: float) -> Index:
        """Once for each value learned: a class to restart, or EVERY_CLASS to switch views."""
        view: Doubles = self.grid.data + field * WIDTH
        if not self.is_current(field):
            view[WAITED] += 1
            wait: float = _LEAST_WAIT + _WAIT_SHARE * self._weight(field) / unit
            return EVERY_CLASS if view[WAITED] >= wait else NO_CLASS
        view[WAITED] = 0
        kept: Doubles = self.shapes.moments_of(field)
        taken: Doubles = self.taken.at(field, 0)
        klass: Index
        for klass in range(self.taken.classes if kept != self.shapes.moments.at(field, 0) else 0):
            at: Index = klass * MOMENT_SIZE + SQUARES
            if taken[at] > _SPOILED * kept[at]:
                return klass
        return NO_CLASS

    def restart(self, field: Index, klass: Index) -> None:
        memset(self.taken.at(field, klass), 0, MOMENT_SIZE * 8)

    def switch(self, field: Index) -> None:
        view: Doubles = self.grid.data + field * WIDTH
        view[TRANSFORM], view[WAITED] = self._wanted(field), 0

    def absorb(
        self, other: "Views", class_slots: Any, field_slots: Any, factor: float
    ) -> list[Any]:
        """Returns the fields that must start again, since the two saw them differently."""
        clashes = []
        field: Index
        theirs: Index
        for theirs, field in enumerate(field_slots.tolist()):
            if self.transform(field) != other.transform(theirs) and other._weight(theirs) > 0:
                if self._weight(field) > 0:
                    clashes.append(field)
                self.grid.data[field * WIDTH + TRANSFORM] = other.transform(theirs)
        self.taken.absorb(other.taken, class_slots, field_slots, factor)
        return clashes

    def dump(self) -> dict[str, Any]:
        return {"fields": self.grid.array(), "taken": self.taken.dump()}

    def restore(self, stored: Any) -> None:
        self.grid.assign(checked(stored["fields"], (self.grid.rows, WIDTH)))
        self.taken.restore(stored["taken"])

    def _wanted(self, field: Index) -> float:
        kind: Index = self.shapes.at(field).kind
        return LOGGED if kind == LOG_NORMAL else ROOTED if kind == ROOT_NORMAL else PLAIN

    def _weight(self, field: Index) -> float:
        weight: float = 0.0
        klass: Index
        for klass in range(self.taken.classes):
            weight += self.taken.at(field, klass)[WEIGHT]
        return weight
