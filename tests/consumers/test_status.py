"""Looking into a group from outside."""

import json

import pytest

from streamnb import NaiveBayes
from streamnb.cli import main
from streamnb.consumers import KafkaScorer, Refusal
from tests.consumers.harness import flipped, learned_from, make_events, split_labels, wait_for
from tests.consumers.marks import MEMORY, only_on


def command(stream, *flags):
    return ["status", *(f"--{name}={value}" for name, value in stream.names.items()), *flags]


def test_a_running_and_then_stopped_group_with_late_labels(stream, capsys):
    stream.create(stream.events, 3)
    stream.create(stream.labels, 2)
    features, labels = split_labels(events := make_events(500))
    workers = [stream.spawn(labels_topic=stream.labels) for _ in range(2)]
    wait_for(lambda: stream.members() == 2, "two workers")
    for start in (0, 100):
        stream.send(stream.events, list(features.items())[start : 4 * start + 100])
        wait_for(lambda n=4 * start + 100: stream.committed() == n, "the events")
        stream.send(stream.labels, list(labels.items())[start : 2 * start + 100])
        wait_for(lambda n=2 * start + 100: stream.status()["labels"] == n, "the labels")
    stream.send(stream.labels, {"k0": "a", "stray": "a", "empty": {}})
    wait_for(lambda: stream.status()["waiting_labels"] and stream.status()["lost_labels"], "those")
    assert stream.status()["workers"] == 2
    stream.finish(*workers)
    stream.run(labels_topic=stream.labels)
    stream.send(stream.events, make_events(7, start=500))

    capsys.readouterr()
    assert main(command(stream, "--json")) == 0
    status = json.loads(capsys.readouterr().out)
    expected = {"events": 500, "labels": 300, "waiting": 200, "lag": 7, "workers": 0}
    expected |= {"model": "NaiveBayes", "waiting_labels": 1, "lost_labels": 1, "incidents": []}
    assert {name: status[name] for name in expected} == expected
    assert status["totals"]["labels"] == {"learned": 300, "duplicate": 1}
    served = dict(stream.predictions())
    right = sum(served[key]["prediction"] == events[key]["y"] for key in list(events)[:300])
    assert status["accuracy"] == right / 300 > status["baselines"]["majority"] - 0.2
    assert main(command(stream)) == 0
    text = capsys.readouterr().out
    assert "the group is stopped" in text
    assert "200 events and 1 label" in text


@only_on(MEMORY)
def test_an_incident_is_open_until_the_model_is_replaced(stream, capsys):
    stream.create(stream.events, 2)
    stream.send(stream.events, make_events(5000))
    stream.run()
    moved = flipped(make_events(1500, seed=1, start=5000))
    stream.send(stream.events, {key: x | {"x": x["x"] + 30} for key, x in moved.items()})
    stream.run()
    stream.send(f"{stream.group}.alerts", {"junk": b"{", "odd": {"kind": "feature"}})
    page = stream.folder / "status.html"
    assert main(command(stream, f"--report={page}")) == 0
    assert "x changed too" in capsys.readouterr().out
    assert "has scored 6,500 events" in page.read_text()
    assert "mean rose" in page.read_text()
    assert stream.status()["incidents"]
    stream.replace(NaiveBayes())
    status = stream.status(report=page)
    assert (status["incidents"], status["labels"], status["accuracy"]) == ([], 6500, None)


@only_on(MEMORY)
def test_a_group_that_watches_another_model(stream):
    stream.create(stream.events)
    records = {
        str(n): {"p": 0.9 - 0.8 * (n % 2), "y": int(n % 10 in (0, 2, 4, 6))} for n in range(100)
    }
    stream.send(stream.events, records)
    KafkaScorer(None, **stream.options(probability=["p"], until_idle=0)).run()
    status = stream.status(report=stream.folder / "page.html")
    assert (status["model"], status["labels"], status["accuracy"]) == (None, 100, 0.9)
    for attempt in (stream.export, lambda: stream.replace(NaiveBayes())):
        with pytest.raises(Refusal, match="it has no model"):
            attempt()


@only_on(MEMORY)
def test_a_frozen_model_that_scored_a_backlog_before_any_label(stream):
    stream.create(stream.events)
    stream.create(stream.labels)
    features, labels = split_labels(make_events(600))
    options = {"labels_topic": stream.labels, "no_learn": True, "threshold": 0.5}
    for topic, messages in (stream.events, features), (stream.labels, labels):
        stream.send(topic, messages)
        stream.run(learned_from(make_events(100, seed=1)), **options)
    status = stream.status()
    assert status["flags"]["count"] == sum(p["flag"] for _, p in stream.predictions()) > 100
    assert status["baselines"]["majority"] == pytest.approx(2 / 3, abs=0.05)


def test_a_group_that_does_not_exist_is_named(stream, capsys):
    assert main(command(stream)) == 1
    assert f"there is no group {stream.group}" in capsys.readouterr().err
