import numpy as np
import pytest

from streamnb.drift import incidents
from tests.drift.streams import autocorrelated, steps, watch

TIME = np.arange(20_000)
LATE = TIME >= 10_000
NOISE = {
    "normal": lambda rng: rng.normal(size=len(TIME)),
    "skewed": lambda rng: rng.exponential(size=len(TIME)),
}


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("count", [20, 50])
@pytest.mark.parametrize("signs", [[1, -1], [1], [1, 1, -1]])
def test_large_clean_steps_are_told_however_many_come(signs, count, noise, rng):
    starts = np.linspace(0, len(TIME), count + 2, dtype=int)[1:-1] + rng.integers(-50, 50, count)
    moves = np.zeros(len(TIME))
    moves[starts] = 3 * np.resize(signs, count)
    alerts = watch(v=moves.cumsum() + NOISE[noise](rng))
    found = [
        any(abs(a.since - at) < 16 and abs(a.after - a.before - moves[at]) < 1 for a in alerts)
        for at in starts
    ]
    assert sum(found) >= 0.9 * count
    assert len(incidents(alerts)) == len(alerts) <= count


@pytest.mark.parametrize(("correlation", "size"), [(0.5, 3), (0.6, 4), (0.7, 4)])
def test_steps_are_told_through_correlated_noise(correlation, size, rng):
    time = np.arange(60_000)
    starts = time[500:-500:400]
    level = size * (np.searchsorted(starts, time, "right") % 2)
    alerts = watch(v=level + autocorrelated(rng, len(time), correlation))
    found = sum(any(0 <= alert.at - at < 200 for alert in alerts) for at in starts)
    assert 0.9 * len(starts) <= found <= len(alerts) <= len(starts)


@pytest.mark.parametrize("period", [130, 260, 400, 700, 2000])
@pytest.mark.parametrize("swing", [2, 10])
def test_a_wave_is_not_taken_for_steps(period, swing, rng):
    assert len(watch(v=rng.normal(swing * np.sin(TIME / period * 2 * np.pi)))) <= 3


def test_a_muted_signal_says_so_once_and_still_tells_a_large_step(rng):
    alerts = watch(v=rng.normal(np.sin(TIME / 500) + 4 * (TIME >= 17_000)))
    *early, muting, step = alerts
    assert [alert for alert in alerts if alert.muted] == [muting]
    assert len(early) <= 2
    assert str(muting).endswith("; muted while it keeps changing")
    assert "; muted: v" in str(incidents([muting])[-1])
    assert abs(step.since - 17_000) < 64


def test_the_sixth_small_step_mutes_and_a_calm_spell_ends_it(rng):
    level = steps(*[(0, 1500), (1, 1500)] * 5, (0, 12_000), (1, 1500))
    alerts = watch(v=rng.normal(level))
    assert [alert.muted for alert in alerts] == [False] * 5 + [True, False, False]
    assert [round(alert.since, -3) for alert in alerts[6:]] == [15_000, 27_000]


@pytest.mark.parametrize("values", [[0.1, 0.2, 0.3], [0.1], [19.99, 24.99], np.arange(30) / 10])
def test_passing_through_float32_is_no_change(values, rng):
    column = rng.choice(values, len(TIME))
    assert watch(v=np.where(LATE, column.astype(np.float32), column)) == []


def test_a_shift_too_small_to_matter_is_no_alert(rng):
    assert watch(v=rng.normal(steps((0, 100_000), (0.04, 50_000)))) == []


def test_a_slow_trend_is_told_once_it_matters(rng):
    first = watch(v=rng.normal(np.linspace(0, 0.5, 150_000)))[0]
    assert first.change == "location"
    assert first.after - first.before > 0.1


def test_a_change_that_the_mean_belies_is_told_as_a_share(rng):
    """Most values rise, while the few huge ones become fewer."""
    huge = rng.random(len(TIME)) < np.where(LATE, 0.005, 0.03)
    [alert] = watch(v=np.where(huge, 1000, rng.normal(LATE)))
    assert (alert.change, alert.level[0]) == ("range", ">")
    assert str(alert).startswith(f"v: share of values {alert.level} rose from ")
    assert alert.after - alert.before > 0.25
