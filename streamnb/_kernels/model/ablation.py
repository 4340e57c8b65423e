"""Scores an event with only some of its parts, which is all that explaining a model takes."""

from typing import Any, NamedTuple

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, memcpy
    from streamnb._kernels.base.grid import doubles
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.values.event import CATEGORY, TEXT, Event
    from streamnb._kernels.values.text import tokens_of


class Word(NamedTuple):
    """A word of a text, as a feature in an explanation."""

    field: Any
    word: str

    def __str__(self) -> str:
        return f"{self.field}: {self.word}"


class Ablation:
    """An event's `parts` are its fields, and in place of a text, each of its distinct words.

    Hold the core's lock for as long as this is used. Scores are in the order of its classes.
    """

    def __init__(self, core: Core, x: Any) -> None:
        self.core, self.event, self.rest = core, Event(), Event()
        core.reader.read(x, self.event)
        self.parts: list[Any] = []
        self.cells: list[int] = []  # by part
        self.words: list[Any] = []  # by cell: its tokens, or None
        cell: Index
        for cell in range(self.event.size):
            key, value = self.event.keys[cell], self.event.values[cell]
            words = value if self.event.kinds[cell] == TEXT else None
            if self.event.kinds[cell] == CATEGORY and type(value) is str and core.reads_words(key):
                words = tokens_of(value)
            self.words.append(words)
            found = [Word(key, word) for word in dict.fromkeys(words)] if words else [key]
            self.parts += found
            self.cells += [cell] * len(found)

    def prior(self) -> Any:
        """The scores of an event with no fields."""
        scores = np.empty(self.core.classes.size)
        self.rest.size = 0
        self._write(self.core.score_event(self.rest), doubles(scores))
        return scores

    def alone(self) -> Any:
        """By part, the evidence of an event that has nothing else."""
        evidence = np.zeros((len(self.parts), self.core.classes.size))
        times: dict[tuple[int, str], int] = {}
        cell: Index
        for cell in range(self.event.size):
            for word in self.words[cell] or ():
                times[cell, word] = times.get((cell, word), 0) + 1
        out: Doubles = doubles(evidence)
        at: Index
        for at, part in enumerate(self.parts):
            cell, self.rest.size = self.cells[at], 0
            if self.words[cell]:
                self.rest.add(part.field, TEXT, [part.word] * times[cell, part.word])
            else:
                self.rest.take(self.event, cell)
            self.core.locate(self.rest)
            self.core.add_evidence(self.rest, out + at * self.core.classes.size)
        return evidence

    def without(self, groups: list[list[int]]) -> Any:
        """By group of parts, the scores of the event without them."""
        scores = np.empty((len(groups), self.core.classes.size))
        out: Doubles = doubles(scores)
        at: Index
        cell: Index
        for at, group in enumerate(groups):
            gone: dict[int, set[str]] = {}
            for nth in group:
                words = gone.setdefault(self.cells[nth], set())
                if self.words[self.cells[nth]]:
                    words.add(self.parts[nth].word)
            self.rest.size = 0
            for cell in range(self.event.size):
                if cell not in gone:
                    self.rest.take(self.event, cell)
                    continue
                left = [word for word in self.words[cell] or () if word not in gone[cell]]
                if left:
                    self.rest.add(self.event.keys[cell], TEXT, left)
            self._write(self.core.score_event(self.rest), out + at * self.core.classes.size)
        return scores

    def by_class(self, prior: Any, whole: Any, parts: Any, least: float) -> list[Any]:
        """For each class: its prior, its share of each part, and what those leave of the whole.

        A part that is no more than `least` in every class is left out, and so is such a rest.
        """
        classes: Index = self.core.classes.size
        shares: list[Any] = [{} for _ in range(classes)]
        rests = whole.copy()
        rest: Doubles = doubles(rests)
        scores: Doubles = doubles(parts)
        klass: Index
        for part in self.parts:
            counts: cython.bint = False
            for klass in range(classes):
                rest[klass] -= scores[klass]
                counts |= abs(scores[klass]) > least
            for klass in range(classes if counts else 0):
                shares[klass][part] = scores[klass]
            scores += classes
        scores = doubles(prior)
        result = []
        for klass in range(classes):
            left: float = rest[klass] - scores[klass]
            result.append((scores[klass], shares[klass], left if abs(left) > least else 0.0))
        return result

    def _write(self, scores: Doubles, out: Doubles) -> None:
        memcpy(out, scores, self.core.classes.size * cython.sizeof(cython.double))
