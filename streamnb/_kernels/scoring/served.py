"""What was said about an event before its label came."""

from collections.abc import Mapping
from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Index

from streamnb._kernels.scoring.served_context import Context, decode, encode


class Served(dict):  # type: ignore[type-arg]
    """Each class's probability, with what was decided and what the baselines said at that moment.

    A label is measured against these, however late it comes.

    Attributes
    ----------
    prediction
        The class, or None if the scorer abstains or has learned nothing.
    label
        The event's class, or None until that is known.
    flag
        True or False, or None if no flags were asked for.
    id, kept, reasons
        The event's id, its kept fields by name, and its top features, where those were asked for.
    """

    def __init__(self, probabilities: Mapping[Any, Any], context: bytes) -> None:
        """Rebuild one from its `probabilities` and its `dump`."""
        self.label: Any = None
        self.probability = 0.0  # of the label
        self.scores: Any  # the probabilities of the metrics' ranked classes
        self.complete: Any = None
        self.id: Any = None
        self.kept: Any = None
        self.reasons: Any = None
        # In place of the dict, where nobody will read it: a model's classes, and their doubles.
        self.classes: Any = None
        self.chances: Any = None
        self.take(probabilities)
        stored = decode(context)
        self.majority, self.previous, self.shares = stored.majority, stored.previous, stored.shares
        self.flagged, self.answered = stored.flagged, stored.answered
        self.share = stored.share  # of the label, among the labels until then
        self.opinions: bytes | None = stored.opinions  # the model's, for learning the label
        self.is_held = True  # until a later label
        self.event = stored.event
        if 0 <= stored.choice < len(self):
            self.choose(list(self)[stored.choice])

    def dump(self) -> bytes:
        """All that measuring and learning a label need, other than the probabilities."""
        shares = self.shares if self.shares and self.label is None else b""
        choice = list(self.probabilities).index(self.choice) if self.is_chosen else -1
        return encode(
            Context(
                self.majority,
                self.previous,
                shares,
                self.flagged,
                self.answered,
                self.share,
                self.opinions,
                self.event,
                choice,
            )
        )

    @property
    def prediction(self) -> Any:
        return self.choice if self.answered else None

    @property
    def flag(self) -> bool | None:
        return None if self.flagged < 0 else self.flagged > 0

    @property
    def probabilities(self) -> Any:
        """Those of all classes, even where `top` has left only the likeliest in this dict."""
        return self if self.complete is None else self.complete

    def answer(self, probabilities: Any, prediction: Any, ranked: list[Any]) -> None:
        """Hold what another model said. Without its `prediction`, the likeliest class is chosen."""
        self.clear()
        self.take(probabilities)
        if prediction is not None:
            self.choose(prediction)
        self.look_up(ranked)

    def take(self, probabilities: Any) -> None:
        """Hold these probabilities, and choose the first of the likeliest classes."""
        self.choice: Any = None
        self.confidence, self.is_chosen = 0.0, False
        probability: float
        for klass, probability in probabilities.items():
            if not 0 <= probability <= 1:
                raise ValueError(f"{probability} is not a probability")
            self[klass] = probability
            if self.choice is None or probability > self.confidence:
                self.choice, self.confidence = klass, probability

    def choose(self, klass: Any) -> None:
        """Choose a class that need not be the likeliest."""
        self.is_chosen = klass in self
        self.choice, self.confidence = klass, self.get(klass, 0.0)

    def look_up(self, ranked: list[Any]) -> None:
        """Find the probabilities of the label and of the ranked classes."""
        probabilities: dict[Any, float] = cython.cast(dict, self.probabilities)
        self.probability = probabilities.get(self.label, 0.0)
        side: Index
        for side in range(2):
            self.scores[side] = probabilities.get(ranked[side], 0.0) if side < len(ranked) else 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        extras = self.choice, self.id, self.kept, self.reasons, dict(self)
        return Served, (dict(self.probabilities), self.dump()), extras

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        choice, self.id, self.kept, self.reasons, shown = state
        self.choose(choice)
        self.complete = dict(self)
        self.clear()
        self.update(shown)
