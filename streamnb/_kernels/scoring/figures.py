"""Accuracy, ROC AUC, precision and recall of a histogram, by its own labels or by calibration.

An estimate is the metric of the expected confusion matrices. Variances are by the delta method.
"""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, memset
    from streamnb._kernels.base.grid import doubles
    from streamnb._kernels.scoring.calibration import Chances
    from streamnb._kernels.scoring.score_counts import ScoreCounts

    BINS, METRICS = 0, 3
    WEIGHT, VALUE, LABEL_VARIANCE, EVENT_VARIANCE, EXCESS, FIGURE = range(6)
    ROC_AUC, PRECISION, RECALL, VIEW = range(0, 20, 5)
    View: Any = None
    Figure: Any = None

SHAPE = 10, 5
_PRESENT = cython.declare(cython.double, 0.5)  # expected events, for a class to be in a mean


def figures(table: ScoreCounts, known: ScoreCounts | None, ranked: list[Any]) -> Any:
    """Measured or, with `known` labels to calibrate on, estimated.

    The rows are accuracy, and then ROC AUC, precision and recall three times over: of each class
    whose slot is in `ranked`, and as the mean of all classes. The columns are a weight, the value
    times the weight, and three variances times its square: from the luck of the labels, from that
    of which events came, and one that is left for the caller. So the figures of two periods add up
    to those of both.
    """
    array = np.zeros(SHAPE)
    total: float = table.total
    if not total:
        return array
    if known is not None:
        known.reserve(table.counts.rows)
    out: Doubles = doubles(array)
    cells: Chances = Chances()
    view, mean, accuracy = cython.declare(View), cython.declare(View), cython.declare(Figure)
    memset(mean, 0, 8 * VIEW)
    memset(accuracy, 0, 8 * FIGURE)
    klass: Index
    metric: Index
    at: Index
    for klass in range(table.counts.rows):
        cells.observe(table.counts.row(klass))
        if known is not None:
            cells.calibrate(known.counts.row(klass), total)
        _assess(cells, total, view)
        if klass in ranked:
            side: Index = ranked.index(klass)
            for metric in range(METRICS):
                at = metric * FIGURE
                _put(view + at, out + FIGURE + side * VIEW + at)
        chosen: float = view[PRECISION + WEIGHT]
        accuracy[VALUE] += chosen * view[PRECISION + VALUE] / total
        accuracy[LABEL_VARIANCE] += (chosen / total) ** 2 * view[PRECISION + LABEL_VARIANCE]
        accuracy[EVENT_VARIANCE] += (chosen / total) ** 2 * view[PRECISION + EVENT_VARIANCE]
        accuracy[EVENT_VARIANCE] += chosen * (view[PRECISION + VALUE] / total) ** 2
        for metric in range(METRICS):
            at = metric * FIGURE
            if view[at + WEIGHT] >= _PRESENT or (
                at != ROC_AUC and chosen + view[RECALL + WEIGHT] >= _PRESENT
            ):
                mean[at + WEIGHT] += 1
                mean[at + VALUE] += view[at + VALUE]
                mean[at + LABEL_VARIANCE] += view[at + LABEL_VARIANCE]
                mean[at + EVENT_VARIANCE] += view[at + EVENT_VARIANCE]
    accuracy[EVENT_VARIANCE] = max(accuracy[EVENT_VARIANCE] - accuracy[VALUE] ** 2 / total, 0.0)
    accuracy[WEIGHT] = total
    if known is None:
        accuracy[VALUE] = table.right / total
    _put(accuracy, out)
    for metric in range(METRICS):
        at = metric * FIGURE
        classes: float = mean[at + WEIGHT]
        if classes:
            mean[at + WEIGHT] = total
            mean[at + VALUE] /= classes
            # Twice, as each mistake is one about two classes.
            mean[at + LABEL_VARIANCE] *= 2 / classes**2
            mean[at + EVENT_VARIANCE] *= 2 / classes**2
            _put(mean + at, out + FIGURE + 2 * VIEW + at)
    return array


def _assess(cells: Chances, total: float, view: Doubles) -> None:
    """One class against the rest. A metric that has no value has no weight."""
    memset(view, 0, 8 * VIEW)
    positives: float = 0.0
    chosen: float = 0.0
    caught: float = 0.0
    at: Index
    for at in range(cells.size):
        positives += cells.events[at] * cells.chance[at]
    for at in range(cells.first_chosen, cells.size):
        chosen += cells.events[at]
        caught += cells.events[at] * cells.chance[at]
    precision: Doubles = view + PRECISION
    recall: Doubles = view + RECALL
    has_positives: cython.bint = positives > 1e-9
    precision[WEIGHT], precision[VALUE] = chosen, caught / chosen if chosen else 0.0
    if has_positives:
        recall[WEIGHT], recall[VALUE] = positives, caught / positives
    for at in range(cells.size if has_positives else 0):
        pull: float = (at >= cells.first_chosen) - recall[VALUE]
        recall[LABEL_VARIANCE] += cells.spread[at] * pull**2
        recall[EVENT_VARIANCE] += cells.events[at] * (cells.chance[at] * pull) ** 2
    for at in range(cells.first_chosen, cells.size):
        precision[LABEL_VARIANCE] += cells.spread[at]
        precision[EVENT_VARIANCE] += cells.events[at] * (cells.chance[at] - precision[VALUE]) ** 2
    for at in range(LABEL_VARIANCE, EXCESS):
        recall[at] /= positives**2 if has_positives else 1.0
        precision[at] /= chosen**2 if chosen else 1.0
    if has_positives and total - positives > 1e-9:
        _rank(cells, positives, total - positives, view + ROC_AUC)


def _rank(cells: Chances, positives: float, negatives: float, figure: Doubles) -> None:
    """ROC AUC on a first pass up the bins, and its variances on a second."""
    area: float = 0.0
    per_positive: float = 1 / positives
    per_negative: float = 1 / negatives
    turn: Index
    side: Index
    at: Index
    for turn in range(2):
        true_below: float = 0.0
        false_below: float = 0.0
        # The cells of the events with another prediction, and with this one, merged by bin.
        other: Index = 0
        chosen: Index = cells.first_chosen
        while other < cells.first_chosen or chosen < cells.size:
            first: Index = cells.bins[other] if other < cells.first_chosen else BINS
            second: Index = cells.bins[chosen] if chosen < cells.size else BINS
            one: Index = other if first <= second else -1
            two: Index = chosen if second <= first else -1
            other, chosen = other + (one >= 0), chosen + (two >= 0)
            true: float = 0.0
            events: float = 0.0
            for side in range(2):
                at = two if side else one
                if at >= 0:
                    true += cells.events[at] * cells.chance[at]
                    events += cells.events[at]
            beaten: float = (false_below + (events - true) / 2) * per_negative
            if turn == 0:
                area += true * beaten * per_positive
            else:
                beating: float = 1 - (true_below + true / 2) * per_positive
                if_false: float = (beating - area) * per_negative
                gain: float = (beaten - area) * per_positive - if_false
                for side in range(2):
                    at = two if side else one
                    if at >= 0:
                        pull: float = if_false + cells.chance[at] * gain
                        figure[LABEL_VARIANCE] += cells.spread[at] * gain**2
                        figure[EVENT_VARIANCE] += cells.events[at] * pull**2
            true_below += true
            false_below += events - true
    figure[WEIGHT], figure[VALUE] = min(positives, negatives), area


def _put(figure: Doubles, out: Doubles) -> None:
    weight: float = figure[WEIGHT]
    out[WEIGHT], out[VALUE] = weight, weight * min(max(figure[VALUE], 0.0), 1.0)
    out[LABEL_VARIANCE] = weight * weight * figure[LABEL_VARIANCE]
    out[EVENT_VARIANCE] = weight * weight * figure[EVENT_VARIANCE]
