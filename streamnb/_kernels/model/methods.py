"""A classifier's per-event methods. A Python frame on the way in would cost a third of the call."""

from collections.abc import Mapping
from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index
    from streamnb._kernels.base.logmath import best_of, softmax
    from streamnb._kernels.model.checks import check_weight
    from streamnb._kernels.model.core import Core


# Plain built-in methods are the quickest to call. river reads their signatures.
@cython.binding(False)
@cython.embedsignature(True)
class EventMethods:
    """Holds the core, and nothing else."""

    def held(self) -> Core:
        core: Core = self._core  # type: ignore[attr-defined]
        if core is None:
            raise TypeError("the classifier's __init__ has not been called")
        return core

    def learn_one(self, x: Mapping[Any, Any], y: Any, w: Any = 1.0) -> None:
        """Learn the whole event with weight `w`, or raise and change nothing."""
        core: Core = self.held()
        weight: float = 1.0 if type(w) is float and w == 1.0 else check_weight(w)
        if weight == 0:
            return
        core.lock.enter()
        try:
            (core.reader if core.reader.is_strict else core.reader.strict(True)).read(x, core.event)
            core.learn_event(core.event, y, weight)
        finally:
            core.lock.leave()

    def predict_one(self, x: Mapping[Any, Any], **kwargs: Any) -> Any:
        """The likeliest class, or None before any learning."""
        core: Core = self.held()
        core.lock.enter()
        try:
            core.reader.read(x, core.event)
            best: Index = best_of(core.score_event(core.event), core.classes.size, 1)
            return core.classes.items[best] if core.classes.size else None
        finally:
            core.lock.leave()

    def predict_proba_one(self, x: Mapping[Any, Any], **kwargs: Any) -> dict[Any, float]:
        """Each class's probability."""
        return self._scores(x, True)

    def joint_log_likelihood(self, x: Mapping[Any, Any]) -> dict[Any, float]:
        """By class, the score whose softmax is `predict_proba_one`."""
        return self._scores(x, False)

    def _scores(self, x: Any, normalise: cython.bint) -> dict[Any, float]:
        core: Core = self.held()
        core.lock.enter()
        try:
            core.reader.read(x, core.event)
            scores: Doubles = core.score_event(core.event)
            if normalise:
                softmax(scores, core.classes.size, 1)
            return core.by_class(scores)
        finally:
            core.lock.leave()
