import numpy as np
import pytest

from streamnb import AdaptiveBayes, DriftMonitor, NaiveBayes, Scorer
from tests.drift.streams import steps


def serve(scores, labels=None):
    monitor, alerts = DriftMonitor(), []
    for event, score in enumerate(scores.tolist()):
        served = {0: 1 - score, 1: score}
        alerts += monitor.observe({}, served)
        if labels is not None:
            alerts += monitor.observe_label(int(labels[event]), served)
    return alerts


@pytest.mark.parametrize("share", [0.005, 0.01, 0.02])
def test_a_rare_class_that_stops_being_ranked_first(share, rng):
    labels = rng.random(10_000 + int(150 / share)) < share
    margins = rng.normal(1.6 * labels * (np.arange(len(labels)) < 10_000))
    [alert] = serve(1 / (1 + np.exp(1.28 - 1.6 * margins) / share), labels)
    assert (alert.kind, alert.change, alert.level) == ("error", "ranking", "1")
    assert alert.before == pytest.approx(0.87, abs=0.07)
    assert alert.after == pytest.approx(0.5, abs=0.2)
    assert 0 < labels[10_000 : alert.at].sum() <= 100


def test_a_scorer_watches_the_ranking(rng):
    labels = rng.random(16_000) < 0.01
    values = rng.normal(1.6 * labels * (np.arange(16_000) < 10_000))
    scorer = Scorer(NaiveBayes(), target="y", monitor=DriftMonitor())
    for value, y in zip(values.tolist(), labels.tolist(), strict=True):
        scorer.score({"v": value, "y": "fraud" if y else "ok"})
    [alert] = scorer.alerts
    assert str(alert).startswith("errors: ROC AUC for 'fraud' fell from 0.8")
    assert alert.at > 10_000


@pytest.mark.parametrize(("before", "after", "count"), [(0.9, 0.3, 1), (0.3, 0.9, 0)])
def test_a_fall_in_one_rare_class_of_several_is_told(before, after, count, rng):
    labels = rng.choice(list("abcd"), 20_000, p=[0.5, 0.3, 0.19, 0.01])
    recall = np.where(labels == "d", steps((before, 12_000), (after, 8000)), 0.8)
    guesses = np.where(rng.random(20_000) < recall, labels, "e")
    monitor = DriftMonitor()
    pairs = zip(labels.tolist(), guesses.tolist(), strict=True)
    alerts = [alert for pair in pairs for alert in monitor.observe_label(*pair)]
    assert [(a.change, a.level, a.at > 12_000) for a in alerts] == [("recall", "d", True)] * count


@pytest.mark.parametrize("usual", [0.0002, 0.004, 0.03])
def test_scores_that_rise_tenfold_and_stay_under_a_half(usual, rng):
    [alert] = serve(usual * rng.uniform(0.4, 1.6, 10_000) * steps((1, 5000), (10, 5000)))
    assert (alert.kind, alert.change, alert.level) == ("prediction", "score", "1")
    assert (alert.before, alert.after) == pytest.approx((usual, 10 * usual), rel=0.15)
    assert 5000 < alert.at < 5300


@pytest.mark.parametrize("seed", range(6))
def test_a_model_that_is_learning_a_rare_class_raises_nothing(seed):
    rng = np.random.default_rng(seed)
    scorer = Scorer(AdaptiveBayes(), target="y", monitor=DriftMonitor())
    labels = rng.random(2000) < 0.02
    for y, row in zip(labels.tolist(), rng.normal(0.1 * labels, size=(5, 2000)).T, strict=True):
        scorer.score({**dict(zip("abcde", row.tolist(), strict=True)), "y": y})
    assert scorer.alerts == []


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_a_model_that_can_only_guess_raises_nothing(classes, rng):
    scorer = Scorer(AdaptiveBayes(), target="y", monitor=DriftMonitor())
    for a, b in rng.normal(size=(8000, 2)).tolist():
        scorer.score({"a": a, "b": b, "y": int(rng.integers(classes))})
    assert scorer.alerts == []


@pytest.mark.parametrize(("before", "after", "count"), [(0.24, 0.36, 0), (0.3, 0.5, 1)])
def test_scores_that_only_move_about_the_labels_share_are_no_alert(before, after, count, rng):
    scores = steps((before, 3000), (after, 2000)) + rng.uniform(-0.01, 0.01, 5000) - 0.02
    assert [alert.change for alert in serve(scores, rng.random(5000) < 0.28)] == ["score"] * count


def test_a_scorer_watches_the_scores(rng):
    scorer = Scorer(NaiveBayes(), target="y", monitor=DriftMonitor(), positive=1)
    for score in (rng.uniform(0, 0.04, 6000) * steps((1, 4000), (10, 2000))).tolist():
        scorer.score({}, {0: 1 - score, 1: score})
    assert [(alert.change, alert.level) for alert in scorer.alerts] == [("score", "1")]


@pytest.mark.parametrize(
    ("spell", "classes"),
    [
        (str, (0, 1)),
        (float, ("0", "1")),
        (np.int8, (False, True)),
        (["No", "Yes"].__getitem__, ("no", "yes")),
    ],
)
@pytest.mark.parametrize("in_full", [False, True])
def test_a_label_spelled_otherwise_is_understood(spell, classes, in_full, rng):
    labels = rng.integers(2, size=1500)
    guesses = labels ^ (rng.random(1500) < steps((0.1, 1000), (0.9, 500)))
    monitor, alerts = DriftMonitor(), []
    for y, guess in zip(labels.tolist(), guesses.tolist(), strict=True):
        served = {classes[guess]: 0.8, classes[1 - guess]: 0.2} if in_full else classes[guess]
        alerts += monitor.observe_label(spell(y), served)
    assert [(a.change, round(a.before, 1), a.at > 1000) for a in alerts] == [("rate", 0.1, True)]


@pytest.mark.parametrize("y", [1, 1.0, True, "fraud"])
@pytest.mark.parametrize("score", [0.3, np.float32(0.3), "0.3", -2.5])
def test_a_bare_score_is_refused(y, score):
    monitor = DriftMonitor()
    with pytest.raises(ValueError, match="bare score"):
        monitor.observe_label(y, score)
    assert monitor.labels == 0


@pytest.mark.parametrize("served", [[0.3, 0.7], np.array([0.3, 0.7]), {0: -1.2, 1: 1.2}])
def test_what_is_neither_a_class_nor_probabilities_is_refused(served):
    with pytest.raises((TypeError, ValueError), match="probabilities"):
        DriftMonitor().observe_label(1, served)


def test_classes_may_be_fractions():
    monitor = DriftMonitor()
    assert monitor.observe_label(0.5, 1.5) == monitor.observe_label(1.0, 0.5) == []
    assert monitor.labels == 2


def test_words_that_never_name_the_predicted_numbers_are_refused():
    monitor = DriftMonitor()
    for _ in range(100):
        monitor.observe_label("fraud", 1)
    with pytest.raises(ValueError, match="such as 'fraud', never name"):
        monitor.observe_label("fraud", 1)
