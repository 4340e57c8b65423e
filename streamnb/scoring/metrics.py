"""How the served predictions fared, as plain data."""

from typing import Any, NamedTuple

import numpy as np

from streamnb._kernels.scoring.ranking import Ranking
from streamnb._kernels.scoring.tallies import Tallies

# With more labels than this outside its two classes, a stream has no positive class by default.
MOST_STRAYS = 0.01


class _Period(NamedTuple):
    """A row of the tallies over time."""

    last_event: float
    labelled: float
    right: float
    loss: float
    majority_right: float
    repeat_right: float
    share_loss: float


class _Classes(NamedTuple):
    """The columns of the tallies by class."""

    actual: Any
    predicted: Any
    correct: Any
    flagged: Any
    answered: Any
    answered_right: Any


class Metrics(Tallies):
    """A rate is None until there is something to measure."""

    def __init__(
        self, flags: bool = False, abstains: bool = False, has_probabilities: bool = True
    ) -> None:
        super().__init__()
        self.has_flags, self.abstains = flags, abstains
        self.has_probabilities = has_probabilities
        self.by_labels = False  # count only the decisions that have got their label

    @property
    def labelled(self) -> int:
        return int(_Period(*self.totals.array()[0]).labelled)

    @property
    def positive(self) -> Any:
        """The class that ranking metrics and flags are about, or None if there is none."""
        side = self._positive_side()
        return None if side is None else self.ranked[side]

    @property
    def ranking(self) -> Ranking | None:
        """Of the positive class."""
        side = self._positive_side()
        return None if side is None or not self.has_probabilities else self.rankings[side]

    @property
    def has_strays(self) -> bool:
        """Whether the labels are of more than two classes, and none is named as positive."""
        others = self.labelled - sum(map(self.support, self.ranked))
        return not self.is_named and others > max(MOST_STRAYS * self.labelled, 0)

    def overall(self) -> dict[str, Any]:
        """Over all labels: `accuracy`, `log_loss`, `roc_auc`, `pr_auc` and others."""
        rates = self._rates(self.totals.array()[0].tolist())
        return rates | self._rare_class_rates(self.classes.array(), self.ranking)

    def rolling(self) -> dict[str, Any]:
        """`accuracy`, `log_loss` and `baselines`, weighted toward the last thousand labels."""
        return self._rates(self.recent.array()[0].tolist())

    def recent_ranking(self) -> dict[str, Any]:
        """The rest of `overall`, over at least the last 5,000 labels and 100 positive ones."""
        classes, side = self.classes.array().copy(), self._positive_side()
        ranking = self.ranking
        if len(self.marks) == 2:
            before, rankings = self.marks[0]
            classes[: len(before)] -= before
            ranking = ranking and ranking.since(rankings[side])
        return self._rare_class_rates(classes, ranking)

    def decisions(self, events: int) -> dict[str, Any]:
        """`flags` and `abstention`, where they were asked for. Shares are of all `events`."""
        found, classes = {}, _Classes(*self.classes.array().T)
        flags = int(classes.flagged.sum()) if self.by_labels else self.flags
        answers = classes.answered.sum() if self.by_labels else self.answers
        if self.has_flags:
            slot = self.labels.find(self.positive)
            caught = classes.flagged[slot] if slot >= 0 else 0
            found["flags"] = {
                "count": flags,
                "share": _rate(flags, events),
                "precision": _rate(caught, classes.flagged.sum()),
                "recall": _rate(caught, self.support(self.positive)),
            }
        if self.abstains:
            found["abstention"] = {
                "answered": _rate(answers, events),
                "accuracy": _rate(classes.answered_right.sum(), classes.answered.sum()),
            }
        return found

    def history(self) -> list[dict[str, Any]]:
        """`rolling`'s keys for at most 256 successive periods, with the event each ended `at`."""
        periods = map(_Period._make, self.periods.array().tolist())
        return [
            {"at": int(sums.last_event), **self._rates(sums)} for sums in periods if sums.labelled
        ]

    def by_class(self) -> dict[Any, dict[str, Any]]:
        rows = map(_Classes._make, self.classes.array().tolist())
        return {
            label: {
                "support": int(counts.actual),
                "precision": _rate(counts.correct, counts.predicted),
                "recall": _rate(counts.correct, counts.actual),
            }
            for label, counts in zip(self.labels.items, rows, strict=True)
        }

    def confusion(self) -> tuple[list[Any], list[list[int]]]:
        """The first hundred labels, and their counts with a row for each true one."""
        counts = self.confusions.array().astype(int).tolist()
        return self.labels.items[: len(counts)], counts

    def calibration(self) -> list[dict[str, Any]]:
        """Stated `confidence` against `accuracy`, for each tenth of confidence that occurred."""
        return [
            {"count": int(count), "confidence": stated / count, "accuracy": right / count}
            for count, stated, right in self.bins.array().tolist()
            if count
        ]

    def _rates(self, row: Any) -> dict[str, Any]:
        return _rates(row) | ({} if self.has_probabilities else {"log_loss": None})

    def support(self, label: Any) -> float:
        slot = self.labels.find(label)
        return float(_Classes(*self.classes.array()[slot]).actual) if slot >= 0 else 0.0

    def _positive_side(self) -> int | None:
        if self.side < 0 or (self.has_strays and not self.has_flags):
            return None
        if self.is_named or self.has_flags:
            return self.side
        first, second = map(self.support, self.ranked)
        return self.side if first == second else int(second < first)

    def _rare_class_rates(self, tallies: Any, ranking: Ranking | None) -> dict[str, Any]:
        actual, predicted, correct, *_ = _Classes(*tallies.T)
        seen, named = actual > 0, actual + predicted > 0
        return {
            "positive": self.positive,
            **(ranking or Ranking()).areas(),
            "balanced_accuracy": _rate(np.sum(correct[seen] / actual[seen]), seen.sum()),
            "macro_f1": _rate(
                np.sum(2 * correct[named] / (actual + predicted)[named]), named.sum()
            ),
        }


def _rates(row: Any) -> dict[str, Any]:
    sums = _Period(*row)
    return {
        "labelled": round(sums.labelled),
        "accuracy": _rate(sums.right, sums.labelled),
        "log_loss": _rate(sums.loss, sums.labelled),
        "baselines": {
            "majority": _rate(sums.majority_right, sums.labelled),
            "no_change": _rate(sums.repeat_right, sums.labelled),
            "log_loss": _rate(sums.share_loss, sums.labelled),
        },
    }


def _rate(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
