"""A field's shape is chosen again only when its guards ask for it. No answer may show that."""

import random

import pytest

from streamnb import NaiveBayes
from tests.models.test_awkward_numbers import awkward

FIELDS = {
    "normal": lambda rng, y, row: rng.gauss(y, 1),
    "tails": lambda rng, y, row: rng.gauss(y, 1) / rng.random() ** 0.4,
    "skewed": lambda rng, y, row: rng.lognormvariate(y, 0.45),  # near the choice of logarithms
    "waits": lambda rng, y, row: rng.expovariate(1 + y),
    "half zeros": lambda rng, y, row: rng.expovariate(1 + y) * (rng.random() < 0.49),
    "signed": lambda rng, y, row: rng.lognormvariate(y, 2) * (-1 if rng.random() < 0.1 else 1),
    "flag": lambda rng, y, row: 9 if rng.random() < 0.001 else int(rng.random() < 0.2 + 0.2 * y),
    "heap": lambda rng, y, row: 40 if rng.random() < 0.93 else rng.randrange(20, 60),
    "clock": lambda rng, y, row: row + rng.random(),
    "shifts": lambda rng, y, row: rng.gauss(30 * (row > 1200), 1),
    "offset": lambda rng, y, row: rng.gauss(1050, 300 if rng.random() < 0.004 else 1 + y),
}


def assert_unguarded_answers(events, half_life):
    guarded, chosen, empty = (NaiveBayes(half_life=half_life) for _ in range(3))
    for row, (x, y, w) in enumerate(events):
        if row % 7 < 5:
            chosen.merge(empty)  # which drops every guard
            assert guarded.joint_log_likelihood(x) == chosen.joint_log_likelihood(x), row
        guarded.learn_one(x, y, w)
        chosen.learn_one(x, y, w)


@pytest.mark.parametrize("half_life", [None, 300])
@pytest.mark.parametrize("seed", range(3))
def test_guards_change_no_answer(seed, half_life):
    rng = random.Random(seed)
    events = []
    for row in range(2000):
        y = rng.choices(range(3), [20, 10, 1])[0]
        x = {name: draw(rng, y, row) for name, draw in FIELDS.items() if rng.random() > 0.02}
        events.append((x, y, rng.choice([1, 0.3, 4]) if seed == 2 else 1))
    assert_unguarded_answers(events, half_life)


def test_guards_change_no_answer_among_words_and_gaps():
    assert_unguarded_answers([(x, y, 1) for x, y in awkward(1000)], None)
