"""Whether the model is still good, since when it isn't, and which features to look at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from streamnb._kernels.scoring.figures import SHAPE
from streamnb.drift import Alert
from streamnb.drift.alert import to_the_minute
from streamnb.scoring.figures import NAMES, WATCHED, Figure, figure_of, figures_of
from streamnb.scoring.performance import USUAL_PERIOD, Period, joint_estimate
from streamnb.scoring.performance_watch import LEAST_POSITIVES
from streamnb.scoring.time import iso_time
from streamnb.scoring.verdict import LOPSIDED

if TYPE_CHECKING:
    from streamnb.scorer import Scorer

LEAST_DROP = 0.02
LEAST_SCORE = 4.5  # standard errors, for the greatest drop of hundreds
PLAUSIBLE = 3.0  # how much less log likely than the best an onset may be
LATEST_SHARE = 0.1  # of the events, which stand for the present where nothing has fallen
NAMED_FEATURES = 5


@dataclass
class Health:
    """`estimated` and `measured` are the figures of the `events` from the event `start` on."""

    status: Literal["good", "worse", "unknown"]
    sentence: str
    metric: str
    start: int
    events: int
    estimated: dict[str, Figure | None]
    measured: dict[str, Figure | None]
    since: int | None = None

    def suspects(self, alerts: Sequence[Alert], ranked: Sequence[Any]) -> list[Any]:
        """The features that changed, from about when the model got worse, most important first."""
        first = 0 if self.since is None else self.since - USUAL_PERIOD
        changed = {a.feature: None for a in alerts if a.kind == "feature" and a.at >= first}
        return [*dict.fromkeys([*(name for name in ranked if name in changed), *changed])]

    def advice(self, suspects: Sequence[Any]) -> str:
        if len(suspects) == 1:
            name = str(suspects[0])[:40]
            is_worse = self.status == "worse"
            return f"Look at {name}, which changed." if is_worse else f"Only {name} changed."
        rest = len(suspects) - NAMED_FEATURES
        names = ", ".join(str(name)[:40] for name in suspects[:NAMED_FEATURES])
        names += f" and {rest:,} more" if rest > 0 else ""
        if self.status != "worse":
            return f"These features changed, the most important first: {names}." if names else ""
        if names:
            return f"Look at these features, which changed, the most important first: {names}."
        return "No feature changed then, so look at the labels and at what the features mean."


def health_of(scorer: "Scorer", alerts: Sequence[Alert] = ()) -> Health:
    performance = scorer.performance
    periods, view, reference = performance.all_periods(), performance.view, performance.reference
    measured = [performance.measured(period) for period in periods]
    estimated = [period.estimated for period in periods]

    def since(at: int, status: Any, sentence: str, metric: str, onset: int | None = None) -> Health:
        shown = figures_of(joint_estimate(periods[at:]), view), _figures(measured[at:], view)
        events = sum(period.events for period in periods[at:])
        start = periods[at].start if periods else 0
        return Health(status, sentence, metric, start, events, *shown, onset)

    def worse(at: int, onset: int, metric: str, kind: str, before: float, after: float) -> Health:
        time = iso_time(scorer.clock.time_of(onset))
        when = f"event {onset:,}" if time is None else to_the_minute(time)
        sentence = (
            f"The model {'looks' if kind else 'has been'} worse since about {when}: "
            f"its {kind}{NAMES[metric]} fell from {before:.3f} to {after:.3f}."
        )
        return since(at, "worse", sentence, metric, onset)

    metrics = _leading_metrics([*estimated, *measured], view)
    for metric in metrics:
        if drop := _lasting_drop(reference, measured, metric, view):
            before, afters = drop
            onset = _onset([periods[at] for at in afters], alerts)
            at = min(afters, key=lambda at: abs(periods[at].start - onset))
            return worse(at, onset, metric, "", before, afters[at])
    if (fall := performance.watch.marks.fall) and periods:
        at = sum(period.start + period.events <= fall.since for period in periods[:-1])
        now = _figures(estimated[at:], view)[fall.metric]
        # Labels for most of those events would have shown a true fall.
        if now and 2 * sum(p.labelled for p in periods[at:]) < sum(p.events for p in periods[at:]):
            return worse(at, fall.since, fall.metric, "estimated ", fall.before, now.value)
    ends = np.cumsum([period.events for period in periods])
    latest = max(LATEST_SHARE * scorer.events, USUAL_PERIOD)
    at = int(np.sum(ends <= ends[-1:] - latest))
    health = since(at, "unknown", "", metrics[0])
    has_past = len(periods) > 1 or (reference is not None and reference.any())
    health.status, health.sentence = _steady(scorer, health, periods, has_past)
    return health


def _steady(
    scorer: "Scorer", health: Health, periods: list[Period], has_past: bool
) -> tuple[Any, str]:
    name, overall = NAMES[health.metric], scorer.metrics.overall()
    measured, estimated = health.measured[health.metric], health.estimated[health.metric]
    labelled = health.measured["accuracy"]
    if not any(period.labelled or period.calibrated_on for period in periods):
        return "unknown", "No labels have come, so it isn't known how good the model is."
    if not has_past or not (measured or estimated):
        return "unknown", "There is too little to tell whether the model has got worse."
    is_useless = (overall["log_loss"] or 0) > (overall["baselines"]["log_loss"] or math.inf)
    if measured and labelled and (2 * labelled.weight >= health.events or not estimated):
        state = "has not got worse" if is_useless else "is still good"
        return "good", f"The model {state}: its latest {name} is {measured.value:.3f}."
    assert estimated is not None
    return "good", f"The model still looks good: its estimated {name} is {estimated.value:.3f}."


def _figures(series: list[Any], view: int) -> dict[str, Figure | None]:
    return figures_of(sum(series, np.zeros(SHAPE)), view)


def _leading_metrics(series: list[Any], view: int) -> Sequence[str]:
    """ROC AUC first where a class is rare, as accuracy then flatters any model."""
    figures = _figures(series, view)
    events, ranked = figures["accuracy"], figures["roc_auc"]
    is_rare = events and ranked and ranked.weight < (1 - LOPSIDED) * events.weight
    return WATCHED[::-1] if is_rare else WATCHED


def _lasting_drop(
    reference: Any, series: list[Any], metric: str, view: int
) -> tuple[float, dict[int, float]] | None:
    """If the metric has fallen and is still down: its value before, and its value since each period
    in which it may have fallen, the likeliest first."""
    earlier = np.cumsum([np.zeros(SHAPE) if reference is None else reference, *series], axis=0)
    afters = [figure_of(np.maximum(earlier[-1] - each, 0), metric, view) for each in earlier[:-1]]
    tails = {at: each for at, each in enumerate(afters) if each and each.weight >= LEAST_POSITIVES}
    drops = []
    for at, after in tails.items():
        before = figure_of(earlier[at], metric, view)
        if before and before.weight >= LEAST_POSITIVES and before.value - after.value >= LEAST_DROP:
            error = math.sqrt(before.variance + after.variance + 1e-9)
            drops.append(((before.value - after.value) / error, at, before.value, after.value))
    score, first, high, low = max(drops, default=(0, 0, 0, 0))
    if score < LEAST_SCORE:
        return None
    middle, later = (high + low) / 2, [at for at in tails if at >= first]
    # The shortest last stretch that could tell the two levels apart.
    last = max(at for at in later if at == first or 9 * tails[at].variance < (high - low) ** 2)
    if tails[last].value > middle:
        return None
    # Of several falls with recoveries between them, the last.
    evidence = {at: tails[at].weight * (middle - tails[at].value) for at in later}
    likeliest = sorted(later, key=evidence.__getitem__, reverse=True)
    best = tails[likeliest[0]]
    least = evidence[likeliest[0]] - PLAUSIBLE * best.variance * best.weight / (high - low)
    return high, {at: tails[at].value for at in likeliest if evidence[at] >= least}


def _onset(periods: list[Period], alerts: Sequence[Alert]) -> int:
    """An alert from about then dates the change more finely: the one that was quickest to come."""
    first = min(period.start - period.events for period in periods)
    last = max(period.start + period.events for period in periods)
    near = [a for a in alerts if a.kind != "performance" and first <= a.since < last]
    return min(near, key=lambda a: a.at - a.since).since if near else periods[0].start
