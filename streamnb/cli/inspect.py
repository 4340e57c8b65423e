"""`streamnb inspect`: what a saved model has learned."""

import heapq
import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import streamnb
from streamnb.cli.terminal import counted, say, say_json, say_table

SHOWN_CLASSES = 20
SHOWN_FEATURES = 100
SHOWN_ENTRIES = 4


def inspect(
    file: Annotated[Path, Argument(metavar="MODEL", help="A saved model.")],
    json: Annotated[bool, Option("--json", help="Print all the statistics as JSON.")] = False,
) -> None:
    """Show a saved model's settings, classes and statistics."""
    model = streamnb.load(file)
    name, settings = type(model).__name__, model._get_params()
    counts, summary = dict(model.class_counts), model.summary()
    if json:
        say_json({"model": name, "settings": settings, "class_counts": counts, "summary": summary})
        return

    say(f"{name}({', '.join(f'{key}={value!r}' for key, value in settings.items())})")
    if not (total := sum(counts.values())):
        say("It has learned nothing yet.")
        return
    classes = heapq.nlargest(SHOWN_CLASSES, counts, key=counts.__getitem__)
    shares = [(label, weight(counts[label]), f"{counts[label] / total:.1%}") for label in classes]
    say()
    say_table([("class", "weight", "share"), *shares], "<>>")

    features = list(dict.fromkeys(feature for label in summary for feature in summary[label]))
    rows = [("feature", "class", "learned")]
    for feature in features[:SHOWN_FEATURES]:
        having = [label for label in classes if feature in summary.get(label, {})]
        rows += [
            ("" if at else feature, label, described(summary[label][feature]))
            for at, label in enumerate(having)
        ]
    say()
    say_table(rows, "<<<")
    if len(features) > SHOWN_FEATURES or len(counts) > SHOWN_CLASSES:
        say()
        everything = f"{counted(len(counts), 'class')} and {counted(len(features), 'feature')}"
        say(f"--json prints everything: {everything}.")


def weight(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 or count.is_integer() else f"{count:.3g}"


def described(statistics: dict[str, Any]) -> str:
    parts = []
    if statistics.get("mean") is not None:
        spread = "" if statistics["std"] is None else f", sd {statistics['std']:.5g}"
        parts.append(f"mean {statistics['mean']:.5g}{spread}")
    elif "count" in statistics:
        parts.append(f"count {weight(float(statistics['count']))}")
    for kind in ("levels", "words"):
        entries = statistics.get(kind, {})
        if total := math.fsum(entries.values()):
            common = heapq.nlargest(SHOWN_ENTRIES, entries, key=entries.__getitem__)
            shares = ", ".join(f"{entry!s:.30} {entries[entry] / total:.0%}" for entry in common)
            more = f" ({len(entries):,} {kind})" if len(entries) > SHOWN_ENTRIES else ""
            parts.append(shares + more)
    if slopes := statistics.get("slopes"):
        terms = " ".join(f"{slope:+.5g} * {parent!s:.30}" for parent, slope in slopes.items())
        parts.append(f"about {statistics['intercept']:.5g} {terms}")
    if given := statistics.get("given"):
        parents = dict.fromkeys([*given[0]["when"], *given[0].get("slopes", ())])
        parts.append(f"depends on {', '.join(f'{parent!s:.30}' for parent in parents)}")
    return "; ".join(parts)
