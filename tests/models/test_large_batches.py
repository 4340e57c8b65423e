"""Batches that are large enough for a second core, and tables of names that are large."""

import numpy as np
import pytest
from scipy import sparse

from streamnb import BernoulliNB, GaussianNB, MultinomialNB, NaiveBayes, load, save
from streamnb._kernels.base.names import Names
from streamnb.storage import model_files
from tests.models.family import each


def amounts(rows=30_000, classes=7):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    return rng.lognormal(0.1 * y[:, None], 1.5, (rows, 12)) * (rng.random((rows, 12)) < 0.4), y


@each([GaussianNB, NaiveBayes, MultinomialNB, BernoulliNB])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_two_cores_give_the_answers_of_one(kind, form, monkeypatch):
    X, y = amounts()
    model = kind()
    model.learn_many(X, y)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = model.predict_proba_many(form(X))
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert (model.predict_proba_many(form(X)) == alone).all()
    last = model.predict_proba_one(dict(enumerate(X[-1].tolist())))
    assert alone[-1] == pytest.approx(list(last.values()))


def test_a_fault_in_any_part_of_a_large_batch_is_named(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    X, y = amounts()
    model = GaussianNB()
    model.learn_many(X, y)
    X[17_000, 5] = np.inf
    with pytest.raises(ValueError, match="field 5"):
        model.predict_many(X)


def test_sparse_answers_follow_new_columns_and_learning():
    X, y = amounts(200, classes=11)
    few = X * (np.arange(12) < 4)
    model = MultinomialNB()
    for _ in range(2):
        model.learn_many(X[::2], y[::2])
        for rows in few, X:
            expected = model.predict_proba_many(rows)
            assert model.predict_proba_many(sparse.csr_matrix(rows)) == pytest.approx(expected)


def test_names_are_found_as_a_dict_would_find_them():
    items = [*range(-3, 3000), *map(str, range(3000)), (1, "a"), 2**61 - 1, 0.5, b"1", "é", None]
    names = Names([*items, 1.0, True, np.int64(7), np.str_("7")])
    assert names.items == items
    assert [names.copy().find(item) for item in items[::50]] == list(range(0, len(items), 50))
    assert [names.find(item) for item in items] == list(range(len(items)))
    assert [names.find(item) for item in ("x", 3000, (1, "b"))] == [-1, -1, -1]


def test_a_large_model_is_saved_in_pieces_and_still_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(model_files, "_MOST_READ_BACK", 0)
    model, path = NaiveBayes(), tmp_path / "model.snb"
    for label in range(5):  # five classes leave a gap in each row of the table
        model.learn_one({"note": [f"w{word}" for word in range(label, 40_000)], "a": label}, label)
    expected = model_files.dumps(model)
    save(model, path)
    assert path.read_bytes() == expected == model_files.dumps(model)
    assert load(path).predict_one({"note": ["w0"]}) == 0
    model._core.state()["statistics"]["words"][0]["counts"][-1, -1] = np.nan
    with pytest.raises(ValueError, match="which is unchanged"):
        save(model, path)
    assert path.read_bytes() == expected
