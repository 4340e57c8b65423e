"""How a run went, as plain data and as text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from streamnb.cli.terminal import counted, say, say_table, warn
from streamnb.scoring.figures import BLIND_SPOT, NAMES, values_of
from streamnb.scoring.verdict import lead, verdict

if TYPE_CHECKING:
    from streamnb.drift import Alert
    from streamnb.scorer import Scorer

SHOWN_CLASSES = 30
UNCALIBRATED = "With no label to check them by, these estimates trust the model's own confidence."


def summary_of(
    scorer: "Scorer",
    alerts: Sequence["Alert"],
    ranked: Sequence[Any],
    rejected: int = 0,
    alert_count: int = 0,
) -> dict[str, Any]:
    """`alerts` may be only the latest of `alert_count`. `ranked` names features by importance."""
    from streamnb.scoring.health import health_of

    health = health_of(scorer, alerts)
    suspects = health.suspects(alerts, ranked)
    return {
        "model": None if scorer.model is None else type(scorer.model).__name__,
        "events": scorer.events,
        "rejected": rejected,
        "alerts": max(alert_count, len(alerts)),
        "incidents": max((alert.incident for alert in alerts), default=0),
        **scorer.summary(),
        "classes": scorer.metrics.by_class(),
        "health": {
            "status": health.status,
            "since": health.since,
            "features": suspects,
            "message": f"{health.sentence} {health.advice(suspects)}".strip(),
            "events": health.events,
            "calibrated": scorer.performance.is_calibrated,
            "estimated": values_of(health.estimated, with_bands=True),
            "measured": values_of(health.measured) if health.measured["accuracy"] else None,
        },
    }


def note_odd_classes(summary: dict[str, Any]) -> None:
    """Point out labels that were learned, but were probably not meant as classes."""
    from streamnb._kernels.values.spelling import NO_NUMBER

    classes = [label for label, scores in summary["classes"].items() if scores["support"]]
    if classes and summary["positive"] not in (None, *classes):
        warn(f"note: no label was {summary['positive']!r}, the class given to --positive")
    for label in classes:
        if label == "None" or label in NO_NUMBER:
            warn(f"note: {label!r} is learned as a class: if it means no label, leave it empty")
    are_scattered = len(classes) * 2 > summary["labelled"] or float in map(type, classes)
    if len(classes) > SHOWN_CLASSES and are_scattered:
        warn(
            f"note: {summary['labelled']:,} labels make {len(classes):,} classes. streamnb "
            "predicts classes, not quantities: if the target is one, group it into a few ranges"
        )


def print_summary(summary: dict[str, Any]) -> None:
    counts = [
        counted(summary["events"], "event"),
        "{labelled:,} labelled, {rejected:,} rejected".format(**summary),
        counted(summary["incidents"], "drift incident"),
    ]
    say((f"{summary['model']}: " if summary["model"] else "") + ", ".join(counts))
    print_measures(summary)
    print_health(summary["health"])


def print_health(health: dict[str, Any]) -> None:
    say()
    estimated, measured = health["estimated"], health["measured"] or {}
    rows = [
        (
            name,
            rate(estimated[key]),
            f"+/- {rate(estimated[key + '_band'])}" if health["calibrated"] else "",
            rate(measured.get(key)),
        )
        for key, name in NAMES.items()
        if estimated[key] is not None
    ]
    if rows:
        say_table(
            [(f"last {counted(health['events'], 'event')}", "estimated", "", "measured"), *rows],
            "<>>>",
        )
        say(BLIND_SPOT if health["calibrated"] else f"{UNCALIBRATED} {BLIND_SPOT}")
        say()
    say(health["message"])


def print_measures(summary: dict[str, Any]) -> None:
    if figures := (measures(summary) if summary["labelled"] else []) + decisions(summary):
        say()
        say_table(figures, "<><")
    if not summary["labelled"]:
        return
    if sentence := verdict(summary):
        say(sentence)
    classes = sorted(summary["classes"].items(), key=lambda item: -item[1]["support"])
    rows = [
        (label, rate(scores["precision"]), rate(scores["recall"]), f"{scores['support']:,}")
        for label, scores in classes[:SHOWN_CLASSES]
    ]
    say()
    say_table([("class", "precision", "recall", "rows"), *rows], "<>>>")
    if len(classes) > SHOWN_CLASSES:
        say(f"--json prints all {len(classes):,} classes.")


def measures(summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Those that suit the stream come first."""
    baselines = summary["baselines"]
    groups: dict[str, list[tuple[str, Any, str]]] = {
        "accuracy": [
            ("accuracy", summary["accuracy"], ""),
            ("majority baseline", baselines["majority"], "guessing the commonest label"),
            ("no-change baseline", baselines["no_change"], "guessing the last label"),
        ],
        "loss": [
            ("log loss", summary["log_loss"], ""),
            ("log loss baseline", baselines["log_loss"], "giving the class shares so far"),
        ],
        "ranking": [
            ("ROC AUC", summary["roc_auc"], f"of the class {summary['positive']!r:.40}"),
            ("average precision", summary["pr_auc"], ""),
        ],
        "balance": [
            ("balanced accuracy", summary["balanced_accuracy"], ""),
            ("macro F1", summary["macro_f1"], ""),
        ],
    }
    if summary["log_loss"] is None:
        groups["loss"] = []
    order = dict.fromkeys(
        [lead(summary, summary["classes"]), "loss", "ranking", "balance", "accuracy"]
    )
    rows = [row for name in order for row in groups[name]]
    return [(name, rate(value), note) for name, value, note in rows if value is not None]


def decisions(summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    rows = []
    if flags := summary.get("flags"):
        rows += [
            ("flagged", rate(flags["share"]), f"{flags['count']:,} as {summary['positive']!r:.40}"),
            ("precision of flags", rate(flags["precision"]), ""),
            ("recall of flags", rate(flags["recall"]), ""),
        ]
    if abstention := summary.get("abstention"):
        rows += [
            ("answered", rate(abstention["answered"]), ""),
            ("accuracy of answers", rate(abstention["accuracy"]), ""),
        ]
    return rows


def rate(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
