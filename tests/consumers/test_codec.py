"""A model that isn't ours, stored by the user's codec."""

import pickle
import signal
from types import SimpleNamespace

import pytest
from river import compose, linear_model, naive_bayes, preprocessing

from streamnb import NaiveBayes, Scorer
from streamnb.cli import main
from streamnb.consumers import Refusal
from streamnb.consumers.runtime import replication
from tests.consumers.harness import PATIENCE, make_events, split_labels, wait_for
from tests.consumers.marks import MEMORY, on_broker, only_on


def pipeline():
    scaled = compose.Select("x") | preprocessing.StandardScaler()
    encoded = compose.Select("colour") | preprocessing.OneHotEncoder()
    return (scaled + encoded) | linear_model.LogisticRegression()


@pytest.mark.parametrize("snapshots", [False, True])
def test_a_binary_pipeline_goes_on_across_restarts_as_in_one_loop(stream, snapshots, monkeypatch):
    if snapshots:
        for name in ("LEAST_LOG_BYTES", "LOG_FOR_EACH_SNAPSHOT_BYTE", "SNAPSHOT_SECONDS"):
            monkeypatch.setattr(replication, name, 0.1 if name.startswith("LOG") else 0)
    stream.create(stream.events)
    events = list(make_events(300).items())
    for start in (0, 100, 200):
        stream.send(stream.events, events[start : start + 100])
        stream.run(pipeline(), codec=pickle)
    alone = Scorer(pipeline(), target="y")
    expected = [dict(alone.score(event)) for _, event in events]
    found = [prediction for _, prediction in stream.predictions()]
    assert [p["probabilities"] for p in found] == [pytest.approx(each) for each in expected]
    assert {p["model_id"] for p in found} == {"LogisticRegression-1"}
    exported = stream.export(codec=pickle)["LogisticRegression"]
    assert exported.weights == pytest.approx(alone.model["LogisticRegression"].weights)
    status = stream.status(report=stream.folder / "page.html")
    assert (status["model"], status["labels"]) == ("LogisticRegression", 300)
    assert status["accuracy"] == alone.metrics.overall()["accuracy"] > 0.8


def counting():
    return compose.Select("x") | naive_bayes.GaussianNB()


def assert_each_counted_once(stream, events):
    assert sorted(key for key, _ in stream.predictions()) == sorted(events)
    labels = list(split_labels(events)[1].values())
    counts = stream.export(codec=pickle)["GaussianNB"].class_counts
    assert counts == {label: labels.count(label) for label in "ab"}


@only_on(MEMORY)
def test_each_label_is_learned_once_through_kills_at_each_step(stream):
    stream.create(stream.events, 2)
    stream.create(stream.labels, 2)
    options = {"model": counting(), "codec": pickle, "labels_topic": stream.labels}
    with stream.load(late_labels=True) as events:
        steady = stream.spawn(**options)
        for step in ("begin", "flush", "send_offsets", "commit"):
            doomed = stream.spawn(**options)
            wait_for(lambda: stream.members() == 2, "two workers")
            doomed.signal_after(step, signal.SIGKILL)
            assert doomed.wait() == -signal.SIGKILL
            stream.await_progress()
    stream.run(**options, until_idle=0.1)
    stream.finish(steady)
    assert_each_counted_once(stream, events)


WORKER = """
import pickle, sys
from streamnb.consumers import KafkaScorer
from tests.consumers.test_codec import counting
flags = dict(flag[2:].replace("-", "_", flag.split("=")[0].count("-") - 2).split("=", 1)
             for flag in sys.argv[2:] if not flag.startswith("--model"))
KafkaScorer(counting(), codec=pickle, **flags).run()
"""


@on_broker
def test_each_label_is_learned_once_through_kills_of_processes(stream):
    stream.create(stream.events, 2)
    with stream.load() as events:
        for _ in range(2):
            worker = stream.spawn(("-c", WORKER))
            stream.await_progress()
            worker.kill()
            worker.wait(PATIENCE)
    stream.run(counting(), codec=pickle)
    assert_each_counted_once(stream, events)


@only_on(MEMORY)
def test_without_its_codec_nothing_opens_the_model(stream, monkeypatch, capsys):
    stream.create(stream.events)
    with pytest.raises(Refusal, match="give a `codec`"):
        stream.scorer(counting())
    with pytest.raises(Refusal, match="can't store the Pipeline: ZeroDivisionError"):
        stream.scorer(counting(), codec=SimpleNamespace(dumps=lambda _: 1 / 0))
    stream.send(stream.events, events := make_events(20))
    stream.run(counting(), codec=pickle)
    with pytest.raises(Refusal, match="can't open the stored model: ValueError"):
        stream.export(codec=SimpleNamespace(loads=float))
    with monkeypatch.context() as guarded:
        guarded.delattr(pickle, "loads")
        with pytest.raises(Refusal, match="stored with a codec"):
            stream.run()
        flags = [f"--{name}={value}" for name, value in stream.names.items()]
        assert main(["export", *flags, f"--save={stream.folder / 'model.snb'}"]) == 1
        assert "open it from Python" in capsys.readouterr().err
        assert main(["status", *flags]) == 0
    with pytest.raises(Refusal, match="was started with model Select"):
        stream.run(pipeline(), codec=pickle)
    assert_each_counted_once(stream, events)


@only_on(MEMORY)
def test_it_may_replace_one_of_ours_and_be_replaced(stream):
    stream.create(stream.events)
    stream.run(codec=pickle)
    for number, model in enumerate([counting(), NaiveBayes()]):
        stream.replace(model, codec=pickle)
        stream.run(codec=pickle)
        stream.send(stream.events, make_events(1, start=number))
        stream.run(codec=pickle)
    assert [p["model_id"] for _, p in stream.predictions()] == ["GaussianNB-2", "NaiveBayes-3"]
    assert sum(stream.export().class_counts.values()) == 1
