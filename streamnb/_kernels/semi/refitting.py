"""When to redo a fit that is too dear to redo for every event."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.naive.robust import RobustCore
    from streamnb._kernels.semi.dependent import PairedCore
    from streamnb._kernels.semi.pairs import Pairs
    from streamnb._kernels.stats.moments import MEAN, MOMENT_SIZE, SQUARES, WEIGHT
    from streamnb._kernels.values.event import NUMBER, Event

_SHORTEST_WAIT = cython.declare(cython.int, 64)
_LONGEST_WAIT = cython.declare(cython.int, 512)  # events between fits, however little is new
# A fit is due once about a sixteenth of all weight, or half of a class's, is new. No sum of weights
# is likely to tie with these.
_NEW_SHARE = cython.declare(cython.double, 0.0618)
_NEW_SHARE_OF_CLASS = cython.declare(cython.double, 0.4871)
# With fewer values than this share, logarithms have lost too many zeros to stand for the numbers.
_ALIKE = cython.declare(cython.double, 0.7013)
_FEW_CLASSES = cython.declare(cython.int, 128)


class RefittingCore(PairedCore):
    """Refits while learning, never while predicting, and stores the fit with the statistics."""

    def __init__(self, *settings: Any) -> None:
        PairedCore.__init__(self, *settings)
        self.unfitted, self.waited = Grid(1, 0), 0  # weight by class, and events, since the fit
        self.events = 0

    def fit(self) -> None:
        raise NotImplementedError

    def structure(self) -> dict[Any, list[Any]]:
        """The parents of each field that has any."""
        raise NotImplementedError

    def pairs(self) -> Pairs:
        return cython.cast(Pairs, self.joint)

    def members_by_name(self) -> list[Any]:
        """An order that doesn't depend on which field came first."""
        named = [(str(self.key_of(member)), member) for member in range(self.joint.size)]
        return [member for _, member in sorted(named)]

    def grow(self) -> None:
        self.unfitted.reserve(1, self.classes.size)
        PairedCore.grow(self)

    def update(self, event: Event, klass: Index, weight: float) -> None:
        RobustCore.update(self, event, klass, weight)
        self.take_points(event, klass, weight)
        self.pairs().learn(event, self.points.data, klass, weight)
        self.unfitted.data[klass] += weight
        self.waited += 1
        self.events += 1
        if self._is_due(klass, weight):
            self.renew()

    def restart(self, field: Index, klass: Index) -> None:
        member: Index = self.joint.member_at(field, NUMBER)
        if member >= 0:
            self.waited = _LONGEST_WAIT
            self.pairs().clear(member, klass)
        PairedCore.restart(self, field, klass)

    def change_view(self, field: Index, klass: Index) -> None:
        """A number and its logarithm have about the same correlations, so those are kept."""
        member: Index = self.joint.member_at(field, NUMBER)
        old: Doubles = self.views.taken.at(field, klass)
        new: Doubles = self.shapes.moments_of(field) + klass * MOMENT_SIZE
        is_alike: cython.bint = _ALIKE * old[WEIGHT] < new[WEIGHT] and old[WEIGHT] > 0
        if member >= 0 and is_alike and 1e-60 * new[SQUARES] < old[SQUARES] and new[SQUARES] > 0:
            self.waited = _LONGEST_WAIT
            self.pairs().restate(member, klass, old, new)
            old[MEAN], old[SQUARES] = new[MEAN], new[SQUARES] * min(old[WEIGHT] / new[WEIGHT], 1.0)
        else:
            self.restart(field, klass)

    def _is_due(self, klass: Index, weight: float) -> cython.bint:
        has_few_classes: cython.bint = self.classes.size <= _FEW_CLASSES
        if self.waited >= _LONGEST_WAIT or (has_few_classes and not self.class_weights.data[klass]):
            return True
        # However short the half-life, a fit must serve enough events to pay for itself.
        codes: Index = len(self.joint.owners)
        shortest: Index = _SHORTEST_WAIT + codes * codes * self.classes.size // 4096
        if self.waited <= min(self.events // 8, shortest):
            return False
        new: float = 0.0
        total: float = weight
        other: Index
        for other in range(self.classes.size):
            new += self.unfitted.data[other]
            total += self.class_weights.data[other]
        of_class: float = self.class_weights.data[klass] + weight
        is_young: cython.bint = self.unfitted.data[klass] > _NEW_SHARE_OF_CLASS * of_class
        return new > _NEW_SHARE * total or (is_young and has_few_classes)

    def renew(self) -> None:
        klass: Index
        for klass in range(self.classes.size):
            self.unfitted.data[klass] = 0.0
        self.waited = 0
        self.fit()
        self.version += 1  # the fit may have read shapes in the middle of learning

    def refit(self) -> None:
        with self.lock:
            self.renew()

    def rescale(self, factor: float) -> None:
        PairedCore.rescale(self, factor)
        self.unfitted.array()[:] *= factor

    def absorb(self, other: Core, class_slots: Any, field_slots: Any, factor: float) -> None:
        self.events = max(self.events, cython.cast(RefittingCore, other).events)
        PairedCore.absorb(self, other, class_slots, field_slots, factor)

    def dump_statistics(self) -> dict[str, Any]:
        clock = {"unfitted": self.unfitted.array(), "waited": self.waited, "events": self.events}
        return PairedCore.dump_statistics(self) | clock

    def restore_statistics(self, state: dict[str, Any]) -> None:
        PairedCore.restore_statistics(self, state)
        self.unfitted.assign(checked(state["unfitted"], (1, self.classes.size)))
        self.waited, self.events = state["waited"], state["events"]
        if not (0 <= self.waited < _LONGEST_WAIT and 0 <= self.events < 2**62):
            raise ValueError("the refit clock is out of range")
