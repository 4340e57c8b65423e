"""Reads the arrays that `_kernels.scoring.figures` gives."""

import math
from typing import Any, NamedTuple

NAMES = {"accuracy": "accuracy", "roc_auc": "ROC AUC", "precision": "precision", "recall": "recall"}
_ROWS = {metric: row for row, metric in enumerate(NAMES)}
LABEL_VARIANCE, EXCESS_VARIANCE = 2, 4  # two of the columns
MEAN = 2  # the view of all classes; views 0 and 1 are those of the metrics' ranked classes
WATCHED = "accuracy", "roc_auc"  # precision and recall trade against each other
BLIND_SPOT = "An estimate can't see a change in what the features mean: only labels show that."


class Figure(NamedTuple):
    value: float
    weight: float
    """The events that it rests on: for the ROC AUC of a class, those on its rarer side."""
    label_variance: float
    event_variance: float
    excess_variance: float
    """Of an estimate: what the errors of earlier ones show beyond luck."""

    @property
    def variance(self) -> float:
        return self.label_variance + self.event_variance

    @property
    def band(self) -> float:
        """The measured value is this near an estimate 19 times in 20."""
        error = math.sqrt(self.label_variance + self.excess_variance)
        return min(1.96 * error, max(self.value, 1 - self.value))


def figure_of(figures: Any, metric: str, view: int) -> Figure | None:
    row = _ROWS[metric]
    weight, value, *variances = figures[row and row + 3 * view].tolist()
    if weight < 1e-9:
        return None
    return Figure(value / weight, weight, *(variance / weight**2 for variance in variances))


def figures_of(figures: Any, view: int) -> dict[str, Figure | None]:
    return {metric: figure_of(figures, metric, view) for metric in NAMES}


def values_of(figures: dict[str, Figure | None], with_bands: bool = False) -> dict[str, Any]:
    values = {name: found and found.value for name, found in figures.items()}
    bands = {f"{name}_band": found and found.band for name, found in figures.items()}
    return values | bands if with_bands else values
