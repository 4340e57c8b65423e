"""The report's charts, as inline SVG."""

import math
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from markupsafe import Markup

from streamnb.drift import Alert

MODEL, BASELINE, OTHER_BASELINE = "#1d5fbf", "#6b7280", "#b6bcc6"
ALERT_COLOURS = {"error": "#d02f2f", "feature": "#d98a00", "prediction": "#8b3fc7"}
MOST_POINTS = 128
MOST_LINES = 20  # for one kind of alert: more would hide the curves
WIDE, NARROW = 1100, 420  # a time line is drawn twice, and the style shows the one that fits
FEWEST_LABELS = 40  # in a point, or the line is mostly noise


class Span(leather.Linear):  # type: ignore[misc]
    """An axis from 0 to exactly `top`, which leather's own would round up."""

    def __init__(self, top: float) -> None:
        super().__init__(0, top)
        self.top = top

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * value / self.top, 1)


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
        head = {"error": 0, "feature": 9, "prediction": 18}[self.kind]
        for point, sentence in zip(series.data(), self.sentences, strict=True):
            x = f"{x_scale.project(point.x, 0, width):.1f}"
            mark = SubElement(group, "g", {"class": "mark"})
            SubElement(mark, "title").text = sentence
            if len(self.sentences) <= MOST_LINES:
                SubElement(mark, "line", x1=x, x2=x, y1=str(head), y2=str(height))
            SubElement(mark, "circle", cx=x, cy=str(head), r="4", fill=self._stroke_color)
        return group


def accuracy_chart(history: list[dict[str, Any]], marks: Sequence[Alert], events: int) -> Markup:
    chart = _time_line(1.0, [0, 0.25, 0.5, 0.75, 1], "{:.0%}".format, events)
    for name, key, colour in [
        ("commonest label", "majority", BASELINE),
        ("last label", "no_change", OTHER_BASELINE),
    ]:
        points = _smoothed(history, lambda period: period["baselines"][key])  # noqa: B023
        chart.add_line(points, name=name, stroke_color=colour, width=1.25)
    points = _smoothed(history, lambda period: period["accuracy"])
    chart.add_line(points, name="model", stroke_color=MODEL)
    _mark(chart, marks)
    return _in_both_widths(chart, events, 400, "Accuracy over time")


def loss_chart(
    history: list[dict[str, Any]], baseline: float, marks: Sequence[Alert], events: int
) -> Markup:
    points = _smoothed(history, lambda period: period["log_loss"])
    ticks = _ticks(max(baseline, 0.01, *(loss for _, loss in points)), 4)
    chart = _time_line(ticks[-1], ticks, "{:4g}".format, events)
    flat = [(0, baseline), (events, baseline)]
    chart.add_line(flat, name="baseline", stroke_color=BASELINE, width=1.25)
    chart.add_line(points, name="model", stroke_color=MODEL)
    _mark(chart, marks)
    return _in_both_widths(chart, events, 340, "Log loss over time")


def alerts_chart(marks: Sequence[Alert], events: int) -> Markup:
    """The time line alone, for a stream with no labels."""
    chart = _time_line(1.0, [0], lambda value: "", events)
    _mark(chart, marks)
    return _in_both_widths(chart, events, 220, "Alerts over time")


def calibration_chart(bins: list[dict[str, Any]]) -> Markup:
    chart = leather.Chart()
    chart.set_x_scale(Span(1))
    chart.set_y_scale(Span(1))
    ticks = [0, 0.25, 0.5, 0.75, 1]
    chart.add_x_axis(ticks, lambda value, *_: f"{value:.0%}", "stated confidence")
    chart.add_y_axis(ticks, lambda value, *_: f"{value:.0%}", "accuracy")
    chart.add_line([(0, 0), (1, 1)], name="ideal", stroke_color=OTHER_BASELINE, width=1.25)
    most = max(row["count"] for row in bins)
    chart.add_dots(
        [(min(row["confidence"], 1), row["accuracy"]) for row in bins],
        name="model",
        fill_color=MODEL,
        radius=lambda point: 2.5 + 7 * math.sqrt(bins[point.i]["count"] / most),
    )
    return _svg(chart, 460, 400, "Calibration")


def _smoothed(
    history: list[dict[str, Any]], rate: Callable[[dict[str, Any]], float]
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
            group[len(group) // 2]["at"],
            sum(rate(p) * p["labelled"] for p in group) / sum(p["labelled"] for p in group),
        )
        for group in groups
    ]


def _ticks(top: float, most: int) -> list[float]:
    """Round numbers from 0 to `top` or just beyond."""
    unit = 10.0 ** math.floor(math.log10(top / most))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * most >= top * (1 - 1e-9))
    return [index * step for index in range(math.ceil(top / step) + 1)]


def _time_line(top: float, ticks: list[float], show: Callable[[float], str], events: int) -> Any:
    chart = leather.Chart()
    chart.set_x_scale(Span(events))
    chart.set_y_scale(Span(top * 1.15))  # the room on top is for the alerts
    chart.add_y_axis(ticks, lambda value, *_: show(value))
    return chart


def _mark(chart: Any, marks: Sequence[Alert]) -> None:
    for kind in reversed(ALERT_COLOURS):
        if alerts := [alert for alert in marks if alert.kind == kind]:
            series = leather.Series([(alert.at, 0) for alert in alerts], name=f"{kind} alert")
            chart.add_series(series, AlertMarks(kind, [str(alert)[:300] for alert in alerts]))


def _in_both_widths(chart: Any, events: int, height: int, label: str) -> Markup:
    both = Markup()
    for name, width, most_ticks in ("wide", WIDE, 8), ("narrow", NARROW, 3):
        ticks = [tick for tick in _ticks(events, most_ticks) if tick <= events and tick % 1 == 0]
        chart.add_x_axis(ticks, lambda value, *_: f"{value:,.0f}", "event")
        both += _svg(chart, width, height - (WIDE - width) // 15, label, name)
    return both


def _svg(chart: Any, width: int, height: int, label: str, name: str = "") -> Markup:
    margin = int(width * leather.theme.margin) - 18  # leather's margins are wider than we need
    box = f"{margin} {margin} {width - 2 * margin} {height - 2 * margin}"
    svg = Element("svg", {"viewBox": box, "role": "img", "aria-label": label, "class": name})
    svg.append(chart.to_svg_group(width, height))
    return Markup(tostring(svg, encoding="unicode"))  # ElementTree has escaped all text
