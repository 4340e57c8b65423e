"""What AdaptiveBayes keeps, what it lets go of, and what it takes over from format 2."""

import math
import random
import struct
import zipfile

import numpy as np
import pytest

from streamnb import AdaptiveBayes, Scorer
from streamnb._kernels.scoring.served import Served
from streamnb._kernels.scoring.served_context import decode, encode
from streamnb.storage import model_files, packing
from tests.model_samples import FOLDER
from tests.models.family import taught
from tests.models.test_adaptive import accuracy, blobs, rows_of, squares
from tests.models.test_adaptive_long_streams import log_loss


def statistics(model):
    return model._core.dump()["statistics"]


@pytest.mark.parametrize("spell", [int, lambda shop: 44.9 + shop / 7919])
def test_a_number_that_is_really_an_id_is_learned_as_one(spell):
    rng = random.Random(0)
    is_bad = [rng.random() < 0.5 for _ in range(1500)]
    shops = [rng.randrange(1500) for _ in range(15_500)]
    events = [
        ({"shop": spell(shop), "a": rng.random(), "b": rng.random()}, is_bad[shop])
        for shop in shops
    ]
    assert accuracy(taught(AdaptiveBayes(), events[:15_000]), events[15_000:]) > 0.97


def test_numbers_that_never_repeat_hardly_fill_the_rates():
    table = statistics(taught(AdaptiveBayes(), squares(6000)))["experts"]["long rates"]["table"]
    assert len(table["entries"]) < 300


def test_a_burst_of_wrong_labels_does_not_empty_the_window():
    rng = np.random.default_rng(0)
    y = rng.integers(20, size=2400)
    X = rng.normal(3 * rng.normal(size=(20, 6))[y])
    y[2000:2150] = rng.integers(20, size=150)
    assert len(statistics(taught(AdaptiveBayes(), rows_of(X, y)))["window"]["rows"]) == 2400


def test_it_follows_classes_that_move_through_one_another():
    def turning(at, y):
        angle = at / 400 + y * 2 * math.pi / 20
        return {"a": rng.gauss(math.cos(angle), 0.02), "b": rng.gauss(math.sin(angle), 0.02)}, y

    rng, model, right = random.Random(0), AdaptiveBayes(), 0
    for at in range(4000):
        x, y = turning(at, rng.randrange(20))
        right += at >= 3000 and model.predict_one(x) == y
        model.learn_one(x, y)
    assert right > 750


def test_a_rare_class_that_comes_last_is_learned_as_well_as_in_order():
    def draw(size):
        return [
            ({key: rng.gauss(1.2 * y * (key < "c"), 1) for key in "abcd"}, y)
            for y in (rng.random() < 0.03 for _ in range(size))
        ]

    def loss(events):
        model = taught(AdaptiveBayes(), events)
        return log_loss([model.predict_proba_one(x) for x, _ in unseen], unseen)

    rng = random.Random(0)
    events, unseen = draw(2000), draw(3000)
    assert loss(sorted(events, key=lambda event: event[1])) < 1.15 * loss(events)


def test_format_2_comes_through_with_all_that_the_remaining_experts_had_learned():
    def assert_equal(found, stored):
        if isinstance(stored, dict):
            for key, value in stored.items():
                assert_equal(found[key], value)
        elif isinstance(stored, list):
            for pair in zip(found, stored, strict=True):
                assert_equal(*pair)
        else:
            np.testing.assert_array_equal(found, stored)

    with zipfile.ZipFile(FOLDER / "models-v2.zip") as archive:
        data = archive.read("AdaptiveBayes.snb")
    stored = packing.decode(data[20:])[1]["core"]["statistics"]
    found = statistics(model_files.loads(data))
    for name in "window", "encoder", "labels":
        assert_equal(found[name], stored[name])
    found["experts"]["neighbours"]["metric"] = found["experts"]["neighbours"]["metric"][1:]
    for name, expert in found["experts"].items():
        assert_equal(expert, stored["experts"][name])
    for stacker in "quick", "full":
        for name, trust in found["combiner"][stacker]["trusts"].items():
            assert trust == stored["combiner"][stacker]["trusts"][name][0]


def test_opinions_served_by_format_2_are_read_without_those_of_its_other_experts():
    def learned(scores):
        """`scores` are by the expert's bit in a record of two classes."""
        scorer = Scorer(taught(AdaptiveBayes(), blobs([0, 1] * 50)), target="y")
        served = scorer.score({"a": 1.0, "b": 0.0})
        context = decode(served.dump())
        spoke = sum(1 << bit for bit in [*scores, 15])  # the last bit is for the full stacker
        header = struct.pack("=q5Hh", 60, spoke, 2, 0, 0, 0, 0)
        context.opinions = header + struct.pack(f"={len(scores)}h", *scores.values())
        scorer.learn({"a": 1.0, "b": 0.0}, 1, Served(dict(served), encode(context)))
        return scorer.model.trust

    usual = learned({0: 0, 2: 900, 4: -700, 9: 300})
    assert learned({0: 0, 2: 900, 3: 5000, 4: -700, 8: -5000, 9: 300}) == usual
    assert learned({0: 0, 2: 900, 4: 700, 9: 300}) != usual
