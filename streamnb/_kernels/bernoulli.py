"""The Bernoulli model: every word of the vocabulary is evidence, by presence or by absence."""

import cython

if not cython.compiled:
    from streamnb._kernels.c import NAN, Doubles, Index, isnan, log
    from streamnb._kernels.core import Core
    from streamnb._kernels.event import Event
    from streamnb._kernels.grid import Grid
    from streamnb._kernels.logs import log_share
    from streamnb._kernels.words import MultinomialCore


class BernoulliCore(MultinomialCore):
    """The prior scores an event with every word absent; a present word then swaps its term."""

    def __init__(
        self, alpha: float, prior_alpha: float, half_life: float | None, threshold: float
    ) -> None:
        MultinomialCore.__init__(self, alpha, prior_alpha, half_life, threshold)
        self.binary = True
        self.absences = Grid(1, 0)  # a cache of `_log_absences` by class; NaN when stale

    def add_prior(self, scores: Doubles) -> None:
        Core.add_prior(self, scores)
        klass: Index
        for klass in range(self.classes.size):
            if isnan(self.absences.data[klass]):
                self.absences.data[klass] = self._log_absences(klass)
            events: float = self.class_weights.data[klass]
            unseen: float = log_share(events, events, self._smoothing(klass), 2)
            scores[klass] += self.absences.data[klass] + self.words.names.size * unseen

    def add_word(self, slot: Index, times: float, scores: Doubles) -> None:
        counts: Doubles = self.words.counts.row(slot)
        klass: Index
        for klass in range(self.classes.size):
            smoothing: float = self._smoothing(klass)
            without: float = max(self.class_weights.data[klass] - counts[klass], 0.0)
            scores[klass] += log((counts[klass] + smoothing) / (without + smoothing))

    def _smoothing(self, klass: Index) -> float:
        # Never quite 0: the absence of a word in every event would be -inf, which can't be swapped.
        return max(self.alpha * self.unit, 1e-15 * self.class_weights.data[klass], 1e-290)

    def _log_absences(self, klass: Index) -> float:
        """The log probability that all words are absent, over that for words the class never had.

        Words that other classes bring leave it unchanged, so one event stales only its own class.
        """
        smoothing: float = self._smoothing(klass)
        events: float = self.class_weights.data[klass]
        inverse: float = 1 / (events + smoothing)
        counts: Doubles = self.words.counts.data + klass
        stride: Index = self.words.counts.stride
        result: float = 0.0
        product: float = 1.0  # one logarithm serves many words
        slot: Index
        for slot in range(self.words.names.size):
            count: float = counts[slot * stride]
            product *= (max(events - count, 0.0) + smoothing) * inverse if count > 0 else 1.0
            if product < 1e-200:
                result += log(product)
                product = 1.0
        return result + log(product)

    def _expire(self) -> None:
        klass: Index
        for klass in range(self.absences.width):
            self.absences.data[klass] = NAN

    def grow(self) -> None:
        self.absences.reserve(1, self.classes.size)
        MultinomialCore.grow(self)
        self._expire()

    def update(self, event: Event, klass: Index, weight: float) -> None:
        names = self.words.names
        MultinomialCore.update(self, event, klass, weight)
        self.absences.data[klass] = NAN
        if self.half_life or self.words.names is not names:  # all aged, or the vocabulary was shed
            self._expire()

    def rescale(self, factor: float) -> None:
        MultinomialCore.rescale(self, factor)
        self._expire()
