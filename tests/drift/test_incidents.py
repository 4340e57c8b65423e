import copy

import pytest

from streamnb import DriftMonitor
from streamnb.drift import incidents
from tests.drift.streams import steps, watch

FIRST, SECOND = steps((0, 2000), (2, 4000)), steps((0, 4000), (2, 2000))


def test_the_alerts_of_one_change_share_an_incident(rng):
    a, b, c = rng.normal(size=(3, 6000))
    alerts = watch(a=a + FIRST, b=b + FIRST / 4, c=c + SECOND)
    assert {x.feature: x.to_dict()["incident"] for x in alerts} == {"a": 1, "b": 1, "c": 2}


def test_an_incident_names_its_features_by_importance(rng):
    alerts = watch(**{name: rng.normal(FIRST) for name in "abcdef"})
    [incident] = incidents(alerts, importance=["e", "c"])
    assert incident.features[:2] == ["e", "c"]
    assert sorted(incident.features) == list("abcdef")
    assert str(incident).startswith("e: mean rose from ")
    assert str(incident).endswith(f"; {', '.join(incident.features[1:4])} and 2 more changed too")


def test_an_alert_of_ones_own_joins_the_incident_in_a_copy_too(rng):
    monitor = DriftMonitor()
    alerts = watch(monitor, a=rng.normal(FIRST))
    fell = {"kind": "performance", "change": "estimate", "level": "accuracy", "at": 5999}
    twin = copy.deepcopy(monitor)
    alerts += [twin.alert(**fell, since=since, before=0.9, after=0.7) for since in (2000, 5000)]
    assert [alert.incident for alert in alerts] == [1, 1, 2]
    assert str(incidents(alerts)[0]).startswith("performance: estimated accuracy fell from 0.9 to")


def test_a_new_stream_is_compared_with_the_reference_and_counted_from_its_start(rng):
    monitor = DriftMonitor()
    watch(monitor, a=rng.normal(FIRST), b=rng.normal(size=6000))
    monitor.end_reference()
    [alert] = watch(monitor, a=rng.normal(2, size=500), b=rng.normal(2, size=500))
    assert (alert.feature, alert.since, alert.incident) == ("b", 0, 1)
    assert alert.at < 200


@pytest.mark.parametrize(("delay", "incident"), [(0, 2), (700, 1)])
def test_errors_join_an_earlier_change_only_if_late_labels_could_explain_the_gap(
    delay, incident, rng
):
    monitor, alerts = DriftMonitor(), []
    for event, value in enumerate(rng.normal(5 * FIRST).tolist()):
        alerts += monitor.observe({"v": value})
        if event >= delay:
            alerts += monitor.observe_label(0, int(rng.random() < (0.9 if event > 2700 else 0.1)))
    assert [(alert.kind, alert.incident) for alert in alerts] == [
        ("feature", 1),
        ("error", incident),
    ]


def test_a_second_change_in_a_signal_opens_an_incident_unless_it_mutes_it():
    moved = {"kind": "feature", "feature": "v", "change": "location", "before": 0, "after": 1}
    monitor, changes = DriftMonitor(), [(1000, False), (1700, False), (2200, True)]
    alerts = [monitor.alert(**moved, since=at, at=at + 100, muted=muted) for at, muted in changes]
    assert [alert.incident for alert in alerts] == [1, 2, 2]
