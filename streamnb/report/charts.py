"""The report's charts, as inline SVG."""

import math
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from markupsafe import Markup

from streamnb.drift import Alert
from streamnb.report.axes import Axis, round_numbers
from streamnb.report.estimates import Point

MODEL, BASELINE, OTHER_BASELINE = "#1d5fbf", "#6b7280", "#b6bcc6"
ALERT_COLOURS = {
    "error": "#d02f2f",
    "feature": "#d98a00",
    "prediction": "#8b3fc7",
    "performance": "#1c2330",
}
ESTIMATE, BAND = "#0b7d6e", "#c4e5df"
MOST_POINTS = 128
MOST_LINES = 20  # for one kind of alert: more would hide the curves
WIDE, NARROW = 1100, 420  # a time line is drawn twice, and the style shows the one that fits
FEWEST_LABELS = 40  # in a point, or the line is mostly noise


class Span(leather.Linear):  # type: ignore[misc]
    """An axis that ends at exactly `top`, which leather's own would round up."""

    def __init__(self, top: float, bottom: float = 0) -> None:
        super().__init__(bottom, top)
        self.top, self.bottom = top, bottom

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.bottom) / (self.top - self.bottom), 1)


class AlertMarks(leather.Shape):  # type: ignore[misc]
    """A line down the chart at each alert of one kind, which tells its sentence when pointed at."""

    def __init__(self, kind: str, sentences: list[str]) -> None:
        self._stroke_color = ALERT_COLOURS[kind]  # leather's legend reads this name
        self.kind, self.sentences = kind, sentences

    def validate_series(self, series: Any) -> None:
        """Any series of numbers will do."""

    def to_svg(
        self, width: float, height: float, x_scale: Any, y_scale: Any, series: Any, palette: Any
    ) -> Element:
        group = Element("g", {"class": f"marks {self.kind}", "stroke": self._stroke_color})
        head = {"error": 0, "feature": 9, "prediction": 18, "performance": 27}[self.kind]
        for point, sentence in zip(series.data(), self.sentences, strict=True):
            x = f"{x_scale.project(point.x, 0, width):.1f}"
            mark = SubElement(group, "g", {"class": "mark"})
            SubElement(mark, "title").text = sentence
            if len(self.sentences) <= MOST_LINES:
                SubElement(mark, "line", x1=x, x2=x, y1=str(head), y2=str(height))
            SubElement(mark, "circle", cx=x, cy=str(head), r="4", fill=self._stroke_color)
        return group


class Band(leather.Shape):  # type: ignore[misc]
    """The area inside a series of points."""

    _fill_color = BAND  # leather's legend reads this name

    def validate_series(self, series: Any) -> None:
        """Any series of numbers will do."""

    def to_svg(
        self, width: float, height: float, x_scale: Any, y_scale: Any, series: Any, palette: Any
    ) -> Element:
        corners = (
            f"{x_scale.project(point.x, 0, width)},{y_scale.project(point.y, height, 0)}"
            for point in series.data()
        )
        return Element("polygon", {"class": "band"}, points=" ".join(corners), fill=BAND)


def estimate_chart(points: list[Point], marks: Sequence[Alert], axis: Axis, name: str) -> Markup:
    """Each period is a level step, so that even one alone shows."""
    estimated = [(x, p.estimated) for p in points if p.estimated for x in (p.start, p.end)]
    measured = [(x, p.measured and p.measured.value) for p in points for x in (p.start, p.end)]
    lowest = min(figure.value for p in points for figure in (p.estimated, p.measured) if figure)
    bottom = max(math.floor((lowest - 0.04) * 10) / 10, 0)
    ticks = [round(1 - tick, 3) for tick in round_numbers(1 - bottom, 5) if tick <= 1.001 - bottom]
    chart = _time_line(1.0, ticks, "{:.2f}".format, axis, bottom)
    # An estimate that is taken on trust has a band as wide as the chart.
    banded = [
        (x, p.estimated)
        for p in points
        if p.estimated and p.is_calibrated
        for x in (p.start, p.end)
    ]
    if banded:
        edge = [(x, min(figure.value + figure.band, 1)) for x, figure in banded]
        edge += [(x, max(figure.value - figure.band, bottom)) for x, figure in reversed(banded)]
        chart.add_series(leather.Series(edge, name="95% band"), Band())
    if estimated:
        line = [(x, figure.value) for x, figure in estimated]
        chart.add_line(line, name="estimated", stroke_color=ESTIMATE, width=1.5)
    if any(point.measured for point in points):
        chart.add_line(measured, name="measured", stroke_color=MODEL)
    _mark(chart, marks, axis, bottom)
    return _in_both_widths(chart, axis, 380, f"Estimated and measured {name}")


def accuracy_chart(history: list[dict[str, Any]], marks: Sequence[Alert], axis: Axis) -> Markup:
    chart = _time_line(1.0, [0, 0.25, 0.5, 0.75, 1], "{:.0%}".format, axis)
    for name, key, colour in [
        ("commonest label", "majority", BASELINE),
        ("last label", "no_change", OTHER_BASELINE),
    ]:
        points = _smoothed(history, axis, lambda period: period["baselines"][key])  # noqa: B023
        chart.add_line(points, name=name, stroke_color=colour, width=1.25)
    points = _smoothed(history, axis, lambda period: period["accuracy"])
    chart.add_line(points, name="model", stroke_color=MODEL)
    _mark(chart, marks, axis)
    return _in_both_widths(chart, axis, 400, "Accuracy over time")


def loss_chart(history: list[dict[str, Any]], marks: Sequence[Alert], axis: Axis) -> Markup:
    points = _smoothed(history, axis, lambda period: period["log_loss"])
    baseline = _smoothed(history, axis, lambda period: period["baselines"]["log_loss"])
    # The first labels are met with no prediction at all, and their loss would flatten the rest.
    settled = [loss for line in (points, baseline) for _, loss in line[len(line) > 4 :]]
    ticks = round_numbers(max(0.01, *settled), 4)
    points, baseline = ([(x, min(y, ticks[-1])) for x, y in line] for line in (points, baseline))
    chart = _time_line(ticks[-1], ticks, "{:4g}".format, axis)
    chart.add_line(baseline, name="class shares", stroke_color=BASELINE, width=1.25)
    chart.add_line(points, name="model", stroke_color=MODEL)
    _mark(chart, marks, axis)
    return _in_both_widths(chart, axis, 340, "Log loss over time")


def alerts_chart(marks: Sequence[Alert], axis: Axis) -> Markup:
    """The time line alone, for a stream with no labels."""
    chart = _time_line(1.0, [0], lambda value: "", axis)
    _mark(chart, marks, axis)
    return _in_both_widths(chart, axis, 220, "Alerts over time")


def precision_recall_chart(
    curve: list[tuple[float, float]], table: list[tuple[float, float]], share: float
) -> Markup:
    """The table's thresholds are dots on the curve. `share` is the precision of a guess."""
    chart = _square("recall", "precision")
    chart.add_line([(0, share), (1, share)], name="chance", stroke_color=OTHER_BASELINE, width=1.25)
    chart.add_line(curve, name="model", stroke_color=MODEL)
    if table:
        chart.add_dots(table, name="thresholds", fill_color=BASELINE, radius=3.5)
    return _svg(chart, 460, 400, "Precision against recall")


def calibration_chart(bins: list[dict[str, Any]]) -> Markup:
    chart = _square("stated confidence", "accuracy")
    chart.add_line([(0, 0), (1, 1)], name="ideal", stroke_color=OTHER_BASELINE, width=1.25)
    most = max(row["count"] for row in bins)
    chart.add_dots(
        [(min(row["confidence"], 1), row["accuracy"]) for row in bins],
        name="model",
        fill_color=MODEL,
        radius=lambda point: 2.5 + 7 * math.sqrt(bins[point.i]["count"] / most),
    )
    return _svg(chart, 460, 400, "Calibration")


def _square(across: str, up: str) -> Any:
    chart = leather.Chart()
    chart.set_x_scale(Span(1))
    chart.set_y_scale(Span(1))
    ticks = [0, 0.25, 0.5, 0.75, 1]
    chart.add_x_axis(ticks, lambda value, *_: f"{value:.0%}", across)
    chart.add_y_axis(ticks, lambda value, *_: f"{value:.0%}", up)
    return chart


def _smoothed(
    history: list[dict[str, Any]], axis: Axis, rate: Callable[[dict[str, Any]], float]
) -> list[tuple[float, float]]:
    """Periods joined into points that each stand for enough labels, placed at their middles."""
    labelled = sum(period["labelled"] for period in history)
    enough = max(labelled / MOST_POINTS, min(FEWEST_LABELS, labelled / 2))
    groups: list[list[dict[str, Any]]] = []
    count, left = enough, labelled
    for period in history:
        if count >= enough and (left >= enough / 2 or not groups):
            groups.append([])
            count = 0
        groups[-1].append(period)
        count, left = count + period["labelled"], left - period["labelled"]
    return [
        (
            axis.position(group[len(group) // 2]["at"]),
            sum(rate(p) * p["labelled"] for p in group) / sum(p["labelled"] for p in group),
        )
        for group in groups
    ]


def _time_line(
    top: float, ticks: list[float], show: Callable[[float], str], axis: Axis, bottom: float = 0
) -> Any:
    chart = leather.Chart()
    chart.set_x_scale(Span(axis.length))
    chart.set_y_scale(
        Span(top + (top - bottom) * 0.15, bottom)
    )  # the room on top is for the alerts
    chart.add_y_axis(ticks, lambda value, *_: show(value))
    return chart


def _mark(chart: Any, marks: Sequence[Alert], axis: Axis, height: float = 0) -> None:
    """`height` is any value on the chart's scale."""
    for kind in reversed(ALERT_COLOURS):
        if alerts := [alert for alert in marks if alert.kind == kind]:
            series = leather.Series(
                [(axis.position(alert.at), height) for alert in alerts], name=f"{kind} alert"
            )
            chart.add_series(series, AlertMarks(kind, [str(alert)[:300] for alert in alerts]))


def _in_both_widths(chart: Any, axis: Axis, height: int, label: str) -> Markup:
    both = Markup()
    for name, width, most_ticks in ("wide", WIDE, 8), ("narrow", NARROW, 3):
        ticks = axis.ticks(most_ticks)
        chart.add_x_axis(list(ticks), lambda value, *_: ticks[value], axis.name)  # noqa: B023
        both += _svg(chart, width, height - (WIDE - width) // 15, label, name)
    return both


def _svg(chart: Any, width: int, height: int, label: str, name: str = "") -> Markup:
    margin = int(width * leather.theme.margin) - 18  # leather's margins are wider than we need
    box = f"{margin} {margin} {width - 2 * margin} {height - 2 * margin}"
    svg = Element("svg", {"viewBox": box, "role": "img", "aria-label": label, "class": name})
    svg.append(chart.to_svg_group(width, height))
    return Markup(tostring(svg, encoding="unicode"))  # ElementTree has escaped all text
