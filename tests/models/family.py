"""The models that the shared tests run on, and streams that suit each."""

import random
from functools import partial

import pytest

from streamnb import (
    AODE,
    AdaptiveBayes,
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MultinomialNB,
    NaiveBayes,
    SemiNaiveBayes,
)


def variant(name, kind, **settings):
    made = partial(kind, **settings)
    made.__name__ = name
    return made


PARENTS = {"b": ["a", "n", "colour"], "n": ["a"], "flag": ["colour"], "either": ["flag", "a"]}
DeclaredParents = variant("DeclaredParents", SemiNaiveBayes, parents=PARENTS)
FullCovariance = variant("FullCovariance", SemiNaiveBayes, parents="full")
UnbinnedAODE = variant("UnbinnedAODE", AODE, bins=0)

COUNTING = [MultinomialNB, BernoulliNB, ComplementNB]
DEPENDENT = [SemiNaiveBayes, DeclaredParents, FullCovariance, AODE, UnbinnedAODE]
MIXED = [NaiveBayes, AdaptiveBayes, *DEPENDENT]
NUMERIC = [GaussianNB, *MIXED]
ALL = [*COUNTING, CategoricalNB, *NUMERIC]
# Those whose state is a plain sum over events, whatever their order.
EXACT = [*COUNTING, CategoricalNB, GaussianNB, NaiveBayes, DeclaredParents, UnbinnedAODE]

WORDS = ["red", "green", "blue", "cheap", "prize", "lunch", "today", "call"]


def each(models):
    return pytest.mark.parametrize("kind", models, ids=lambda kind: kind.__name__)


def stream(kind, size, seed=0):
    """Events with three classes and gaps, of the values that this kind of model takes."""
    rng = random.Random(seed)
    events = []
    for _ in range(size):
        y = rng.randrange(3)
        if kind in COUNTING:
            x = {word: rng.choice([0, 1, 1, 2, 0.5 + y]) for word in WORDS[y : y + 5]}
        elif kind is CategoricalNB:
            x = {"colour": rng.choice(WORDS[y : y + 3]), "size": rng.randrange(2 + y)}
        else:
            x = {"a": rng.gauss(y, 1), "b": rng.gauss(100, 5 + y), "n": rng.randrange(4 + y)}
        if kind in MIXED:
            x["colour"] = rng.choice(WORDS[y : y + 3])
            x["flag"] = rng.random() < 0.3 * y
            x["either"] = rng.choice([rng.gauss(y, 2), "unknown"])
            x["note"] = " ".join(rng.choices(WORDS[y:], k=rng.randint(1, 6)))
        events.append(({key: value for key, value in x.items() if rng.random() > 0.15}, "abc"[y]))
    return events


def taught(model, events):
    for event in events:
        model.learn_one(*event)
    return model


def leaves(tree, path=()):
    """A nested dict as one dict of paths, which `pytest.approx` can compare."""
    if isinstance(tree, list):  # statistics at each of the parents' levels, in any order
        tree = {frozenset(entry["when"].items()): entry | {"when": None} for entry in tree}
    if not isinstance(tree, dict):
        return {path: -1 if tree is None else tree}
    return {p: leaf for key in tree for p, leaf in leaves(tree[key], (*path, key)).items()}


def assert_same(first, second, tolerance=1e-9):
    """The same statistics and the same answers, up to rounding and class order."""
    close = {"rel": tolerance, "abs": tolerance}
    assert dict(first.class_counts) == pytest.approx(dict(second.class_counts), **close)
    assert leaves(first.summary()) == pytest.approx(leaves(second.summary()), **close)
    for x, _ in stream(type(first), 10, seed=99):
        assert first.predict_proba_one(x) == pytest.approx(second.predict_proba_one(x), **close)
