"""AdaptiveBayes's long memory, its recent rates, and what it makes of late labels."""

import math
import random
from statistics import fmean

import numpy as np
import pytest

from streamnb import AdaptiveBayes, Scorer
from streamnb._kernels.scoring.served import Served
from streamnb.storage import model_files
from tests.fuzzing import fuzz_model
from tests.models.family import stream, taught
from tests.models.test_adaptive import accuracy, squares


def log_loss(said, events):
    return fmean(-math.log(p[y]) for p, (_, y) in zip(said, events, strict=True))


def late(model, events, delay):
    """What it says of each event, in a loop that learns each label so many events later."""
    said = []
    for at, (x, _) in enumerate(events):
        said.append(model.predict_proba_one(x))
        if at >= delay:
            model.learn_one(*events[at - delay])
    return said


def spells(size, length, seed=0):
    """Each of twelve sites is well or ill for about `length` events at a time."""
    rng = random.Random(seed)
    is_ill, events = [rng.random() < 0.5 for _ in range(12)], []
    for _ in range(size):
        is_ill = [ill ^ (rng.random() < 1 / length) for ill in is_ill]
        site = rng.randrange(12)
        events.append(
            ({"site": f"s{site}", "v": rng.random()}, rng.random() < 0.15 + 0.7 * is_ill[site])
        )
    return events


@pytest.mark.integration
def test_it_goes_on_improving_long_after_the_window_is_full():
    rng = np.random.default_rng(0)
    X = rng.integers(100, size=(42_000, 4))
    odds = rng.normal(size=(4, 100))[np.arange(4), X].sum(axis=1)  # no two values are alike
    X = X + rng.uniform(-0.1, 0.1, X.shape)  # or the rates would learn each value as a level
    y, model, scores = odds > 0, AdaptiveBayes(), []
    for rows in slice(5000), slice(5000, 40_000):
        model.learn_many(X[rows], y[rows])
        scores.append((model.predict_many(X[40_000:]) == y[40_000:]).mean())
    assert scores[1] > scores[0] + 0.05


def test_a_small_difference_between_two_like_numbers_is_found():
    rng = random.Random(0)
    sizes = [(rng.gauss(50, 10), rng.gauss(0, 0.3)) for _ in range(4300)]
    events = [({"before": size, "after": size + gap}, gap > 0) for size, gap in sizes]
    assert accuracy(taught(AdaptiveBayes(), events[:4000]), events[4000:]) > 0.95


@pytest.mark.integration
def test_the_history_is_bounded_and_a_copy_goes_on_alike():
    """A short half-life makes it drop old events often, the time makes it recut a column, and the
    change moves the window's rows before it does."""
    flipping = squares(7500, noise=0.1) + squares(6500, 1, flipped=True, noise=0.1)
    events = [(x | {"t": n + 0.5}, y) for n, (x, y) in enumerate(flipping)]
    model = taught(AdaptiveBayes(half_life=1500), events[:9000])
    twin = model_files.loads(model_files.dumps(model))
    middle = model_files.dumps(taught(model, events[9000:9500]))
    assert middle == model_files.dumps(taught(twin, events[9000:9500]))
    stored = model_files.dumps(taught(model, events[9500:]))
    assert stored == model_files.dumps(taught(twin, events[9500:]))
    history = model._core.dump()["statistics"]["experts"]["boosted trees"]["history"]
    assert 2 * 1500 < len(history["classes"]) <= 3 * 1500


@pytest.mark.integration
def test_after_a_lasting_change_the_trees_learn_the_new_rule():
    model = taught(AdaptiveBayes(), squares(20_000) + squares(4500, 1, flipped=True))
    history = model._core.dump()["statistics"]["experts"]["boosted trees"]["history"]
    assert len(history["classes"]) < 5000
    assert accuracy(model, squares(300, 2, flipped=True)) > 0.95


def test_a_bad_spell_at_one_site_is_seen_though_labels_are_late():
    events = spells(12_000, length=1500)
    model = AdaptiveBayes()
    said = late(model, events, 30)
    assert log_loss(said[4000:], events[4000:]) < 0.54  # knowing each site's state gives 0.42
    assert model.trust["short rates"] > 0.2


def test_it_is_calibrated_on_what_it_said_when_it_did_not_know_the_latest_labels():
    """The spells are over by the time their labels come, so nothing can be predicted."""
    events = spells(8000, length=300)
    said = late(AdaptiveBayes(), events, 1000)
    assert log_loss(said[4000:], events[4000:]) < math.log(2) + 0.015


@pytest.mark.parametrize("classes", [2, 3, 9])
def test_a_loop_a_scorer_and_stored_opinions_give_the_same_model(classes):
    rng = random.Random(0)
    labels = [f"c{rng.randrange(classes)}" for _ in range(600)]
    events = [({"a": rng.gauss(int(y[1]), 1), "b": rng.random()}, y) for y in labels]
    looped, delayed, joined = AdaptiveBayes(), AdaptiveBayes(), AdaptiveBayes()
    late(looped, events, 20)
    replay, joining, waiting = Scorer(delayed, target="y", delay=20), Scorer(joined, target="y"), []
    for at, (x, y) in enumerate(events):
        replay.score(x | {"y": y})
        served = joining.score(x)
        waiting.append((dict(served), served.dump()))
        if at >= 20:
            joining.learn(*events[at - 20], Served(*waiting[at - 20]))
    assert model_files.dumps(looped) == model_files.dumps(delayed) == model_files.dumps(joined)
    assert model_files.dumps(looped) != model_files.dumps(taught(AdaptiveBayes(), events[:-20]))
    assert len(waiting[-1][1]) < 8 * classes + 100


def test_labels_grouped_by_class_teach_as_much_as_in_order():
    def final_loss(order):
        model = AdaptiveBayes()
        for start in range(0, len(events), 500):
            batch = events[start : start + 500]
            for x, _ in batch:
                model.predict_one(x)
            taught(model, sorted(batch, key=order))
        return log_loss([model.predict_proba_one(x) for x, _ in unseen], unseen)

    events, unseen = squares(6000, noise=0.15), squares(1500, 1, noise=0.15)
    assert final_loss(lambda event: event[1]) < final_loss(lambda event: 0) + 0.015


@pytest.mark.integration
def test_damage_to_a_model_with_late_labels_is_refused_or_harmless():
    model = AdaptiveBayes()
    late(model, sorted(stream(AdaptiveBayes, 600), key=lambda event: event[1]) * 2, 50)
    states = [model_files.model_state(model)]
    assert {fuzz_model(states, random.Random(seed)) for seed in range(120)} == {True, False}
