"""Why a class got its score."""

import heapq
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from streamnb._kernels.model.ablation import Ablation
from streamnb._kernels.model.ablation import Word as Word
from streamnb._kernels.model.core import Core
from streamnb._kernels.values.reader import shown

_MOST_LEFT_OUT = 256  # parts of an event, as each costs a whole prediction
_ROUNDING = 1e-9  # in nats: a smaller part is none
# What fits 80 columns, and a screen or two.
_MOST_COLUMNS, _WIDEST_LABEL, _MOST_ROWS, _WIDEST_NAME = 3, 15, 30, 29


class Explanation(NamedTuple):
    """The parts of one class's joint log likelihood, which add up to it."""

    prior: float
    """The score of an event with no features."""
    features: dict[Any, float]
    """What each field adds, or each `Word` of a text. Those that give no evidence are left out."""
    interactions: float
    """What can't be put down to any one feature."""

    @property
    def total(self) -> float:
        return self.prior + sum(self.features.values()) + self.interactions


def explain(core: Core, x: Mapping[Any, Any], is_additive: bool) -> dict[Any, Explanation]:
    """`is_additive` says that a feature's evidence doesn't depend on the others."""
    with core.lock:
        ablation = Ablation(core, x)
        if not core.classes.items:
            return {}
        prior, whole = ablation.prior(), ablation.without([[]])[0]
        parts = ablation.alone() if is_additive else _left_out(ablation, prior, whole)
        by_class = map(Explanation._make, ablation.by_class(prior, whole, parts, _ROUNDING))
        return dict(zip(core.classes.items, by_class, strict=True))


@np.errstate(invalid="ignore")  # without smoothing, scores can be infinite
def _left_out(ablation: Ablation, prior: Any, whole: Any) -> Any:
    """By part, what the scores lose without it, scaled so that the parts add up."""
    count = len(ablation.parts)
    groups = [[at] for at in range(count)]
    if count > _MOST_LEFT_OUT:  # the weakest go together, and stay unexplained
        ranks = np.argsort(-np.ptp(ablation.alone(), axis=1), kind="stable").tolist()
        groups = [[at] for at in ranks[:_MOST_LEFT_OUT]] + [ranks[_MOST_LEFT_OUT:]]
    losses = whole - ablation.without(groups)
    losses[np.isnan(losses)] = 0.0
    rest = whole - prior - losses.sum(axis=0)
    if len(whole) > 1 and np.isfinite(rest).all():
        winner, runner_up = np.argsort(-whole, kind="stable")[:2]
        margins = losses[:, winner] - losses[:, runner_up]
        losses += np.outer(_shares(margins, rest[winner] - rest[runner_up]), rest)
    parts = np.zeros((count, len(whole)))
    parts[[group[0] for group in groups[:_MOST_LEFT_OUT]]] = losses[:_MOST_LEFT_OUT]
    return parts


def _shares(margins: Any, rest: float) -> Any:
    """Each part's share of the `rest` of the log odds between the two likeliest classes.

    Features that repeat one another are each missed too little, and those that only work together
    too much. So the parts in favour are multiplied by one factor, and those against are divided by
    it. No part changes its sign, nor its rank on its side.
    """
    pro, contra = np.maximum(margins, 0), np.maximum(-margins, 0)
    favour, against = pro.sum(), contra.sum()
    if favour + against <= _ROUNDING:
        return np.zeros(len(margins))
    lead = favour - against + rest
    root = math.sqrt(lead * lead + 4 * favour * against)
    if min(favour, against) <= 0 and (favour - against) * lead <= 0:
        return np.zeros(len(margins))  # only a change of sign would do
    # The factor f solves favour * f - against / f = lead. A part for then moves by its size times
    # f - 1, and one against by its size times (f - 1) / f.
    factor = (lead + root) / (2 * favour) if lead > 0 else 2 * against / (root - lead)
    moves = pro * factor + contra
    return moves / moves.sum()


def log_odds(explanations: Mapping[Any, Explanation], label: Any) -> dict[Any, float]:
    """By feature, the log odds that it adds for this class over the likeliest other."""
    rivals = (part for other, part in explanations.items() if other != label)
    rival = max(rivals, key=lambda part: part.total, default=None)
    if rival is None:
        return {}
    return {name: own - rival.features[name] for name, own in explanations[label].features.items()}


def as_text(explanations: dict[Any, Explanation], probabilities: dict[Any, float]) -> str:
    """A table of the likeliest classes, with the features that set them furthest apart on top."""
    if not explanations:
        return "Nothing has been learned yet."
    labels = heapq.nlargest(_MOST_COLUMNS, explanations, key=probabilities.__getitem__)
    parts = [explanations[label] for label in labels]
    features = [(key, [part.features[key] for part in parts]) for key in parts[0].features]
    features.sort(key=lambda row: min(row[1]) - max(row[1]))
    rows = [("prior", [part.prior for part in parts])]
    rows += [(_name(key, _WIDEST_NAME), scores) for key, scores in features[:_MOST_ROWS]]
    if weakest := [scores for _, scores in features[_MOST_ROWS:]]:
        rows.append((f"{len(weakest):,} more", [sum(each) for each in zip(*weakest, strict=True)]))
    if any(part.interactions for part in parts):
        rows.append(("interactions", [part.interactions for part in parts]))
    rows.append(("total", [part.total for part in parts]))
    rows.append(("probability", [probabilities[label] for label in labels]))
    cells = [["", *(_name(label, _WIDEST_LABEL) for label in labels)]]
    if len(set(cells[0])) < len(cells[0]):  # labels must be told apart, however wide
        cells = [["", *map(shown, labels)]]
    cells += [[name, *(f"{number:.4g}" for number in numbers)] for name, numbers in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])
        for name, *numbers in cells
    ]
    if hidden := len(explanations) - len(labels):
        left = max(1 - sum(probabilities[label] for label in labels), 0.0)
        lines.append(f"The other classes ({hidden:,}) have a probability of {left:.2g} in all.")
    return "\n".join(lines)


def _name(value: Any, width: int) -> str:
    if isinstance(value, Word):
        return f"{_name(value.field, width // 3)}: {_name(value.word, width - width // 3 - 2)}"
    text = shown(value)
    return text if len(text) <= width else text[: width - 1] + "…"
