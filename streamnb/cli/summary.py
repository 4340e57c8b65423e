"""How a run went, as plain data and as text."""

from typing import TYPE_CHECKING, Any

from streamnb.cli.terminal import counted, say, say_table, warn

if TYPE_CHECKING:
    from streamnb.scorer import Scorer

SHOWN_CLASSES = 30


def summary_of(scorer: "Scorer", rejected: int = 0, alerts: int = 0) -> dict[str, Any]:
    return {
        "model": type(scorer.model).__name__,
        "events": scorer.events,
        "rejected": rejected,
        "alerts": alerts,
        **scorer.metrics.overall(),
        "classes": scorer.metrics.by_class(),
    }


def note_odd_classes(summary: dict[str, Any]) -> None:
    """Point out labels that were learned, but were probably not meant as classes."""
    from streamnb.sources.spelling import NO_NUMBER

    classes = [label for label, scores in summary["classes"].items() if scores["support"]]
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
    say(
        "{model}: {}, {labelled:,} labelled, {rejected:,} rejected, {}".format(
            counted(summary["events"], "event"),
            counted(summary["alerts"], "drift alert"),
            **summary,
        )
    )
    if not summary["labelled"]:
        return
    baselines = summary["baselines"]
    say()
    say_table(
        [
            ("accuracy", rate(summary["accuracy"]), ""),
            ("log loss", rate(summary["log_loss"]), ""),
            ("majority baseline", rate(baselines["majority"]), "guessing the commonest label"),
            ("no-change baseline", rate(baselines["no_change"]), "guessing the last label"),
        ],
        "<><",
    )
    if summary["accuracy"] <= max(baselines.values()):
        say("The model does no better than a baseline.")
    classes = sorted(summary["classes"].items(), key=lambda item: -item[1]["support"])
    rows = [
        (label, rate(scores["precision"]), rate(scores["recall"]), f"{scores['support']:,}")
        for label, scores in classes[:SHOWN_CLASSES]
    ]
    say()
    say_table([("class", "precision", "recall", "rows"), *rows], "<>>>")
    if len(classes) > SHOWN_CLASSES:
        say(f"--json prints all {len(classes):,} classes.")


def rate(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
