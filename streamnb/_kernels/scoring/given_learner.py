"""Stands in for a model whose outputs come in the records."""

from typing import Any

import cython

from streamnb.options import Misfit

if not cython.compiled:
    from streamnb._kernels.base.c import Index, fabs
    from streamnb._kernels.scoring.learner import Learner
    from streamnb._kernels.scoring.served import Served
    from streamnb._kernels.values.event import Event
    from streamnb._kernels.values.reader import Reader, is_missing, shown

_ROUNDING = cython.declare(cython.double, 0.00501)  # of a probability logged with two decimals
_FLOAT_ERROR = cython.declare(cython.double, 1e-6)  # by which float32 arithmetic may pass 0 or 1


class GivenLearner(Learner):
    """`classes` is a `scoring.given.GivenClasses`."""

    def __init__(self, classes: Any, reader: Reader) -> None:
        Learner.__init__(self, None, False)
        self.classes, self._reader, self.outputs = classes, reader, classes.fields
        self.scores, self.decision = classes.scores, classes.decision

    def reader(self) -> Reader:
        return self._reader

    def class_of(self, label: Any) -> Any:
        return self.classes.of_label(label)

    def predict(
        self, event: Event, fields: Any, served: Served, ranked: list[Any], in_full: cython.bint
    ) -> None:
        names, prediction = self.classes.names, None
        if self.decision is not None:
            prediction = self.classes.of_prediction(fields.get(self.decision), served.label)
        probabilities = {prediction: 1.0} if names is None else self._probabilities(names, fields)
        served.answer(probabilities, prediction, ranked)

    def learn(self, event: Event, fields: Any, label: Any, weight: float, opinions: Any) -> None:
        """The model learns elsewhere, if at all."""

    def _probabilities(self, names: list[Any], fields: dict[Any, Any]) -> dict[Any, float]:
        probabilities: dict[Any, float] = {}
        total: float = 0.0
        at: Index
        for at, field in enumerate(self.scores):
            probability: float = self._probability(field, fields.get(field))
            probabilities[names[at]] = probability
            total += probability
        if len(self.scores) == 1:
            probabilities[names[1]] = 1 - total
        elif fabs(total - 1) > _ROUNDING * len(self.scores):
            raise Misfit(
                f"the probabilities add up to {total:.4g}, not 1: "
                "`probability` must name a field for every class, or for one of two"
            )
        return probabilities

    def _probability(self, field: Any, value: Any) -> float:
        number: float
        if type(value) is float and value == value:
            number = value
        elif is_missing(value):
            raise ValueError(f"field {shown(field)} has no probability")
        else:
            number = _number(field, value)
        if not -_FLOAT_ERROR <= number <= 1 + _FLOAT_ERROR:
            raise Misfit(
                f"field {shown(field)}: {shown(value)} is not a probability, from 0 to 1: "
                "write a percentage with its %, and put log odds through a sigmoid"
            )
        return min(max(number, 0.0), 1.0)


def _number(field: Any, value: Any) -> Any:
    try:
        if isinstance(value, str) and value.rstrip().endswith("%"):
            return float(value.rstrip().removesuffix("%").replace(",", ".")) / 100
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"field {shown(field)}: {shown(value)} is not a probability") from None
