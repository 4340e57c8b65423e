"""Several partitions and workers have one model, which responds to drift as one."""

import json

import pytest

from streamnb import NaiveBayes
from streamnb.consumers.runtime import replication
from streamnb.consumers.state import changelog, history
from streamnb.storage import model_files
from tests.consumers.harness import Recorder, flipped, make_events, split_labels, wait_for
from tests.consumers.marks import MEMORY, only_on
from tests.models.family import MIXED, each


def accuracy(stream, events):
    served = dict(stream.predictions())
    return sum(served[key]["prediction"] == event["y"] for key, event in events.items()) / len(
        events
    )


@pytest.mark.parametrize("response", ["forget", "reset"])
def test_a_drift_seen_by_one_worker_makes_the_other_forget_too(stream, response):
    stream.create(stream.events, 2)
    workers = [stream.spawn(on_drift=response) for _ in range(2)]
    wait_for(lambda: stream.members() == 2, "two workers")
    stream.send(stream.events, make_events(6000))
    wait_for(lambda: stream.committed() == 6000, "the old concept")

    stream.send(stream.events, flipped(make_events(500, seed=1, start=6000)), partition=0)
    wait_for(lambda: stream.committed() == 6500, "the new concept")
    wait_for(lambda: sum(stream.export().class_counts.values()) < 550, "it to forget")
    probes = flipped(make_events(200, seed=2, start=7000))

    def recovered():
        sent = stream.committed()
        stream.send(stream.events, split_labels(probes)[0], partition=1)
        wait_for(lambda: stream.committed() >= sent + 200, "the predictions")
        return accuracy(stream, probes) > 0.9

    wait_for(recovered, "partition 1 to predict the new concept", seconds=30)
    stream.finish(*workers)
    errors = [a for m in stream.read("alerts") if (a := json.loads(m.value))["kind"] == "error"]
    assert {(alert["partition"], alert["incident"]) for alert in errors} == {(None, 1)}
    told = [(alert["change"], alert["level"]) for alert in errors]
    assert len(told) == len(set(told))


def test_the_monitor_survives_restarts_and_by_default_nothing_is_forgotten(stream):
    stream.create(stream.events)
    before, after = make_events(5000), flipped(make_events(300, seed=1, start=5000))
    for events in (before, after, {}):
        stream.send(stream.events, events)
        stream.run()
    (message,) = stream.read("alerts")
    alert = json.loads(message.value)
    assert (message.key, alert["kind"], alert["partition"]) == (b"0-0", "error", 0)
    assert 4950 < alert["since"] <= alert["at"] < 5100
    stream.assert_exactly_once(before | after)


def test_one_change_seen_by_every_partition_is_forgotten_about_once(stream):
    stream.create(stream.events, 4)
    stream.send(stream.events, make_events(12_000))
    stream.run(on_drift="forget")
    after = flipped(make_events(6000, seed=1, start=12_000))
    for start in range(0, 6000, 2000):
        stream.send(stream.events, list(after.items())[start : start + 2000])
        stream.run(on_drift="forget")
    assert accuracy(stream, dict(list(after.items())[2000:])) > 0.9
    assert 4000 < sum(stream.export().class_counts.values()) < 6100


def test_a_warm_start_keeps_its_spelling_of_the_classes_in_every_partition(stream):
    stream.create(stream.events, 3)
    warm = NaiveBayes()
    warm.learn_one({"x": 1}, "1")
    for _ in range(2):
        stream.send(stream.events, [(f"k{n}", {"x": n, "y": 1}) for n in range(30)])
        stream.run(warm)
    assert stream.export().class_counts == {"1": 61}


@each(MIXED)
def test_a_restored_model_is_the_one_that_the_worker_held(stream, kind):
    stream.create(stream.events, 2)
    for start in (0, 200):
        stream.send(stream.events, make_events(200, seed=start, start=start))
        stream.run(kind(), observers=[recorder := Recorder()])
    held = recorder.commits[-1].scorers[0].model
    assert model_files.dumps(stream.export()) == model_files.dumps(held)
    assert sorted(p["model_version"] for _, p in stream.predictions()) == list(range(400))


def test_workers_with_a_backlog_share_early(stream):
    stream.create(stream.events, 6)
    workers = [stream.spawn() for _ in range(3)]
    wait_for(lambda: stream.members() == 3, "three workers")
    stream.send(stream.events, events := make_events(3000))
    wait_for(lambda: stream.committed() == 3000, "the workers")
    stream.finish(*workers)
    stream.assert_exactly_once(events)
    assert max(p["model_version"] for _, p in stream.predictions()) > 2000


@only_on(MEMORY)
def test_snapshots_span_commits_and_the_log_that_they_cover_is_deleted(stream, monkeypatch):
    for name in ("SNAPSHOT_SECONDS", "LEAST_LOG_BYTES", "LOG_FOR_EACH_SNAPSHOT_BYTE"):
        monkeypatch.setattr(replication, name, 0.01)
    monkeypatch.setattr(changelog, "PIECE_BYTES", 20_000)
    send = replication.Snapshots.send
    monkeypatch.setattr(replication.Snapshots, "send", lambda self, out, _: send(self, out, 200))
    monkeypatch.setattr(history, "GRACE_SECONDS", 0)
    stream.create(stream.events, 2)
    log = f"{stream.group}.examples"
    with stream.load() as events:
        for _ in range(3):
            written = len(stream.read("snapshots", "read_uncommitted"))
            workers = [stream.spawn(history=0) for _ in range(2)]
            wait_for(
                lambda n=written: len(stream.read("snapshots", "read_uncommitted")) > n + 6,
                "snapshots",
            )
            for worker in workers:
                worker.kill()
                worker.wait()
    stream.run(history=0)
    before = len(stream.read("examples"))
    for topic in log, f"{stream.group}.snapshots":
        stream.compact(topic)
    assert len(stream.read("examples")) < before / 2
    assert stream.run().events == 0
    stream.assert_exactly_once(events)
