"""The alerts of one change, as people are shown them."""

from collections.abc import Iterable
from typing import Any

import msgspec

from streamnb.drift.alert import Alert

NAMED_FEATURES = 3  # in an incident's sentence, which must fit a line


class Incident(msgspec.Struct, frozen=True):
    """`alerts` has those about the model first, and then the features', most important first."""

    number: int
    alerts: tuple[Alert, ...]

    @property
    def first(self) -> Alert:
        """The alert that opened it."""
        return min(self.alerts, key=lambda alert: alert.at)

    @property
    def features(self) -> list[Any]:
        return list(dict.fromkeys(a.feature for a in self.alerts if a.kind == "feature"))

    def __str__(self) -> str:
        lead = self.alerts[0]
        others = [str(name) for name in self.features if name != lead.feature]
        sentence = f"{lead.subject}: {lead.movement} near {self.first.onset}"
        if others:
            sentence += f"; {_listed(others)} changed too"
        muted = list(dict.fromkeys(alert.subject for alert in self.alerts if alert.muted))
        return f"{sentence}; muted: {_listed(muted)}" if muted else sentence


def _listed(names: list[str]) -> str:
    rest = len(names) - NAMED_FEATURES
    return ", ".join(names[:NAMED_FEATURES]) + (f" and {rest:,} more" if rest > 0 else "")


def incidents(alerts: Iterable[Alert], importance: Iterable[Any] = ()) -> list[Incident]:
    """Group one monitor's alerts, oldest incident first.

    `importance` names features, the most important first. Those it leaves out come last.

    >>> moved = dict(kind="feature", change="location", at=2100, since=2000, before=1, after=2)
    >>> alerts = [Alert(feature=name, incident=1, **moved) for name in ("age", "price")]
    >>> print(*incidents(alerts, importance=["price", "age"]))
    price: mean rose from 1 to 2 near event 2,000; age changed too
    """
    places = {name: place for place, name in enumerate(importance)}

    def order(alert: Alert) -> tuple[int, int, int]:
        kind = {"error": 0, "performance": 1, "prediction": 2, "feature": 3}[alert.kind]
        return kind, places.get(alert.feature, len(places)), alert.at

    groups: dict[int, list[Alert]] = {}
    for alert in sorted(alerts, key=order):
        groups.setdefault(alert.incident, []).append(alert)
    return [Incident(number, tuple(groups[number])) for number in sorted(groups)]
