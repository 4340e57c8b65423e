"""What the scorer asks of a model, and the quick way to ask one of ours."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, PyBytes_FromStringAndSize, memcpy
    from streamnb._kernels.base.logmath import best_of, softmax
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.model.methods import EventMethods
    from streamnb._kernels.scoring.served import Served
    from streamnb._kernels.values.event import Event
    from streamnb._kernels.values.reader import Reader


class Learner:
    """The scorer reads each record by the rules of `reader`, and hands over the `Event`.

    A learner that `needs_fields` also gets the values as they came, by name. The others get None.
    """

    def __init__(self, model: Any, needs_fields: cython.bint) -> None:
        self.model, self.needs_fields = model, needs_fields
        self.outputs: tuple[str, ...] = ()  # fields that `predict` gets, and that are no features

    def reader(self) -> Reader:
        raise NotImplementedError

    def class_of(self, label: Any) -> Any:
        """The model's name for a label."""
        return label

    def predict(
        self, event: Event, fields: Any, served: Served, ranked: list[Any], in_full: cython.bint
    ) -> None:
        """Fill `served`. Unless `in_full`, its `classes` and `chances` may stand for the dict."""
        raise NotImplementedError

    def learn(self, event: Event, fields: Any, label: Any, weight: float, opinions: Any) -> None:
        """`opinions` are those that `predict` left in the event's `Served`, or None."""
        raise NotImplementedError

    def features(self) -> list[Any]:
        """The model's own objects for the fields' names, which it finds quickest."""
        return []

    def dump(self) -> Any:
        """What it knows of the model that the model doesn't, as plain data."""

    def restore(self, state: Any) -> None:
        pass

    def forget(self) -> None:
        self.model.forget()

    def reset(self) -> None:
        self.model.reset()


class CompiledLearner(Learner):
    """Goes straight to a model's core, with no Python call and no second reading."""

    def __init__(self, model: EventMethods) -> None:
        Learner.__init__(self, model, False)

    def reader(self) -> Reader:
        return self._core().reader.strict(False)

    def predict(
        self, event: Event, fields: Any, served: Served, ranked: list[Any], in_full: cython.bint
    ) -> None:
        core: Core = self._core()
        served.choice, served.confidence, served.probability = None, 0.0, 0.0
        served.scores[0] = served.scores[1] = 0.0
        core.lock.enter()
        try:
            scores: Doubles = core.score_event(event)
            if not core.classes.size:
                served.chances = None
                return
            served.opinions = core.served_opinions() if served.is_held else None
            klass: Index = best_of(scores, core.classes.size, 1)
            softmax(scores, core.classes.size, 1)
            served.choice, served.confidence = core.classes.items[klass], scores[klass]
            klass = -1 if served.label is None else core.classes.find(served.label)
            served.probability = scores[klass] if klass >= 0 else 0.0
            side: Index
            for side in range(len(ranked)):
                klass = core.classes.find_at(ranked[side], side)
                served.scores[side] = scores[klass] if klass >= 0 else 0.0
            if in_full:
                for klass in range(core.classes.size):
                    cython.cast(dict, served)[core.classes.items[klass]] = scores[klass]
                return
            size: Index = 8 * core.classes.size
            if served.chances is None or len(served.chances) != size:
                served.chances = PyBytes_FromStringAndSize(cython.NULL, size)
            memcpy(cython.cast(cython.p_char, served.chances), scores, size)
            served.classes = core.classes.items
        finally:
            core.lock.leave()

    def learn(self, event: Event, fields: Any, label: Any, weight: float, opinions: Any) -> None:
        core: Core = self._core()
        core.lock.enter()
        try:
            core.learn_served(event, label, weight, opinions)
        finally:
            core.lock.leave()

    def features(self) -> list[Any]:
        return self._core().fields.items

    def _core(self) -> Core:
        model: EventMethods = cython.cast(EventMethods, self.model)
        return model.held()
