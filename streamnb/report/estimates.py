"""The points of the chart that sets a metric's estimate beside its measured value."""

from typing import NamedTuple

from streamnb.report.axes import Axis
from streamnb.scoring.figures import Figure, figure_of
from streamnb.scoring.performance import Performance, joint_estimate
from streamnb.scoring.performance_watch import LEAST_POSITIVES

MOST_POINTS = 40


class Point(NamedTuple):
    start: float
    end: float
    estimated: Figure | None
    measured: Figure | None
    is_calibrated: bool


def performance_points(performance: Performance, metric: str, axis: Axis) -> list[Point]:
    """Periods joined until they are few enough to draw, and each is more than noise."""
    periods, view = performance.all_periods(), performance.view
    least = sum(period.events for period in periods) / MOST_POINTS
    points: list[Point] = []
    first = estimated = measured = 0
    for at, period in enumerate(periods):
        estimated = estimated + period.estimated
        measured = measured + performance.measured(period)
        start, end = periods[first].start, period.start + period.events
        both = figure_of(estimated, metric, view), figure_of(measured, metric, view)
        weight = max((figure.weight for figure in both if figure), default=0)
        is_enough = weight >= LEAST_POSITIVES
        if (is_enough and end - start >= least) or period is periods[-1]:
            if is_enough or (weight and not points):
                joint = figure_of(joint_estimate(periods[first : at + 1]), metric, view)
                span = axis.position(start), axis.position(end)
                points.append(Point(*span, joint, both[1], periods[first].calibrated_on > 0))
            first, estimated, measured = at + 1, 0, 0
    return points
