"""Wild values, flags and amounts in the naive and semi-naive models."""

import copy
import math
import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from streamnb import AODE, GaussianNB, NaiveBayes, SemiNaiveBayes
from streamnb._kernels.stats import histograms
from streamnb.storage import model_files
from tests.models.family import FullCovariance, each, leaves, taught, variant
from tests.models.test_ordinary_data import accuracy

Chain = variant("Chain", SemiNaiveBayes, parents={"b": ["a"], "c": ["b"]})
ROBUST = [NaiveBayes, SemiNaiveBayes, Chain, FullCovariance, AODE]


def linked(size=3000, seed=0):
    """Three normal fields. The sign of the first two's correlation tells the class too."""
    rng = random.Random(seed)
    events = []
    for _ in range(size):
        y, a = rng.randrange(2), rng.gauss(0, 1)
        b = (0.8 if y else -0.8) * a + rng.gauss(0, 0.6)
        events.append(({"a": a + y, "b": b, "c": rng.gauss(y, 1)}, y))
    return events


def mapped(events, change):
    return [({key: change(value) for key, value in x.items()}, y) for x, y in events]


def spoiled(events, wild, first):
    """One row in 500, from the row `first` on, has a wild value in every field."""
    rng = random.Random(1)
    return [
        ({key: wild(rng) for key in x} if row % 500 == first else x, y)
        for row, (x, y) in enumerate(events)
    ]


def awkward(size, seed=0):
    """A field of each shape, with gaps."""
    rng = random.Random(seed)
    events = []
    for row in range(size):
        y = rng.randrange(3)
        x = {
            "a": -999 if row % 170 == 5 else rng.gauss(y, 1),
            "b": rng.lognormvariate(y, 1.5),
            "c": int(rng.random() < 0.1 + 0.1 * y),
            "fee": rng.lognormvariate(y, 1) * rng.choice([0, 0, 0, 0, 0, 0, 1, -1]),
            "wait": rng.gammavariate(1 + y, 1),
            "offset": 1e6 + (3000 if row % 190 == 7 else rng.gauss(y, 1)),
            "title": f"{rng.choice('abcdefgh')} {rng.choice('ijklmn'[y:])} {rng.choice('opqrs')}",
            "note": [f"w{rng.randrange(40 + 20 * y)}" for _ in range(5)],
            f"word{rng.randrange(5 + y)}": 1,
        }
        events.append(({key: value for key, value in x.items() if rng.random() > 0.05}, y))
    return events


def assert_same_answers(first, second, events):
    for x, _ in events:
        assert first.predict_proba_one(x) == pytest.approx(second.predict_proba_one(x), abs=1e-7)


@each(ROBUST)
@pytest.mark.parametrize(
    ("offset", "wild", "first"),
    [
        (0, lambda rng: -999, 0),
        (0, lambda rng: rng.choice([-999, 999999, 1e9]), 3),
        (0, lambda rng: rng.choice([-1, 1]) * 10 ** rng.uniform(2, 90), 250),
        (1e9, lambda rng: rng.choice([0, -1]), 1),
        (101325, lambda rng: 99999, 100),
        (1050, lambda rng: rng.uniform(1100, 1900), 0),
        (101325, lambda rng: rng.uniform(70_000, 130_000), 3),
        (1e9, lambda rng: rng.uniform(1e9, 2e9), 100),
    ],
)
def test_wild_values_cost_at_most_a_point(kind, offset, wild, first):
    events = mapped(linked(), lambda value: value + offset)
    assert accuracy(kind(), spoiled(events, wild, first)) > accuracy(kind(), events) - 0.01


@each(ROBUST)
def test_a_rare_class_is_kept_whole_and_loses_only_its_own_wild_value(kind):
    rng = random.Random(0)
    events = [({"a": rng.gauss(0, 1)}, "usual") for _ in range(5000)]
    events += [({"a": value}, "rare") for value in (998, 1000, 1003, 1001, 999, 1002, -1e9)]
    model = taught(kind(), events)
    assert [model.predict_one({"a": a}) for a in (3, 1000, 1500)] == ["usual", "rare", "rare"]


def test_far_values_that_one_class_has_speak_for_it():
    rng = random.Random(0)
    events = [({"a": rng.gauss(0, 1)}, row % 20 == 0) for row in range(6000)]
    events += [({"a": rng.gauss(500, 50)}, True) for _ in range(15)]
    model = taught(NaiveBayes(), events)
    assert (model.predict_one({"a": 700}), model.predict_one({"a": 3})) == (True, False)


def test_the_summary_shows_every_value():
    events = spoiled(linked(1000), lambda rng: -999, 99)
    rows = np.array([[x["a"], x["b"]] for x, y in events if y == events[99][1]])
    facts = taught(Chain(), events).summary()[events[99][1]]["b"]
    assert (facts["mean"], facts["std"]) == pytest.approx(
        (rows[:, 1].mean(), rows[:, 1].std(ddof=1))
    )
    assert facts["slopes"]["a"] == pytest.approx(np.polyfit(*rows.T, 1)[0])


def test_normal_numbers_are_scored_as_in_the_textbook_model():
    model, textbook = NaiveBayes(), GaussianNB()
    for x, y in linked(1000):
        assert model.joint_log_likelihood(x) == textbook.joint_log_likelihood(x)
        model.learn_one(x, y)
        textbook.learn_one(x, y)


def flags(size=2000):
    """Two flags that agree in one class, a level that follows one, and twenty rare idle flags."""
    rng = random.Random(0)
    events = []
    for _ in range(size):
        y, a = rng.random() < 0.5, rng.random() < 0.5
        b = a ^ y ^ (rng.random() < 0.2)
        x = {"a": a, "b": b, "c": "pq"[b ^ y ^ (rng.random() < 0.3)], "size": rng.gauss(y, 1)}
        events.append((x | {f"idle{at}": rng.random() < 0.004 for at in range(20)}, y))
    return events


@each(ROBUST)
@pytest.mark.parametrize("coding", [(0, 1), (1, 2)])
def test_flags_score_as_bools_do(kind, coding):
    coded = mapped(flags(), lambda value: coding[value] if isinstance(value, bool) else value)
    assert accuracy(kind(), coded) > accuracy(kind(), flags()) - 0.02


def test_flags_give_the_probabilities_of_bools():
    coded = mapped(flags(300), lambda value: int(value) if isinstance(value, bool) else value)
    model, expected = taught(NaiveBayes(), coded), taught(NaiveBayes(), flags(300))
    for (x, _), (bools, _) in zip(coded, flags(20), strict=False):
        assert model.predict_proba_one(x) == pytest.approx(expected.predict_proba_one(bools))


@each(ROBUST)
@pytest.mark.parametrize("zeros", [0, 0.8])
def test_amounts_score_near_their_logarithms(kind, zeros):
    rng = random.Random(0)
    amounts = mapped(linked(), lambda value: math.exp(5 + 2 * value) * (rng.random() >= zeros))
    assert accuracy(kind(), amounts) > accuracy(kind(), mapped(amounts, math.log1p)) - 0.015


def gamma_like(first, second, zeros=0.0, correlation=0.0):
    """Three amounts from each class's distribution. The sign of a correlation follows the class."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=3000)
    a, b, c = rng.normal(size=(3, len(labels)))
    b = np.where(labels, correlation, -correlation) * a + math.sqrt(1 - correlation**2) * b
    ranks = stats.norm.cdf([a, b, c])
    amounts = np.where(labels, second.ppf(ranks), first.ppf(ranks))
    amounts *= rng.random(amounts.shape) >= zeros
    rows = (dict(zip("abc", row, strict=True)) for row in amounts.T.tolist())
    return list(zip(rows, labels.tolist(), strict=True))


GAMMA_LIKE = {
    "gamma by scale": (stats.gamma(0.5), stats.gamma(0.5, scale=3)),
    "gamma by shape": (stats.gamma(3), stats.gamma(4.5)),
    "gamma of one mean": (stats.gamma(0.7, scale=1 / 0.7), stats.gamma(2, scale=0.5)),
    "exponential": (stats.expon(), stats.gamma(1.7)),
    "weibull": (stats.weibull_min(0.7), stats.weibull_min(0.7, scale=3)),
}


@pytest.mark.parametrize(("kind", "correlation"), [(NaiveBayes, 0), (SemiNaiveBayes, 0.8)])
@pytest.mark.parametrize("zeros", [0, 0.3, 0.7])
@pytest.mark.parametrize("family", GAMMA_LIKE)
def test_gamma_like_amounts_score_near_their_logarithms(kind, correlation, zeros, family):
    amounts = gamma_like(*GAMMA_LIKE[family], zeros, correlation)
    logged = mapped(amounts, math.log1p), mapped(amounts, lambda a: math.log(a) if a else None)
    assert accuracy(kind(), amounts) > max(accuracy(kind(), form) for form in logged) - 0.015


@each([NaiveBayes, SemiNaiveBayes])
@pytest.mark.parametrize("sentinel", [-999, 999])
def test_sentinels_among_gamma_like_amounts_cost_at_most_a_point(kind, sentinel):
    amounts = gamma_like(*GAMMA_LIKE["exponential"])
    wild = spoiled(amounts, lambda rng: sentinel, 3)
    assert accuracy(kind(), wild) > accuracy(kind(), amounts) - 0.01


def test_a_large_batch_equals_its_rows_when_one_class_is_skewed():
    events = gamma_like(stats.expon(), stats.gamma(30, scale=0.1))
    batched, by_row = NaiveBayes(), taught(NaiveBayes(), events)
    frame = pd.DataFrame([x for x, _ in events])
    batched.learn_many(frame, [y for _, y in events])
    expected = np.array([list(by_row.predict_proba_one(x).values()) for x, _ in events])
    assert batched.predict_proba_many(frame).to_numpy() == pytest.approx(expected)


def test_amounts_that_fill_several_decades_evenly_are_logged():
    rng = random.Random(0)
    events = [({"a": 10 ** rng.uniform(y, 4)}, y) for y in (0, 2) * 1000]
    assert accuracy(NaiveBayes(), events) > accuracy(NaiveBayes(), mapped(events, math.log)) - 0.015


def test_the_summary_says_which_dependencies_are_of_logarithms_or_roots():
    events = [(x | {"a": math.exp(2 * x["a"]), "b": (3 + x["b"]) ** 4}, y) for x, y in linked(500)]
    summary = taught(SemiNaiveBayes(), events).summary()[0]
    assert [key for key, facts in summary.items() if facts.get("logged")] == ["a"]
    assert [key for key, facts in summary.items() if facts.get("rooted")] == ["b"]


def test_merges_weights_and_batches_stay_exact():
    events, asked = awkward(900), awkward(200, seed=1)
    whole = taught(NaiveBayes(), events)
    merged = taught(NaiveBayes(), events[700:])
    for part in events[:10], events[10:700]:
        merged.merge(taught(NaiveBayes(), part))
    assert_same_answers(merged, whole, asked)
    frame = pd.DataFrame([x for x, _ in events])
    batched = NaiveBayes()
    for part in np.s_[:300], np.s_[300:]:
        batched.learn_many(frame[part], [y for _, y in events[part]])
    assert_same_answers(batched, whole, asked)
    expected = np.array([list(whole.predict_proba_one(x).values()) for x, _ in events])
    assert whole.predict_proba_many(frame).to_numpy() == pytest.approx(expected)
    doubled = taught(NaiveBayes(), [(x, y, 2) for x, y in events])
    assert_same_answers(doubled, taught(NaiveBayes(), events * 2), asked)


def test_wild_values_near_a_large_offset_stay_out_of_merges_and_batches():
    events = spoiled(mapped(linked(), lambda a: a + 1050), lambda rng: rng.uniform(1100, 1900), 2)
    whole, merged = taught(NaiveBayes(), events), taught(NaiveBayes(), events[:1000])
    merged.merge(taught(NaiveBayes(), events[1000:2000]))
    merged.learn_many(pd.DataFrame([x for x, _ in events[2000:]]), [y for _, y in events[2000:]])
    assert_same_answers(merged, whole, events[:20])


def test_a_large_batch_equals_its_rows_when_wild_values_follow():
    events = linked(5000)
    batched, by_row = NaiveBayes(), taught(NaiveBayes(), events)
    batched.learn_many(pd.DataFrame([x for x, _ in events]), [y for _, y in events])
    later = spoiled(linked(600, seed=1), lambda rng: rng.choice([-999, 70]), 50)
    assert_same_answers(taught(batched, later), taught(by_row, later), later)


def test_declared_parents_merge_exactly_around_wild_values_and_flags():
    events = [(x | {"c": int(x["c"] > 0)}, y) for x, y in spoiled(linked(), lambda rng: -999, 300)]
    merged, whole = taught(Chain(), events[:1500]), taught(Chain(), events)
    merged.merge(taught(Chain(), events[1500:]))
    assert_same_answers(merged, whole, events[290:310])
    assert leaves(merged.summary()) == pytest.approx(leaves(whole.summary()))


@each(ROBUST[:4])
def test_a_merge_of_amounts_with_a_young_model_goes_on_learning(kind):
    amounts = mapped(linked(), lambda value: math.exp(2 * value))
    young = taught(kind(), amounts[:10])
    young.merge(taught(kind(), amounts[10:1000]))
    whole = taught(kind(), amounts[:1000])
    assert accuracy(young, amounts[1000:]) > accuracy(whole, amounts[1000:]) - 0.01


@each(ROBUST)
@pytest.mark.parametrize("half_life", [None, 2, 150])
def test_answers_do_not_depend_on_predictions_or_on_a_reload(kind, half_life):
    asked, left_alone = kind(half_life=half_life), kind(half_life=half_life)
    for row, (x, y) in enumerate(awkward(500)):
        scores = asked.joint_log_likelihood(x)
        assert all(map(math.isfinite, scores.values()))
        if row % 50 == 49:
            left_alone = model_files.loads(model_files.dumps(left_alone))
            assert copy.deepcopy(left_alone).joint_log_likelihood(x) == scores
        asked.learn_one(x, y)
        left_alone.learn_one(x, y)
    assert model_files.dumps(asked) == model_files.dumps(left_alone)


def test_a_model_from_format_1_answers_as_it_did_and_then_recovers():
    events = [({key: x[key] for key in "ac"}, y) for x, y in linked()]
    old = taught(GaussianNB(), [({"a": -999, "c": -999}, 0), *events[:1000]])
    state = old.__getstate__() | {
        "alpha": 1.0,
        "kinds": None,
        "_format": 1,
    }  # format 1's statistics
    model = NaiveBayes.__new__(NaiveBayes)
    model.__setstate__(state)
    assert_same_answers(model, old, events[:20])
    assert accuracy(old, events[1000:]) < 0.6
    assert accuracy(model, events[1000:]) > accuracy(NaiveBayes(), events[1000:]) - 0.03


def test_past_the_limit_on_buckets_numbers_are_still_learned(monkeypatch):
    monkeypatch.setattr(histograms, "MAX_BUCKETS", 10)
    model = taught(NaiveBayes(), linked(500))
    model = model_files.loads(model_files.dumps(model))
    assert accuracy(model, linked(1000, seed=1)) > 0.7
