"""The fields that may depend on each other, and how often their levels occur together."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.base.names import Names, checked_names
    from streamnb._kernels.values.event import CATEGORY, NUMBER, TEXT, Event

    MAX_MEMBERS, MAX_FIELD_LEVELS = 64, 48

_FEW_CODES = cython.declare(cython.int, 128)


def member_limit(classes: Index) -> Index:
    """64 up to 32 classes, then half as many for four times the classes: pairs cost the same."""
    limit: Index = MAX_MEMBERS
    while limit * limit * classes > MAX_MEMBERS * MAX_MEMBERS * 32:
        limit //= 2
    return limit


class Joint:
    """A member is the numbers, or the levels, of one field. Each level of a member has a code.

    Members and codes go to the first that come, up to the limits. After `locate`, `cell_of` and
    `code_of` give each member's cell in the event and its level's code, or -1.
    """

    fields: Integers
    kinds: Integers
    sizes: Integers
    codes: Integers
    cell_of: Integers
    code_of: Integers
    coded: Integers

    def __init__(self, limit: Index) -> None:
        self.limit, self.code_limit = limit, 8 * limit  # a member has 8 levels, on average
        self.size = self.classes = self.coded_size = 0
        self.seats = Grid(0, 2)  # by field and kind: the member, plus one
        # For each code, a row for each member and then for each code. A column is a class.
        self.counts = Grid()
        self.levels: list[Any] = []  # by member
        self.owners: list[Any] = []  # by code

    # A subclass that keeps more statistics extends these.

    def has_seat_for(self, kind: Index) -> cython.bint:
        return self.size < self.limit and (kind == NUMBER or len(self.owners) < self.code_limit)

    def seat(self, field: Index, kind: Index) -> Index:
        member: Index = self.size
        self.fields[member], self.kinds[member], self.sizes[member] = field, kind, 0
        self.seats.row(field)[kind] = member + 1
        self.levels.append(Names())
        self.size += 1
        self.widen()
        return member

    def widen(self) -> None:
        """Make room for all members, codes and classes."""
        codes: Index = len(self.owners)
        # Memory costs nothing until it is written, but moving a large table stalls an event.
        most: Index = codes if codes < _FEW_CODES else self.code_limit
        self.counts.reserve(0, self.classes)
        self.counts.reserve(most * (self.limit + self.code_limit), 0)
        self.counts.rows = codes * (self.limit + self.code_limit)

    def take(
        self, other: "Joint", members: Any, codes: Any, class_slots: Any, factor: float
    ) -> None:
        """Add another's statistics. The arrays give our member or code for each of its, or -1."""
        rows = np.flatnonzero(codes >= 0)
        columns = np.concatenate([members, np.where(codes < 0, -1, self.limit + codes)])
        theirs = other.cube()[np.ix_(rows, other._columns()[columns >= 0])]
        self.cube()[np.ix_(codes[rows], columns[columns >= 0], class_slots)] += theirs * factor

    def rescale(self, factor: float) -> None:
        self.counts.array()[:] *= factor

    def dump(self) -> dict[str, Any]:
        return {
            "members": [[self.fields[member], self.kinds[member]] for member in range(self.size)],
            "levels": self.levels,
            "owners": self.owners,
            "counts": self.cube()[:, self._columns()].ravel(),
        }

    def restore(self, state: Any) -> None:
        if len(state["members"]) > self.limit or len(state["owners"]) > self.code_limit:
            raise ValueError("too many paired fields or levels")
        waiting = {}
        for (field, kind), levels in zip(state["members"], state["levels"], strict=True):
            if not (0 <= field < self.seats.rows and kind in (NUMBER, CATEGORY)):
                raise ValueError("a paired field is unknown")
            if self.member_at(field, kind) >= 0 or not self.has_seat_for(kind):
                raise ValueError("a paired field is out of place")
            waiting[self.seat(field, kind)] = checked_names(levels, MAX_FIELD_LEVELS).items
        # Codes were given in this order, which need not be that of the members.
        self.owners = []
        for member in waiting:
            self.levels[member], self.sizes[member] = Names(), 0
        for member in state["owners"]:
            levels = waiting[member]
            self.code_for(member, levels.pop(0))
        if any(waiting.values()):
            raise ValueError("a paired level has no code")
        shape = (len(self.owners), self.size + len(self.owners), self.classes)
        counts = checked(state["counts"], (np.prod(shape),))
        self.cube()[:, self._columns()] = counts.reshape(shape)

    # The rest is final.

    def reserve(self, fields: Index, classes: Index) -> None:
        self.seats.reserve(fields, 2)
        if classes > self.classes:
            self.classes = classes
            self.widen()

    def member_at(self, field: Index, kind: Index) -> Index:
        return -1 if kind == TEXT else cython.cast(Index, self.seats.row(field)[kind]) - 1

    def code_at(self, member: Index, slot: Index) -> Index:
        return self.codes[member * MAX_FIELD_LEVELS + slot]

    def code_for(self, member: Index, level: Any) -> Index:
        """The level's code, which is new if the level is, or -1 if there is no room."""
        levels: Names = self.levels[member]
        slot: Index = levels.find(level)
        if slot < 0:
            if not self._has_room(member):
                return -1
            slot = levels.add(level)
            self.sizes[member] = levels.size
            self.codes[member * MAX_FIELD_LEVELS + slot] = len(self.owners)
            self.owners.append(member)
            self.widen()
        return self.code_at(member, slot)

    def together(self, code: Index, other: Index) -> Doubles:
        """By class, the weight of the events that had both levels."""
        return Joint.beside(self, code, self.limit + other)

    def beside(self, code: Index, member: Index) -> Doubles:
        """By class, the weight of the events that had this level, and any code of the member."""
        row: Index = code * (self.limit + self.code_limit) + member
        return self.counts.data + row * self.counts.stride

    def weight_beside(self, code: Index, member: Index) -> float:
        weights: Doubles = self.beside(code, member)
        total: float = 0.0
        klass: Index
        for klass in range(self.classes):
            total += weights[klass]
        return total

    def cube(self) -> Any:
        """A view of the counts by code, column and class."""
        shape = (len(self.owners), self.limit + self.code_limit, self.classes)
        return self.counts.array().reshape(shape)

    def locate(self, event: Event) -> cython.bint:
        """Fill `cell_of` and `code_of`. Return whether `admit` would find something to add."""
        waiting: cython.bint = False
        member: Index
        cell: Index
        for member in range(self.size):
            self.cell_of[member] = self.code_of[member] = -1
        for cell in range(event.size):
            kind: Index = event.kinds[cell]
            if event.slots[cell] < 0 or kind == TEXT:
                continue
            member = Joint.member_at(self, event.slots[cell], kind)
            if member < 0:
                waiting |= self.has_seat_for(kind)
                continue
            self.cell_of[member] = cell
            if kind == CATEGORY:
                slot: Index = cython.cast(Names, self.levels[member]).find(event.values[cell])
                if slot >= 0:
                    self.code_of[member] = Joint.code_at(self, member, slot)
                else:
                    waiting |= self._has_room(member)
        return waiting

    def admit(self, event: Event) -> None:
        """`locate`, after adding what is new and fits: by name, so that key order can't matter."""
        if not self.locate(event):
            return
        cell: Index
        for _, cell in sorted([(str(event.keys[at]), at) for at in range(event.size)]):
            kind: Index = event.kinds[cell]
            member: Index = self.member_at(event.slots[cell], kind)
            if member < 0 and kind != TEXT and self.has_seat_for(kind):
                member = self.seat(event.slots[cell], kind)
            if member >= 0 and kind == CATEGORY:
                self.code_for(member, event.values[cell])
        self.locate(event)

    def count(self, klass: Index, weight: float) -> None:
        """Count each pair of the located codes, and list their members in `coded`."""
        size: Index = 0
        member: Index
        for member in range(self.size):
            self.coded[size] = member
            size += self.code_of[member] >= 0
        self.coded_size = size
        stride: Index = self.counts.stride
        first: Index
        second: Index
        for first in range(size):
            by_member: Doubles = Joint.beside(self, self.code_of[self.coded[first]], 0) + klass
            by_code: Doubles = by_member + self.limit * stride
            for second in range(size):
                member = self.coded[second]
                by_member[member * stride] += weight
                by_code[self.code_of[member] * stride] += weight

    def absorb(self, other: "Joint", class_slots: Any, field_slots: Any, factor: float) -> None:
        members, codes = np.full(other.size, -1), np.full(len(other.owners), -1)
        theirs: Index
        slot: Index
        for theirs in range(other.size):
            field: Index = field_slots[other.fields[theirs]]
            ours: Index = self.member_at(field, other.kinds[theirs])
            if ours < 0 and self.has_seat_for(other.kinds[theirs]):
                ours = self.seat(field, other.kinds[theirs])
            members[theirs] = ours
            for slot, level in enumerate(other.levels[theirs].items if ours >= 0 else ()):
                codes[other.code_at(theirs, slot)] = self.code_for(ours, level)
        self.take(other, members, codes, class_slots, factor)

    def _has_room(self, member: Index) -> cython.bint:
        return self.sizes[member] < MAX_FIELD_LEVELS and len(self.owners) < self.code_limit

    def _columns(self) -> Any:
        return np.concatenate([np.arange(self.size), self.limit + np.arange(len(self.owners))])
