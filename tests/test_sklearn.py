"""The scikit-learn adapter."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import MultinomialNB as TheirMultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from streamnb import AdaptiveBayes, GaussianNB, MultinomialNB, NaiveBayes
from streamnb.sklearn import Classifier, expected_failed_checks
from streamnb.storage.model_files import dumps
from tests.models.family import ALL, each, stream, taught


def frame(kind=NaiveBayes, size=150):
    events = stream(kind, size)
    return pd.DataFrame([x for x, _ in events]), np.array([y for _, y in events])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # its own, on a NaN label
@pytest.mark.parametrize("model", [None, NaiveBayes(), MultinomialNB()], ids=str)
def test_estimator_checks(model):
    estimator = Classifier(model)
    declared = expected_failed_checks(estimator)
    results = estimator_checks.check_estimator(estimator, expected_failed_checks=declared)
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == {*declared}


def test_columns_other_than_those_fitted_are_refused():
    estimator_checks.check_dataframe_column_names_consistency("Classifier", Classifier())


@each(ALL)
def test_it_answers_as_the_model_does_with_the_classes_sorted(kind):
    X, y = frame(kind)
    weights = np.arange(len(y)) % 3 + 1.0
    model = kind()
    model.learn_many(X, y, weights)
    assert model.classes_ != ["a", "b", "c"]
    fitted = pickle.loads(pickle.dumps(clone(Classifier(kind())).fit(X, y, weights)))
    expected = model.predict_proba_many(X)[["a", "b", "c"]].to_numpy()
    assert fitted.classes_.tolist() == ["a", "b", "c"]
    assert fitted.feature_names_in_.tolist() == list(X.columns)
    np.testing.assert_allclose(fitted.predict_proba(X), expected, atol=1e-12)
    np.testing.assert_allclose(np.exp(fitted.predict_log_proba(X)), expected, atol=1e-9)
    assert fitted.score(X, y) == (model.predict_many(X) == y).mean()


def test_the_default_is_adaptive_and_cross_validates_on_strings_and_gaps():
    X, y = frame(size=300)
    assert type(Classifier().fit(X, y).model_) is AdaptiveBayes
    assert cross_val_score(Classifier(), X, y, cv=3, scoring="roc_auc_ovr").min() > 0.8
    assert Classifier().set_params(model__half_life=9).fit(X, y).model_.half_life == 9


def test_a_grid_search_over_a_sparse_pipeline_matches_scikit_learns_own_model():
    X, y = frame()
    text, alphas = X["note"].fillna(""), [0.01, 1.0, 300.0]
    ours = make_pipeline(CountVectorizer(), Classifier(MultinomialNB(prior_alpha=0)))
    theirs = make_pipeline(CountVectorizer(), TheirMultinomialNB())
    scores = [
        GridSearchCV(pipeline, {name: alphas}, scoring="neg_log_loss", cv=3)
        .fit(text, y)
        .cv_results_["mean_test_score"]
        for pipeline, name in [(ours, "classifier__model__alpha"), (theirs, "multinomialnb__alpha")]
    ]
    np.testing.assert_allclose(*scores)


def test_the_given_model_is_neither_changed_nor_drawn_on():
    model, (X, y) = taught(NaiveBayes(), [({"a": 1}, "other")]), frame()
    before = dumps(model)
    assert Classifier(model).partial_fit(X, y).model_.class_counts.total() == len(y)
    assert Classifier(model).set_params(model__alpha=3).fit(X, y).model_.alpha == 3
    assert dumps(model) == before


def test_classes_that_have_not_come_keep_their_columns():
    fitted = Classifier(GaussianNB()).partial_fit([[0.0], [1.0]], [30, 30], classes=[30, 4, 100])
    assert fitted.predict_proba([[0.0]]).tolist() == [[0, 1, 0]]
    fitted.partial_fit([[50.0], [51.0]], [4, 4])
    assert fitted.classes_.tolist() == [4, 30, 100]
    assert fitted.predict([[50.0], [0.0]]).tolist() == [4, 30]
    with pytest.raises(ValueError, match="label 7 is not among `classes`"):
        fitted.partial_fit([[1.0]], [7])
    with pytest.raises(ValueError, match="differs from the earlier"):
        fitted.partial_fit([[1.0]], [4], classes=[4, 30])


def test_without_classes_a_new_label_joins_unless_its_batch_is_refused():
    fitted = Classifier(GaussianNB()).partial_fit([[0.0]], ["b"]).partial_fit([[9.0]], ["a"])
    with pytest.raises(ValueError, match="field 0"):
        fitted.partial_fit([[np.inf]], ["c"])
    assert fitted.classes_.tolist() == ["a", "b"]


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("library", [pd, pl])
def test_frames_and_arrays_meet_by_position(library):
    X = library.DataFrame({"size": [1.0, 2.0, 8.0, 9.0], "colour": ["red", "red", None, "blue"]})
    y = [True, True, False, False]
    expected = Classifier(NaiveBayes()).fit(X, y).predict_proba(X)
    for first, second in [(X, X.to_numpy()), (X.to_numpy(), X)]:
        found = Classifier(NaiveBayes()).fit(first, y).predict_proba(second)
        np.testing.assert_allclose(found, expected)


def test_slips_are_named():
    with pytest.raises(ValueError, match="AdaptiveBayes has no parameter 'alpha': it has half_l"):
        Classifier().set_params(model__alpha=1)
    with pytest.raises(TypeError, match="one of streamnb's classifiers"):
        Classifier(NaiveBayes).fit([[1]], [1])


def test_scikit_learn_is_optional():
    program = """
import sys
sys.modules["sklearn"] = None
from streamnb import *
NaiveBayes().learn_many([[1]], [1])
print("works without")
import streamnb.sklearn
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "works without\n"
    assert 'pip install "streamnb[sklearn]"' in run.stderr.splitlines()[-1]
