import numpy as np
import pytest
from river import drift

from streamnb import DriftMonitor
from tests.drift.streams import steps, watch_errors


def test_one_error_after_a_hundred_right_is_no_alert():
    assert watch_errors(steps((0, 100), (1, 1), (0, 500))) == []


@pytest.mark.parametrize("calm", [100, 1000, 20_000])
def test_errors_from_none_to_all_give_one_alert(calm):
    [alert] = watch_errors(steps((0, calm), (1, 1000)))
    assert (alert.kind, alert.feature, alert.before, alert.after) == ("error", None, 0, 1)
    assert abs(alert.since - calm) <= 16
    assert calm < alert.at < calm + 50


def test_errors_from_all_to_none_give_no_alert():
    assert watch_errors(steps((1, 1000), (0, 1000))) == []


def test_a_step_gives_one_alert_with_both_rates(rng):
    [alert] = watch_errors(rng.random(20_000) < steps((0.1, 5000), (0.3, 15_000)))
    assert alert.before == pytest.approx(0.1, abs=0.02)
    assert alert.after == pytest.approx(0.3, abs=0.12)
    assert 5000 < alert.at < 5300


def test_warm_up_is_no_alert_and_does_not_hide_a_later_rise(rng):
    rate = 0.05 + 0.45 * np.exp(-np.arange(8000) / 500)
    rate[6000:] = 0.15
    [alert] = watch_errors(rng.random(8000) < rate)
    assert 6000 < alert.at < 6600


def test_a_gradual_rise_is_caught(rng):
    rate = np.interp(np.arange(25_000), [5000, 25_000], [0.1, 0.3])
    assert 5000 < watch_errors(rng.random(25_000) < rate)[0].at < 14_000


def test_every_collapse_is_told_however_many_come(rng):
    rate = np.tile(steps((0.05, 1500), (0.95, 100)), 20)
    assert len(watch_errors(rng.random(len(rate)) < rate)) == 20


@pytest.mark.parametrize(("usual", "broken"), [(0.02, 0.1), (0.1, 0.3)])
def test_a_model_that_keeps_breaking_and_recovering_is_told_each_time(usual, broken, rng):
    rate = np.tile(steps((usual, 4000), (broken, 600)), 15)
    alerts = watch_errors(rng.random(len(rate)) < rate)
    assert [(alert.at - 4000) // 4600 for alert in alerts] == list(range(15))


def test_errors_in_bursts_or_daily_cycles_cause_no_storm(rng):
    bursts = (rng.random(100_001) < 0.2)[(rng.random(100_000) > 0.8).cumsum()]
    daily = rng.random(200_000) < 0.2 + 0.1 * np.sin(np.arange(200_000) / 1000)
    assert len(watch_errors(bursts)) <= 2
    assert len(watch_errors(daily)) <= 10  # in 32 cycles


def test_the_budget_sets_the_false_alarms(rng):
    errors = rng.random(1_000_000) < 0.2
    assert len(watch_errors(errors)) <= 3
    stretches = np.split(errors, 200)
    assert 25 <= sum(len(watch_errors(part, DriftMonitor(100))) for part in stretches) <= 120


@pytest.mark.parametrize(
    "detector",
    [drift.ADWIN, drift.PageHinkley, drift.binary.HDDMA, drift.binary.HDDMW, drift.binary.FHDDM],
)
def test_a_river_detector_judges_and_only_rises_are_told(detector, rng):
    errors = rng.random(6000) < steps((0.5, 2000), (0.05, 2000), (0.6, 2000))
    alerts = watch_errors(errors, DriftMonitor(error_detector=detector()))
    assert all(alert.after > alert.before for alert in alerts)
    assert any(4000 < alert.at < 4300 for alert in alerts)
    assert not any(2000 < alert.at < 2500 for alert in alerts)


def test_no_prediction_is_no_error():
    monitor = DriftMonitor()
    served = ["a"] * 500 + [None, {}] * 250 + [{"a": 0.9, "b": 0.1}] * 500
    assert [a for prediction in served for a in monitor.observe_label("a", prediction)] == []


def test_late_labels_are_placed_by_the_events_seen():
    monitor = DriftMonitor()
    alerts = []
    for event in range(4000):
        monitor.observe({"v": 1})
        if event % 2:
            alerts += monitor.observe_label(0, event > 3000)
    assert [abs(alert.since - 3000) < 40 for alert in alerts] == [True]


def test_swapped_arguments_are_refused():
    with pytest.raises(TypeError, match="the label first"):
        DriftMonitor().observe_label({"a": 0.9, "b": 0.1}, "a")
