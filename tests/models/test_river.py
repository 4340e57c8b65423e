import numpy as np
import pandas as pd
import pytest
from river import (
    checks,
    compat,
    datasets,
    drift,
    ensemble,
    evaluate,
    feature_extraction,
    metrics,
    naive_bayes,
)

import streamnb
from streamnb import MultinomialNB
from tests.models.family import ALL, COUNTING, each, stream, taught


@each(ALL)
def test_passes_all_of_rivers_checks(kind):
    assert not kind()._unit_test_skips()
    checks.check_estimator(kind())


@each(ALL)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: ensemble.BaggingClassifier(model, n_models=3, seed=0),
        lambda model: ensemble.AdaBoostClassifier(model, n_models=3, seed=0),
        lambda model: drift.DriftRetrainingClassifier(model),
    ],
)
def test_works_in_wrappers_with_delayed_labels(kind, wrap):
    events = datasets.Phishing().take(600)
    score = evaluate.progressive_val_score(events, wrap(kind()), metrics.Accuracy(), delay=10)
    assert score.get() > 0.7  # the majority class has 0.56


@each(ALL)
def test_converts_to_scikit_learn(kind):
    X, y = np.eye(3)[np.arange(60) % 3], np.arange(60) % 3
    assert compat.convert_river_to_sklearn(kind()).fit(X, y).score(X, y) == 1


@each(COUNTING)
def test_follows_a_bag_of_words_by_event_and_by_batch(kind):
    texts, labels = (
        ["win a free prize", "see you at lunch", "free lunch today"],
        ["spam", "ham", "ham"],
    )
    by_event = taught(feature_extraction.BagOfWords() | kind(), zip(texts, labels, strict=True))
    by_batch = feature_extraction.BagOfWords() | kind()
    by_batch.learn_many(pd.Series(texts), pd.Series(labels))
    probabilities = by_batch.predict_proba_many(pd.Series(["win prize"]))
    assert probabilities.iloc[0].to_dict() == pytest.approx(by_event.predict_proba_one("win prize"))
    assert by_event.predict_one("win prize") == "spam"


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("MultinomialNB", ("blue", "a")),
        ("MultinomialNB", ("unseen", "a")),
        ("BernoulliNB", ("blue", "b")),
        ("CategoricalNB", ("colour", "blue", "a")),
        ("CategoricalNB", ("colour", "unseen", "a")),
    ],
)
def test_answers_rivers_questions_as_river_does(name, question):
    kind = getattr(streamnb, name)
    events = stream(kind, 200)
    ours, theirs = taught(kind(prior_alpha=0), events), taught(getattr(naive_bayes, name)(), events)
    assert ours.p_class("a") == pytest.approx(theirs.p_class("a"))
    assert ours.p_class("unseen") == 0
    assert ours.class_counts == theirs.class_counts
    assert ours.p_feature_given_class(*question) == pytest.approx(
        theirs.p_feature_given_class(*question)
    )


def test_smoothing_can_be_mutated():
    model = MultinomialNB()
    model.learn_one({"a": 3}, "x")
    model.learn_one({"b": 1}, "y")
    model.mutate({"alpha": 0.5})
    assert model.p_feature_given_class("a", "x") == pytest.approx(3.5 / 4)
