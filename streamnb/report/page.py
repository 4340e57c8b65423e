"""Gathers what the report shows, each part cut to a fixed size, and fills the template."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jinja2

from streamnb.drift import Alert, incidents
from streamnb.drift.alert import to_the_minute
from streamnb.models.base import BayesClassifier
from streamnb.report import charts
from streamnb.report.axes import axis_for
from streamnb.report.estimates import performance_points
from streamnb.report.thresholds import precision_recall, threshold_table
from streamnb.report.top_features import Trait, top_features
from streamnb.scorer import Scorer
from streamnb.scoring.figures import BLIND_SPOT, NAMES, figures_of
from streamnb.scoring.health import Health, health_of
from streamnb.scoring.importance import ranked_features
from streamnb.scoring.learners import final_estimator, model_name
from streamnb.scoring.time import iso_time
from streamnb.scoring.verdict import lead, verdict

MOST_ALERTS = 200
MOST_INCIDENTS = 50
MOST_DESCRIBED = 3  # features, on the first screen
MOST_CARDS = 24
MOST_BINS = 12
MOST_CLASSES = 26
MOST_TRAITS = 5
LONGEST_NAME = 80


def write_report(
    path: str | os.PathLike[str],
    scorer: Scorer,
    alerts: Iterable[Alert] | None = None,
    *,
    title: str = "streamnb",
    note: str = "",
    headline: str = "",
    alert_count: int | None = None,
    importance: Sequence[Any] | None = None,
) -> None:
    """Write one page that needs no network and no scripts.

    `alerts` defaults to those the scorer holds. If only the latest were kept, `alert_count` says
    how many there were in all. `importance` names the features, the most important first, in
    place of the report's own ranking. `headline` replaces the sentence on what was scored.
    """
    alerts = list(scorer.alerts if alerts is None else alerts)
    overall = scorer.summary()
    ranked = ranked_features(scorer, alerts) if importance is None else importance
    health = health_of(scorer, alerts)
    suspects = health.suspects(alerts, ranked)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("streamnb.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = _name, _share, _points, _number, _count, _threshold
    environment.filters["minute"] = to_the_minute
    environment.filters |= {function.__name__[1:]: function for function in filters}
    page = environment.get_template("report.html").render(
        title=title,
        note=note,
        headline=headline,
        model=model_name(scorer.model),
        events=scorer.events,
        monitored=scorer.monitor is not None,
        overall=overall,
        lead=lead(overall, scorer.metrics.by_class()),
        verdict=verdict(overall),
        period=_period(scorer),
        ranking=_ranking(scorer) if overall["roc_auc"] is not None else None,
        alerts=alerts[-MOST_ALERTS:],
        alert_count=len(alerts) if alert_count is None else alert_count,
        health=health,
        advice=health.advice(suspects) if scorer.monitor else "",
        suspects=_latest_of(suspects[:MOST_DESCRIBED], alerts) if health.status == "worse" else [],
        **_performance(scorer),
        **_changes(alerts, ranked),
        **_time_lines(scorer, _marks(alerts, ranked), health),
        **_classes(scorer),
    )
    # JSON can hold half a surrogate pair, which UTF-8 can't.
    Path(path).write_text(page, encoding="utf-8", errors="backslashreplace")


def _latest_of(features: Sequence[Any], alerts: list[Alert]) -> list[Alert]:
    latest = {alert.feature: alert for alert in alerts if alert.kind == "feature"}
    return [latest[name] for name in features]


def _time_lines(scorer: Scorer, marks: list[Alert], health: Health) -> dict[str, Any]:
    history = scorer.metrics.history()
    axis = axis_for(scorer.clock, max([scorer.events, 1, *(alert.at for alert in marks)]))
    points = performance_points(scorer.performance, health.metric, axis)
    estimate = points and charts.estimate_chart(points, marks, axis, NAMES[health.metric])
    if not history:
        time_line = marks and not estimate and charts.alerts_chart(marks, axis)
        return {"estimate": estimate, "accuracy": None, "time_line": time_line}
    return {
        "estimate": estimate,
        "accuracy": charts.accuracy_chart(history, marks, axis),
        "loss": scorer.metrics.has_probabilities and charts.loss_chart(history, marks, axis),
    }


def _marks(alerts: list[Alert], ranked: Sequence[Any]) -> list[Alert]:
    """Of each incident, one alert of each kind: that of the error rate, or else the leading one."""
    leads: dict[tuple[int, str], Alert] = {}
    for incident in incidents(alerts, ranked):
        for alert in sorted(incident.alerts, key=lambda alert: alert.change != "rate"):
            leads.setdefault((incident.number, alert.kind), alert)
    return [*leads.values()][-MOST_ALERTS:]


def _performance(scorer: Scorer) -> dict[str, Any]:
    performance = scorer.performance
    reference = performance.reference
    has_labels = reference is not None and reference.any()
    return {
        "metric_names": NAMES,
        "blind_spot": BLIND_SPOT,
        "reference": figures_of(reference, performance.view) if has_labels else None,
        "is_calibrated": performance.is_calibrated,
    }


def _period(scorer: Scorer) -> list[str | None]:
    start = scorer.clock.time_of(0)
    return [] if start is None else [iso_time(start), iso_time(scorer.clock.latest)]


def _ranking(scorer: Scorer) -> dict[str, Any]:
    ranking = scorer.metrics.ranking
    assert ranking is not None
    table = threshold_table(ranking, scorer.options.threshold)
    positives, negatives = ranking.at(0.0)
    share = positives / (positives + negatives)
    dots = [(row.recall, row.precision) for row in table if row.flagged]
    return {
        "positives": positives,
        "share": share,
        "table": table,
        "chosen": scorer.options.threshold,
        "chart": charts.precision_recall_chart(precision_recall(ranking), dots, share),
    }


def _changes(alerts: list[Alert], ranked: Sequence[Any]) -> dict[str, Any]:
    """The incidents, and a card for the latest alert of each feature and of the model's outputs."""
    latest = {(alert.kind, alert.subject): alert for alert in alerts if alert.kind != "performance"}
    places = {name: place for place, name in enumerate(ranked)}
    ordered = sorted(
        latest.values(),
        key=lambda a: (a.kind == "feature", places.get(a.feature, len(places)), -a.at),
    )
    cards = [(alert, _bars(alert)) for alert in ordered[:MOST_CARDS]]
    return {
        "incidents": incidents(alerts, ranked)[-MOST_INCIDENTS:],
        "incident_count": max((alert.incident for alert in alerts), default=0),
        "cards": cards,
        "card_count": len(latest),
    }


def _bars(alert: Alert) -> list[tuple[str, float, float]]:
    if alert.level is None:
        return list(alert.bins) or [(alert.measure, alert.before, alert.after)] * alert.is_share
    return sorted(alert.bins, key=lambda row: (row[0] != alert.level, -max(row[1:])))[:MOST_BINS]


def _classes(scorer: Scorer) -> dict[str, Any]:
    by_class = scorer.metrics.by_class()
    labels, counts = scorer.metrics.confusion()
    common = sorted(range(len(labels)), key=lambda slot: -by_class[labels[slot]]["support"])
    shown = sorted(common[:MOST_CLASSES], key=lambda slot: str(labels[slot]))
    bins = scorer.metrics.calibration() if scorer.metrics.has_probabilities else []
    return {
        "class_count": len(by_class),
        "confusion": [
            (labels[row], [counts[row][column] for column in shown], by_class[labels[row]])
            for row in shown
        ],
        "calibration": bins and charts.calibration_chart(bins),
        "calibration_error": sum(b["count"] * abs(b["confidence"] - b["accuracy"]) for b in bins)
        / max(sum(b["count"] for b in bins), 1),
        "traits": _traits(scorer),
    }


def _traits(scorer: Scorer) -> dict[Any, list[Trait]]:
    model, sampled = final_estimator(scorer.model), scorer.sample.events
    if not isinstance(model, BayesClassifier):
        return {}
    weights = model.class_counts
    learned = sorted(filter(sampled.get, weights), key=lambda label: -weights[label])[:MOST_CLASSES]
    events = {label: sampled[label] for label in sorted(learned, key=str)}
    return top_features(scorer.model, events, MOST_TRAITS)


def _name(value: Any, longest: int = LONGEST_NAME) -> str:
    text = str(value)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _share(value: float | None) -> str:
    return "none" if value is None else f"{value:.1%}"


def _threshold(probability: float) -> str:
    return f"{probability:.7f}".rstrip("0").rstrip(".")


def _points(share: float) -> str:
    return "<1" if 0 < share < 0.005 else f"{100 * share:.0f}"


def _number(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"


def _count(value: int) -> str:
    return f"{value:,}"
