"""The band of an estimate holds the measured value 19 times in 20, and isn't needlessly wide."""

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from streamnb import AdaptiveBayes, NaiveBayes
from streamnb._kernels.values.table import Column, Columns
from streamnb.scorer import Scorer
from streamnb.storage import container

METRICS = "accuracy", "roc_auc", "precision", "recall"


def stream(seed, size, features=4, bias=0.0, burst=None):
    """`p` is the chance of the label, but for spells of `burst` events that no feature shows."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(features, size))
    odds = bias + 2 * x.sum(axis=0) / features**0.5
    spells = np.repeat(rng.normal(0, 1.2, size // burst), burst) if burst else 0
    columns = {f"x{at}": column for at, column in enumerate(x)}
    return columns | {"p": 1 / (1 + np.exp(-odds)), "y": odds + spells > rng.logistic(size=size)}


def play(scorer, columns, rows=slice(None), without=()):
    kept = [Column(k, v[rows].astype(float)) for k, v in columns.items() if k not in without]
    assert scorer.score_table(Columns(kept, len(columns["y"][rows])))[0] == []
    return scorer


def given(**options):
    return Scorer(None, target="y", probability="p", **options)


def misses(periods, labelled=None):
    """Each error, as a share of its band."""
    return [
        abs(period["estimated"][name] - truth["measured"][name]) / band
        for period, truth in zip(periods, labelled or periods, strict=True)
        for name in METRICS
        if truth["measured"][name] is not None and (band := period["estimated"][f"{name}_band"])
    ]


def assert_holds(shares):
    assert np.mean(np.array(shares) <= 1) >= 0.92
    assert np.mean(np.array(shares) <= 0.5) < 0.92, "half the band would do"


@pytest.mark.parametrize("delay", [0, 1200])
@pytest.mark.parametrize("kind", [{}, {"bias": -5}, {"burst": 100}, {"burst": 1000}], ids=str)
def test_another_models_estimates(kind, delay):
    scorers = [play(given(period=500, delay=delay), stream(s, 25_000, **kind)) for s in range(3)]
    assert_holds([miss for each in scorers for miss in misses(each.performance.periods()[3:-3])])


@pytest.mark.parametrize("burst", [None, 100])
def test_the_reference_sets_the_band_of_a_log_without_labels(burst):
    found = []
    for seed in range(6):
        columns, scorer = stream(seed, 20_000, burst=burst), given(period=500)
        with scorer.reference():
            play(scorer, columns, slice(10_000))
        play(scorer, columns, slice(10_000, None), without=["y"])
        labelled = play(given(period=500), columns, slice(10_000, None))
        found += misses(scorer.performance.periods(), labelled.performance.periods())
    assert_holds(found)


@pytest.mark.parametrize("delay", [0, 400])
@pytest.mark.parametrize("model", [NaiveBayes, AdaptiveBayes])
def test_the_first_estimates_of_a_model_that_learns(model, delay):
    found = []
    for seed in range(6):
        scorer = Scorer(model(), target="y", period=250, delay=delay)
        play(scorer, stream(seed, 1500 + delay, features=40), without=["p"]).end_stream()
        found += misses(scorer.performance.periods()[-5:])
    assert_holds(found)


def test_events_from_before_the_first_prediction_calibrate_nothing():
    scorer = Scorer(NaiveBayes(), target="y", delay=1500)
    play(scorer, stream(0, 4000), without=["p"]).end_stream()
    last = scorer.performance.periods()[-1]
    assert last["estimated"]["calibrated_on"] <= 1500
    assert last["estimated"]["roc_auc"] == pytest.approx(last["measured"]["roc_auc"], abs=0.05)


def test_the_band_narrows_again_after_one_upset():
    columns = stream(0, 40_000)
    columns["y"][10_000:10_200] ^= True
    periods = play(given(), columns).performance.periods()
    before, after, later = (periods[at]["estimated"]["accuracy_band"] for at in (10, 11, 39))
    assert after > 1.3 * before > later


def test_a_restored_scorer_gives_the_same_bands():
    columns = stream(0, 6000, burst=100)
    first, second = play(given(period=100), columns, slice(4050)), given(period=100)
    second.restore(container.unpack(container.pack("scorer", first.dump()), "scorer"))
    kept, restored = (play(each, columns, slice(4050, None)) for each in (first, second))
    assert restored.performance.periods() == kept.performance.periods()


def test_a_small_reference_calibrates_better_than_by_isotonic_regression_alone():
    errors = []
    for seed in range(60):
        columns, scorer = stream(seed, 2500), given(period=2000)
        true = columns["p"][500:]
        scores = columns["p"] = columns["p"] ** 2 / (columns["p"] ** 2 + (1 - columns["p"]) ** 2)
        with scorer.reference():
            play(scorer, columns, slice(500))
        (period,) = play(scorer, columns, slice(500, None), without=["y"]).performance.periods()
        plain = IsotonicRegression(out_of_bounds="clip").fit(scores[:500], columns["y"][:500])
        said, chances = true >= 0.5, plain.predict(scores[500:])
        estimates = period["estimated"]["precision"], chances[said].mean()
        errors.append(np.abs(np.subtract(estimates, true[said].mean())))
    ours, isotonic = np.mean(errors, axis=0)
    assert ours < 0.97 * isotonic
