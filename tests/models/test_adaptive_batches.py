"""AdaptiveBayes reads a table by columns, and must answer just as it does one event at a time."""

import numpy as np
import pandas as pd
import pytest

from streamnb import AdaptiveBayes
from streamnb.storage import model_files


def orders(size, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "row": np.arange(size),
            "amount": np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size)),
            "shop": rng.integers(2000, size=size),
            "country": pd.Categorical(rng.choice(["de", "jp", "new york", None], size)),
            "channel": rng.choice(["web", "app", "12.5", "", f"new {seed}"], size, p=[0.2] * 5),
            "gift": rng.random(size) < 0.3,
            "skipped": rng.normal(size=size),
        }
    )
    return frame, (frame["amount"] + frame["gift"] + rng.normal(size=size) > 0).tolist()


@pytest.fixture(scope="module")
def model():
    model = AdaptiveBayes(kinds={"shop": "category", "skipped": "ignore"})
    model.learn_many(*orders(1500, 0))
    return model


@pytest.mark.parametrize("columns", [None, ["row"], ["row", "amount"], ["shop", "channel"]])
def test_a_table_gets_the_answers_of_its_rows(model, columns):
    frame = orders(600, 1)[0].assign(unknown=1.5)
    frame.loc[[5, 300], "amount"] = np.inf, 1e200
    frame = frame[columns or frame.columns]
    singly = [list(model.predict_proba_one(x).values()) for x in frame.to_dict("records")]
    np.testing.assert_allclose(model.predict_proba_many(frame), singly, rtol=1e-12)


def test_a_batch_between_an_event_and_its_late_label_changes_nothing(model):
    frame, labels = orders(100, 2)
    events, stored = frame.to_dict("records"), []
    for is_disturbed in False, True:
        twin = model_files.copy_of(model)
        twin.predict_one(events[0])
        if is_disturbed:
            twin.predict_many(frame)
        twin.learn_one(events[1], labels[1])
        twin.learn_one(events[0], labels[0])
        stored.append(model_files.dumps(twin))
    assert stored[0] == stored[1]
