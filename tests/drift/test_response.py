import numpy as np
import pytest

from streamnb import DriftMonitor, NaiveBayes
from streamnb.scorer import Scorer


def flipping(rng, flip=3000, size=4500):
    for event in range(size):
        y = bool(rng.random() < 0.5)
        yield {"a": rng.normal(2 * y), "b": rng.normal(2 * y)}, y != (event >= flip)


@pytest.mark.parametrize(("on_drift", "recovers"), [("forget", 1), ("reset", 1), ("alert", 0)])
def test_accuracy_is_back_500_events_after_the_labels_flip(on_drift, recovers, rng):
    scorer = Scorer(NaiveBayes(), target="y", monitor=DriftMonitor(), on_drift=on_drift)
    right = []
    for x, y in flipping(rng):
        scorer.score({**x, "y": y})
        right.append(scorer.prediction == y)
    assert [alert.kind for alert in scorer.alerts].count("error") == 1
    assert (np.mean(right[3500:]) > np.mean(right[1000:3000]) - 0.02) == recovers


def test_a_loop_of_ones_own_can_forget(rng):
    model, monitor = NaiveBayes(), DriftMonitor()
    right = []
    for x, y in flipping(rng):
        prediction = model.predict_one(x)
        right.append(prediction == y)
        if monitor.observe_label(y, prediction):
            model.forget()
        model.learn_one(x, y)
    assert np.mean(right[3500:]) > 0.89
