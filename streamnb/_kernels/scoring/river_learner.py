"""Any classifier or pipeline, through river's methods."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Index
    from streamnb._kernels.scoring.learner import Learner
    from streamnb._kernels.scoring.served import Served
    from streamnb._kernels.values.event import CATEGORY, NUMBER, TEXT, Event
    from streamnb._kernels.values.reader import AS_TIME, Reader, level_of, shown


class RiverLearner(Learner):
    """The model gets numbers as numbers, levels in one spelling, text as written, and no gaps.

    `decides` says that its `predict_one` is more than the likeliest class. A date is left out, as
    it never comes again, unless the model `reads_dates` itself or its field has the kind "time".
    """

    def __init__(
        self, model: Any, reader: Reader, decides: cython.bint, reads_dates: cython.bint
    ) -> None:
        Learner.__init__(self, model, True)
        self._reader, self.decides, self.has_probabilities = reader, decides, True
        self.reads_dates = reads_dates
        # A binary model knows only False and True. These are the labels that they stand for.
        self.is_binary = self.was_taught = self.was_asked = False
        self.sides: list[Any] = [None, None]

    def reader(self) -> Reader:
        return self._reader

    def predict(
        self, event: Event, fields: Any, served: Served, ranked: list[Any], in_full: cython.bint
    ) -> None:
        x = self._features(event, fields)
        probabilities = self._probabilities(x)
        prediction = self.model.predict_one(x) if self.decides else None
        if prediction is not None and not self.has_probabilities:
            probabilities = {prediction: 1.0}
        if self.is_binary:
            names = self._names(served.label, probabilities)
            prediction = names.get(prediction)
            probabilities = {
                label: probabilities[side] if len(names) == 2 else 1.0
                for side, label in names.items()
            }
        served.answer(probabilities, prediction, ranked)

    def learn(self, event: Event, fields: Any, label: Any, weight: float, opinions: Any) -> None:
        weighted = {} if weight == 1 else {"w": weight}  # Many of river's models take none.
        if not self.was_asked:  # only an answer shows that a model is binary
            probabilities = self._probabilities(self._features(event, fields))
            if self.is_binary:
                self._names(None, probabilities)
        if not self.is_binary:
            self.model.learn_one(self._features(event, fields), label, **weighted)
            return
        side: Index = self._side_for(label)
        self.model.learn_one(self._features(event, fields), side == 1, **weighted)
        self.sides[side] = label

    def dump(self) -> Any:
        return [self.was_taught, *self.sides]

    def restore(self, state: Any) -> None:
        self.was_taught, self.sides[0], self.sides[1] = state

    def forget(self) -> None:
        getattr(self.model, "_last_step", self.model).forget()

    def reset(self) -> None:
        if hasattr(self.model, "reset"):
            self.model.reset()
        else:
            self.model = self.model.clone()

    def _probabilities(self, x: Any) -> Any:
        if not self.has_probabilities:
            return {}
        try:
            probabilities = self.model.predict_proba_one(x)
        except NotImplementedError:
            self.has_probabilities, self.decides, self.was_asked = False, True, True
            return {}
        self.was_asked = True
        if len(probabilities) == 2 and set(map(type, probabilities)) == {bool}:
            self.is_binary = not getattr(self.model, "_multiclass", True)
        return probabilities

    def _side_for(self, label: Any) -> Index:
        if label in self.sides:
            return self.sides.index(label)
        if None not in self.sides:
            raise ValueError(
                f"{self.model} tells only two classes apart, and has {shown(self.sides[0])} and "
                f"{shown(self.sides[1])}: {shown(label)} is a third"
            )
        return 1 if label == 1 and self.sides[1] is None else self.sides.index(None)

    def _names(self, label: Any, probabilities: Any) -> dict[Any, Any]:
        """The labels that False and True stand for, as far as that is known."""
        names = {bool(side): name for side, name in enumerate(self.sides) if name is not None}
        if not names:
            self.was_taught = probabilities[True] != 0.5
        if len(names) == 2:
            return names
        known = next(iter(names.values()), label)
        # A 1 alone doesn't say whether the other label is 0, or -1, or 2.
        if known is True or known == 0 or (self.was_taught and (known is None or known == 1)):
            kind = bool if known is None else type(known)
            return {False: kind(0), True: kind(1)}
        return names

    def _features(self, event: Event, fields: Any) -> dict[Any, Any]:
        x: dict[Any, Any] = {}
        past_date: Index = 0
        cell: Index
        for cell in range(event.size):
            key = event.keys[cell]
            is_date: cython.bint = event.parts[cell] > 0 and event.kinds[cell] == CATEGORY
            if is_date and self._reader.mode_of(whole := event.wholes[cell]) != AS_TIME:
                past_date = cell + event.parts[cell]
                if self.reads_dates:
                    x[whole] = fields.get(whole)
            if cell < past_date:
                continue
            value = fields.get(key)
            if event.kinds[cell] == NUMBER:
                is_whole = type(level_of(value) if type(value) is str else value) is int
                value = int(value) if is_whole else event.numbers[cell]
            elif event.kinds[cell] == TEXT and isinstance(value, (str, int, float)):
                value = str(value)
            else:
                value = event.values[cell]
            x[key] = value
        return x
