"""How far past estimates were from their labels, which sets the width of the next one's band.

Luck alone explains the errors only where labels are independent and the model stands still. The
dispersion, as in a quasi-binomial model, is how many times that variance they really had.
"""

from typing import Any

import numpy as np

from streamnb._kernels.base.grid import checked
from streamnb._kernels.scoring.calibration import PRIOR_LABELS
from streamnb._kernels.scoring.figures import SHAPE
from streamnb.scoring.figures import EXCESS_VARIANCE, LABEL_VARIANCE

KEPT, FADE = 32, 0.9  # periods, and the share of its weight that one keeps at each later one
# Before any error is known; it counts as one period. A model that learns outgrows its calibration.
FIRST_DISPERSION, LEARNER_DISPERSION = 2.0, 4.0
# Student's t raises a variance from n errors by about 2 / n. Neighbours err alike, which halves n.
STUDENT = 4.0
LARGEST = 4.0  # standard errors that an error counts for at most, so one upset is soon forgotten
ROUNDING = 1e-12  # under every variance

FIGURES = SHAPE[0]
# A period's record: its start, its labels, their share of its events, and for each figure a weight
# and the squared error over the variance by luck.
START, LABELLED, SHARE = range(3)
WEIGHTS, SQUARES = slice(3, 3 + FIGURES), slice(3 + FIGURES, None)
RECORD = 3 + 2 * FIGURES


class Residuals:
    def __init__(self) -> None:
        self._records: dict[float, Any] = {}  # by start

    def lacks(self, start: int, labelled: float) -> bool:
        """Whether that period's labels would change anything."""
        if start in self._records:
            return bool(self._records[start][LABELLED] != labelled)
        return labelled > 0 and (len(self._records) < KEPT or start > min(self._records))

    def note(self, start: int, calibrated_on: float, estimated: Any, measured: Any) -> None:
        """Take a period's figures, in place of those that it had with fewer labels."""
        events, labelled = max(estimated[0, 0], 1.0), measured[0, 0]
        share = min(labelled / events, 1.0)
        is_known = np.minimum(estimated[:, 0], measured[:, 0]) > 1e-9
        size, value, by_labels, by_events, excess = estimated[is_known].T
        error = measured[is_known, 1] / measured[is_known, 0] * size - value
        luck = by_labels + (1 / share - 1) * (by_labels + by_events) + ROUNDING * size**2
        record = self._records[start] = np.zeros(RECORD)
        record[: SHARE + 1] = start, labelled, share
        # The error of an estimate that rested on few labels says little about later ones.
        record[WEIGHTS][is_known] = calibrated_on / (calibrated_on + events)
        record[SQUARES][is_known] = np.minimum(error**2, LARGEST**2 * (luck + excess)) / luck
        if len(self._records) > KEPT:
            del self._records[min(self._records)]

    def widen(self, estimated: Any, calibrated_on: float, learns: bool) -> None:
        """Fill in the variance beyond luck. An estimate that is taken on trust is wide already."""
        records = self.dump()
        # A period whose labels have only begun to come counts for less.
        weights = records[:, WEIGHTS] * records[:, [SHARE]] / records[:, SHARE].max(initial=1e-9)
        first = FADE ** weights.sum(axis=0)
        weights *= first / FADE ** weights.cumsum(axis=0)
        count = first + weights.sum(axis=0)
        squares = (weights * records[:, SQUARES]).sum(axis=0) * (1 + STUDENT / count)
        squares += first * (LEARNER_DISPERSION if learns else FIRST_DISPERSION)
        beyond = np.maximum(squares / count - 1, 0)
        beyond *= calibrated_on / (calibrated_on + PRIOR_LABELS)
        estimated[:, EXCESS_VARIANCE] = beyond * estimated[:, LABEL_VARIANCE]

    def rewind(self, events: int) -> None:
        """Events are counted from 0 again, after so many."""
        records = self.dump()
        records[:, START] -= events
        self._records = {record[START]: record for record in records}

    def dump(self) -> Any:
        """The records, oldest first."""
        return np.array([self._records[at] for at in sorted(self._records)]).reshape(-1, RECORD)

    def restore(self, records: Any) -> None:
        checked(records, (min(len(records), KEPT), RECORD), -1e18, 1e100)
        checked(records[:, LABELLED:], (len(records), RECORD - 1), 0, 1e100)
        checked(records[:, SHARE : WEIGHTS.stop], (len(records), 1 + FIGURES), 0, 1)
        self._records = {record[START]: record for record in records}
