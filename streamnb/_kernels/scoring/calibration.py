"""How likely the events in each cell of a histogram are to be of a class."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index
    from streamnb._kernels.scoring.curve import Curve

    BINS = CELLS = 0  # set in score_counts.pxd

# The model's own probabilities count as so many labels. They decide where there are no others.
_PRIOR_LABELS = cython.declare(cython.double, 10)
PRIOR_LABELS = _PRIOR_LABELS
# The smooth curve counts as at most so many. With fewer, isotonic regression follows the noise.
_CURVE_LABELS = cython.declare(cython.double, 500)
_FORGOTTEN = cython.declare(cython.double, 1e-15)  # of a label, after long fading


class Chances:
    """For each cell in use: its bin, its events, the `chance` that one is of the class, and the
    variance of how many are. From `first_chosen` on, the class was the prediction.

    It is scratch memory, filled for one class at a time.
    """

    bins: Any
    events: Any
    chance: Any
    spread: Any
    ends: Any
    labels: Any
    positives: Any
    sizes: Any

    def __init__(self) -> None:
        self.curve = Curve()

    def observe(self, counts: Doubles) -> None:
        """Take the events of a row of `ScoreCounts`, with the chances that their labels show."""
        self.size = 0
        self._take(counts)
        self.first_chosen = self.size
        self._take(counts + 2 * BINS)

    def calibrate(self, known: Doubles, total: float) -> None:
        """Replace the chances with those that other, `known` labels give."""
        self.curve.clear()
        count: float = _PRIOR_LABELS
        at: Index
        for at in range(CELLS):
            labels: float = known[2 * at] + known[2 * at + 1]
            if labels >= _FORGOTTEN:
                self.curve.add(at, labels, known[2 * at + 1])
                count += labels
        for at in range(self.size):
            cell: Index = self.bins[at] + BINS * (at >= self.first_chosen)
            self.curve.trust(cell, _PRIOR_LABELS * self.events[at] / total)
        self.curve.fit()
        self._fit(known, False, total, count)
        self._fit(known + 2 * BINS, True, total, count)

    def _take(self, counts: Doubles) -> None:
        at: Index = self.size
        place: Index
        for place in range(BINS):
            events: float = counts[2 * place] + counts[2 * place + 1]
            if events > 0:
                self.bins[at], self.events[at] = place, events
                self.chance[at] = counts[2 * place + 1] / events
                self.spread[at] = counts[2 * place] * self.chance[at]
                at += 1
        self.size = at

    def _fit(self, known: Doubles, is_chosen: cython.bint, total: float, count: float) -> None:
        """Isotonic regression of `count` labels and the curve, by pooling adjacent violators."""
        start: Index = self.first_chosen if is_chosen else 0
        end: Index = self.size if is_chosen else self.first_chosen
        prior: float = min(count, _CURVE_LABELS) / total
        blocks: Index = 0
        at: Index = start
        place: Index
        for place in range(BINS if start < end else 0):
            positives: float = known[2 * place + 1]
            labels: float = known[2 * place] + positives
            size: float = 0.0
            if at < end and self.bins[at] == place:
                size, at = self.events[at], at + 1
                labels += prior * size
                positives += prior * size * self.curve.chance(place + BINS * is_chosen)
            if labels < _FORGOTTEN:
                continue
            while blocks and (
                self.positives[blocks - 1] * labels >= positives * self.labels[blocks - 1]
            ):
                blocks -= 1
                labels += self.labels[blocks]
                positives += self.positives[blocks]
                size += self.sizes[blocks]
            self.ends[blocks], self.sizes[blocks] = at, size
            self.labels[blocks], self.positives[blocks] = labels, positives
            blocks += 1
        # The curve's labels are the known ones over again.
        repeated: float = (count - _PRIOR_LABELS + prior * total) / count
        block: Index
        for block in range(blocks):
            labels = self.labels[block]
            chance: float = self.positives[block] / labels
            # Labels that are all of one kind have only not met the other yet.
            variance: float = chance * (1 - chance) + 0.5 / count
            # The error in a block's chance is shared by all its events.
            variance *= 1 + self.sizes[block] / labels * repeated
            for at in range(self.ends[block - 1] if block else start, self.ends[block]):
                self.chance[at], self.spread[at] = chance, self.events[at] * variance
