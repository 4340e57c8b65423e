"""An expert for what is happening now: how far the others have lately been off, level by level."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.adagrad import Weights, adagrad_step
    from streamnb._kernels.adaptive.encoder import NAME, SEEN, WIDTH, Encoder, tells_levels_apart
    from streamnb._kernels.adaptive.example import CELL_WIDTH, FIELD, KIND, VALUE, Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.hashing import key_of_number
    from streamnb._kernels.adaptive.terms import USES, Terms, checked_effects
    from streamnb._kernels.base.c import Doubles, Index, exp, memset
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.values.event import CATEGORY, NUMBER

    MOST_CLASSES = 16
    Levels = Any

_RIDGE = cython.declare(cython.double, 2.0)  # shrinks the effect of a level with few events
_FIRST_SAY = cython.declare(cython.double, 0.2)  # under 1, as all fields see the same errors
# A number may be a level too, such as a shop's number or its latitude. Most aren't, so a field of
# numbers starts with no say, and until it has earned this much, one value in so many is followed.
_PROVEN_SAY = cython.declare(cython.double, 0.1)
_SAMPLED = cython.declare(cython.int, 8)
# If none of those has come twice in the field's first values, fewer still are followed.
_FIRST_VALUES = cython.declare(cython.double, 512.0)
_SAMPLED_IF_UNIQUE = cython.declare(cython.int, 128)
# AdaGrad's settings.
_RATE = cython.declare(cython.double, 0.06)
_DAMPING = cython.declare(cython.double, 0.1)
_MOST_SAY = cython.declare(cython.double, 2.0)
_LARGEST_EFFECT = cython.declare(cython.double, 6.0)  # in nats: a Newton step can overshoot
_MOST_HORIZONS = cython.declare(cython.double, 40.0)  # from `origin`, so that sums stay under 1e30


class Rates(Expert):
    """Each level, and the stream as a whole, sums the errors and the variances of what the other
    experts said. Their ratio is its effect, and each field learns how much say its effects have.
    A number's exact value counts as a level.

    The sums fade over `horizon` events, by when each event was served. So the order in which labels
    come doesn't matter to them. Fading runs forward: later events weigh more.
    """

    levels: Levels  # those of the example at hand
    sums: Doubles
    origin: float  # when an event weighed 1
    latest: float  # when the latest event learned was served

    def __init__(self, encoder: Encoder, horizon: float, most_cells: Index) -> None:
        self.encoder, self.window = encoder, encoder.window
        self.horizon, self.most_cells = horizon, most_cells
        self.listed, self.size = Grid(0, 3), 0  # it owns `levels`
        self.forget()

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        """Its opinion is a correction, so it leaves out the prior."""
        if not self.table.entries.rows:
            return False
        self._list(example, False)
        self._add_up(scores)
        return True

    def learn(self, example: Example) -> None:
        classes: Index = self.window.classes
        if classes > MOST_CLASSES:
            if self.table.entries.rows:
                self.forget()
            return
        self.table.make_room(classes)
        if not example.has_errors:
            return
        self.says.reserve(1 + self.encoder.fields.rows, 2)
        self._list(example, True)
        if self.was_asked and not example.is_grouped:
            self._weigh_fields(example)
        served_at: float = example.served_at
        if served_at > self.latest:
            self._move_to(served_at)
        weight: float = example.step_weight() * exp((served_at - self.origin) / self.horizon)
        at: Index
        klass: Index
        for at in range(self.size):
            self.table.entries.data[2 * self.levels[at].row + USES] += 1
            sums: Doubles = (
                self.table.effects.data + self.levels[at].row * self.table.effects.stride
            )
            for klass in range(2 * classes):
                sums[klass] += weight * example.errors.data[klass]

    def forget(self) -> None:
        self.table = Terms(self.most_cells)
        self.says = Grid(0, 2)  # less their first: the stream's own, and then each field's
        self.origin = self.latest = self.window.clock
        self.ridge = _RIDGE

    def dump(self) -> dict[str, Any]:
        times = np.array([self.origin, self.latest])
        if not self.table.entries.rows:
            return {"times": times}
        return {"table": self.table.dump(), "says": self.says.array(), "times": times}

    def restore(self, state: dict[str, Any]) -> None:
        self.origin, latest = checked(state["times"], (2,), 0, self.window.clock).tolist()
        if not 0 <= latest - self.origin <= _MOST_HORIZONS * self.horizon:
            raise ValueError("the clock of the recent rates is out of range")
        self._move_to(latest)
        if "table" in state:
            if self.window.classes > MOST_CLASSES:
                raise ValueError("the recent rates have too many classes")
            self.table.restore(state["table"], self.window.classes)
            self.says.assign(checked_effects(state["says"], len(state["says"]), 1))

    def _move_to(self, time: float) -> None:
        self.latest = time
        if time - self.origin > _MOST_HORIZONS * self.horizon:
            self.table.effects.array()[:] *= exp((self.origin - time) / self.horizon)
            self.origin = time
        self.ridge = _RIDGE * exp((time - self.origin) / self.horizon)

    def _list(self, example: Example, add: cython.bint) -> None:
        if self.listed.rows <= example.size:
            self.listed.reserve(example.size + 1, 3)
            self.levels = cython.cast(Levels, self.listed.data)
        self.size = 0
        self._list_one(0.0, 0, _FIRST_SAY, add)
        at: Index
        for at in range(example.size):
            cell: Doubles = example.cells.data + at * CELL_WIDTH
            slot: Index = cython.cast(Index, cell[FIELD])
            field: Doubles = self.encoder.fields.data + slot * WIDTH
            if cell[KIND] == NUMBER:
                self._list_number(slot, cell[VALUE], add)
            elif cell[KIND] == CATEGORY and tells_levels_apart(field):
                self._list_one(cell[VALUE], 1 + slot, _FIRST_SAY, add)

    def _list_number(self, slot: Index, value: float, add: cython.bint) -> None:
        if 1 + slot >= self.says.rows:
            return
        field: Doubles = self.encoder.fields.data + slot * WIDTH
        say: Weights = cython.cast(Weights, self.says.data) + 1 + slot
        is_unique: cython.bint = not say[0].squares and field[SEEN] > _FIRST_VALUES
        one_in: Index = _SAMPLED_IF_UNIQUE if is_unique else _SAMPLED
        key: float = key_of_number(field[NAME], value)
        if say[0].value > _PROVEN_SAY or not (cython.cast(Index, key) >> 32) & (one_in - 1):
            self._list_one(key, 1 + slot, 0.0, add)

    def _list_one(self, key: float, field: Index, first_say: float, add: cython.bint) -> None:
        level: Levels = self.levels + self.size
        level.row = self.table.add(key) if add else self.table.find(key)
        level.field, level.first_say = field, first_say
        self.size += level.row >= 0 and field < self.says.rows

    def _effect(self, row: Index, klass: Index) -> float:
        sums: Doubles = self.table.effects.data + row * self.table.effects.stride + 2 * klass
        return max(min(sums[0] / (sums[1] + self.ridge), _LARGEST_EFFECT), -_LARGEST_EFFECT)

    def _add_up(self, scores: Doubles) -> None:
        memset(scores, 0, self.window.classes * cython.sizeof(cython.double))
        at: Index
        klass: Index
        for at in range(self.size):
            say: float = self.levels[at].first_say + self.says.data[2 * self.levels[at].field]
            for klass in range(self.window.classes if say > 0 else 0):
                scores[klass] += say * self._effect(self.levels[at].row, klass)

    def _weigh_fields(self, example: Example) -> None:
        """An AdaGrad step on each field's say, against the errors that all of them leave."""
        classes: Index = self.window.classes
        errors: Doubles = example.errors.data
        left: Doubles = self.sums
        self._add_up(left)
        total: float = 0.0
        at: Index
        klass: Index
        for klass in range(classes):
            chance: float = (klass == example.klass) - errors[2 * klass]
            left[klass] = chance * exp(min(left[klass], 100.0))
            total += left[klass]
        if total <= 0 or not errors[2 * example.klass + 1]:
            return
        for klass in range(classes):
            left[klass] = (klass == example.klass) - left[klass] / total
        for at in range(self.size):
            slope: float = 0.0
            for klass in range(classes):
                slope += left[klass] * self._effect(self.levels[at].row, klass)
            say: Weights = cython.cast(Weights, self.says.data) + self.levels[at].field
            step: float = adagrad_step(say, slope * example.step_weight(), _RATE, _DAMPING)
            say[0].value = max(min(say[0].value + step, _MOST_SAY), -self.levels[at].first_say)
