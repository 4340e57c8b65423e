"""Textbook results, and agreement with scikit-learn."""

import copy

import numpy as np
import pytest
from sklearn import datasets, naive_bayes
from sklearn.model_selection import train_test_split

import streamnb
from streamnb import CategoricalNB, GaussianNB, NaiveBayes
from tests.models.family import each, taught

# Quinlan's weather data (1986): outlook, temperature, humidity and wind by initial, then the label.
WEATHER = "shhfn shhtn ohhfy rmhfy rcnfy rcntn ocnty smhfn scnfy rmnfy smnty omhty ohnfy rmhtn"


def spelled(rows):
    return [(dict(enumerate(row[:-1])), row[-1]) for row in rows.split()]


@pytest.mark.parametrize(("smoothing", "expected"), [(0, 18 / 19), (1, 7 / 8)])
def test_twelve_categorical_rows(smoothing, expected):
    events = spelled("1000n 0101n 1101y 0121y 1001n 1001n 1120y 0111y 1111y 0021y 1100n 1100n")
    model = taught(CategoricalNB(alpha=smoothing, prior_alpha=smoothing), events)
    probabilities = model.predict_proba_one(dict(enumerate("0000")))
    assert probabilities == pytest.approx({"n": expected, "y": 1 - expected})


@each([CategoricalNB, NaiveBayes])
def test_weather(kind):
    events = spelled(WEATHER)
    model = taught(kind(), events)
    errors = np.array([model.predict_proba_one(x)["y"] - (y == "y") for x, y in events])
    assert sum(model.predict_one(x) == y for x, y in events) == 13
    assert np.abs(errors).mean() == pytest.approx(0.2917, abs=5e-5)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.3392, abs=5e-5)


def test_iris():
    X, y = datasets.load_iris(return_X_y=True)
    model = GaussianNB(var_prior=0)
    model.learn_many(X, y)
    assert (model.predict_many(X) == y).sum() == 144
    for label, features in model.summary().items():
        for column, facts in features.items():
            values = X[y == label, column]
            expected = {"count": 50, "mean": values.mean(), "std": values.std(ddof=1)}
            assert facts == pytest.approx(expected)


def dependent_feature(size):
    """A train and test split in which x2 is x1 plus noise."""
    rng = np.random.RandomState(42)
    y = rng.randint(0, 2, size)
    noise = rng.normal(size=(size, 2))
    x1 = y + noise[:, 0]
    X = np.column_stack([x1, x1 + 0.5 * noise[:, 1]])
    return train_test_split(X, y, test_size=0.3, random_state=42)


@pytest.mark.parametrize(("size", "accuracy"), [(100, 0.6333), (1000, 0.6567), (200_000, 0.6874)])
def test_one_dependent_feature(size, accuracy):
    X_train, X_test, y_train, y_test = dependent_feature(size)
    model = GaussianNB(var_prior=0, prior_alpha=0)
    model.learn_many(X_train, y_train)
    assert (model.predict_many(X_test) == y_test).mean() == pytest.approx(accuracy, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("GaussianNB", {"var_prior": 0}, {"var_smoothing": 0}),
        ("CategoricalNB", {}, {}),
        ("MultinomialNB", {"alpha": 0.3}, {"alpha": 0.3}),
        ("BernoulliNB", {}, {}),
        ("BernoulliNB", {"true_threshold": 2}, {"binarize": 2}),
        ("ComplementNB", {}, {}),
    ],
)
def test_matches_scikit_learn(name, ours, theirs):
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(0, 3, 500))
    X = rng.binomial(3, rng.uniform(0.2, 0.8, (3, 8))[y])
    weights = rng.uniform(0.5, 2, 500)
    model = getattr(streamnb, name)(prior_alpha=0, **ours)
    model.learn_many(X, y, weights)
    peer = getattr(naive_bayes, name)(**theirs).fit(X, y, weights)
    assert model.predict_proba_many(X) == pytest.approx(peer.predict_proba(X), abs=1e-9)
    assert model.joint_log_likelihood_many(X) == pytest.approx(peer.predict_joint_log_proba(X))


@pytest.mark.parametrize("half_life", [None, 300])
def test_bernoulli_keeps_up_its_sum_over_a_large_vocabulary(half_life):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 400)) < 1 / np.arange(1, 401)
    X[:2] = True
    y, weights = np.arange(1500) % 2, rng.uniform(0.5, 2, 1500)
    model = streamnb.BernoulliNB(prior_alpha=0, half_life=half_life)
    for row, label, weight in zip(X, y, weights, strict=True):
        x = dict.fromkeys(np.flatnonzero(row).tolist(), 1)
        model.predict_one(x)
        model.learn_one(x, label, weight)
    weights *= 0.5 ** (np.arange(1500)[::-1] / (half_life or np.inf))
    expected = naive_bayes.BernoulliNB().fit(X, y, weights).predict_joint_log_proba(X[-1:])[0]
    assert list(model.joint_log_likelihood(x).values()) == pytest.approx(expected, abs=1e-10)
    assert model.joint_log_likelihood(x) == copy.deepcopy(model).joint_log_likelihood(x)
