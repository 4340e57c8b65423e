"""How a run went, as plain data and as text."""

from typing import TYPE_CHECKING, Any

from streamnb.cli.terminal import say, say_table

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


def print_summary(summary: dict[str, Any]) -> None:
    say(
        "{model}: {events:,} events, {labelled:,} labelled, {rejected:,} rejected, "
        "{alerts:,} drift alert{s}".format(**summary, s="" if summary["alerts"] == 1 else "s")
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
