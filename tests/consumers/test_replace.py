"""Switching a group to another model."""

import signal
from collections import defaultdict

import pytest

from streamnb import AODE, AdaptiveBayes, NaiveBayes, Scorer
from streamnb.consumers import Observer, Refusal, replace
from streamnb.consumers.runtime import membership
from streamnb.consumers.state import schema
from tests.consumers.harness import (
    assert_same_statistics,
    flipped,
    learned_from,
    make_events,
    split_labels,
    wait_for,
)
from tests.consumers.marks import MEMORY, only_on
from tests.consumers.memory.client import MemoryWriter


def logged(stream):
    return [schema.decode_logged(message.value) for message in stream.read("examples")]


def examples_in(messages):
    commits = [message for message in messages if isinstance(message, schema.Commit)]
    return [
        e for commit in commits for blob in commit.examples for e in schema.decode_examples(blob)
    ]


def test_all_workers_switch_at_one_point_of_the_log(stream):
    stream.create(stream.events, 4)
    other = learned_from(make_events(50, seed=7), NaiveBayes(half_life=1e15))
    with stream.load() as events:
        workers = [stream.spawn() for _ in range(2)]
        wait_for(lambda: stream.members() == 2, "two workers")
        stream.await_progress()
        assert stream.replace(other) == "NaiveBayes-2"
        for _ in range(2):
            stream.await_progress()
        workers.pop().kill()
        stream.await_progress()
    stream.finish(*workers)
    stream.run()  # under the command that the group was started with

    predictions, by_partition = stream.predictions(), defaultdict(list)
    assert sorted(key for key, _ in predictions) == sorted(events)
    for _, prediction in predictions:
        by_partition[prediction["partition"]].append(prediction["model_id"])
    for ids in by_partition.values():
        assert ids == sorted(ids)
        assert set(ids) == {"NaiveBayes-1", "NaiveBayes-2"}
    log = logged(stream)
    at = next(at for at, message in enumerate(log) if isinstance(message, schema.Piece))
    exported = stream.export()
    assert exported.half_life == 1e15
    assert sum(exported.class_counts.values()) == pytest.approx(50 + len(examples_in(log[at:])))
    assert stream.status()["labels"] == len(events)


@only_on(MEMORY)
def test_what_a_worker_had_not_committed_at_the_switch_is_learned_by_the_new_model(stream):
    stream.create(stream.events)
    worker = stream.spawn()
    stream.send(stream.events, make_events(10))
    wait_for(lambda: stream.committed() == 10, "the first events")
    with stream.paused():
        frozen = worker.signal_after("begin", signal.SIGSTOP)
        stream.send(stream.events, late := make_events(100, seed=1, start=10))
    assert frozen.wait(60)
    stream.replace(NaiveBayes())
    worker.send_signal(signal.SIGCONT)
    wait_for(lambda: stream.committed() == 110, "the rest")
    stream.finish(worker)
    stream.run()
    assert_same_statistics(stream.export(), learned_from(late))


def test_waiting_events_are_learned_by_a_model_of_another_type(stream, caplog):
    stream.create(stream.events, 2)
    stream.create(stream.labels, 2)
    features, labels = split_labels(events := make_events(200))
    options = {"labels_topic": stream.labels}
    stream.send(stream.events, features)
    stream.run(**options)
    assert stream.replace(AODE()) == "AODE-2"
    stream.send(stream.labels, labels)
    assert stream.run(**options).labels["learned"] == 200
    assert "goes on with its model AODE(" in caplog.text
    exported = stream.export()
    assert (type(exported), exported.class_counts) == (AODE, learned_from(events).class_counts)


@only_on(MEMORY)
def test_the_new_model_is_not_weighed_or_measured_by_what_the_old_one_said(stream):
    stream.create(stream.events)
    stream.create(stream.labels)
    options = {"labels_topic": stream.labels}
    features, labels = split_labels(make_events(200))
    stream.send(stream.events, features)
    stream.run(warm := learned_from(make_events(300, seed=1), AdaptiveBayes()), **options)
    for half in (0, 1):
        stream.send(stream.labels, list(labels.items())[half::2])
        stream.run(warm, **options)
        status = stream.status()
        assert (status["labels"], status["labelled"]) == (100 + 100 * half, 100 - 100 * half)
        assert sum(stream.export().class_counts.values()) == 400
        stream.replace(learned_from(flipped(make_events(300, seed=2)), AdaptiveBayes()))
    assert [bool(e.context) for e in examples_in(logged(stream))] == [True] * 100 + [False] * 100


@only_on(MEMORY)
def test_a_field_that_the_group_ignores_stays_ignored(stream, caplog):
    stream.create(stream.events)
    for start in (0, 200):
        events = make_events(200, start=start)
        stream.send(stream.events, {key: x | {"leak": x["y"]} for key, x in events.items()})
        stream.run(NaiveBayes(kinds={"leak": "ignore"}))
        assert stream.export().features_ == ["x", "colour"]
        stream.replace(NaiveBayes())
    stream.run(NaiveBayes(kinds={"leak": "ignore"}))
    assert "WARNING" not in caplog.text


@only_on(MEMORY)
def test_a_worker_that_restores_in_haste_does_not_go_back_to_the_old_model(stream, monkeypatch):
    monkeypatch.setattr(membership, "RESTORE_LEARNING_SECONDS", 0)
    stream.create(stream.events, 2)
    stream.send(stream.events, make_events(20))
    stream.run()
    stream.replace(AODE())
    found = []

    class Watcher(Observer):
        def restored(self, report):
            found.append(type(report.scorers[0].model))

    stream.run(observers=[Watcher()])
    assert found == [AODE]


@only_on(MEMORY)
def test_a_replacement_that_is_cut_short_changes_nothing(stream, monkeypatch):
    stream.create(stream.events)
    stream.send(stream.events, events := make_events(20))
    stream.run()
    monkeypatch.setattr(replace, "PIECE_BYTES", 1000)
    commit = MemoryWriter.commit
    with monkeypatch.context() as dying:
        dying.setattr(MemoryWriter, "commit", lambda self: (commit(self), 1 / 0))
        with pytest.raises(ZeroDivisionError):
            stream.replace(AODE())
    stream.run()
    stream.assert_exactly_once(events)
    assert stream.replace(AODE()) == "AODE-2"
    assert len(logged(stream)) > 10


@only_on(MEMORY)
def test_a_model_that_does_not_suit_the_group_is_refused(stream):
    stream.create(stream.events)
    with pytest.raises(Refusal, match="there is no group"):
        stream.replace(NaiveBayes())
    stream.send(stream.events, make_events(20))
    stream.run(threshold=0.5)
    three, leaking, odd = NaiveBayes(), NaiveBayes(), NaiveBayes()
    for label in "abc":
        three.learn_one({"x": 1}, label)
    leaking.learn_one({"y": "a"}, "a")
    odd.learn_one({"x": 1}, ("a", 1))
    causes = [
        (three, "must name the one to flag"),
        (leaking, "is the group's target"),
        (odd, "no message can name"),
        (learned_from({"k": {"x": 1, "y": "yes"}}), "none of the group's classes"),
        (learned_from({"k": {"age": 1, "y": "a"}}), "none of the group's features"),
        (Scorer, "have no `codec`"),
    ]
    for model, cause in causes:
        with pytest.raises(Refusal, match=cause):
            stream.replace(model)
    assert stream.status()["model_id"] == "NaiveBayes-1"


@only_on(MEMORY)
def test_an_option_that_has_no_effect_is_reported(stream, caplog):
    stream.create(stream.events)
    stream.run(learned_from(make_events(5)))
    assert "WARNING" not in caplog.text
    stream.run(learned_from(make_events(5)))
    assert "the one given is not loaded" in caplog.text
    stream.run(NaiveBayes(half_life=500), accept=["settings"], label_wait="2h")
    assert "half_life=500" in caplog.text
    assert "has no effect; `replace_model`" in caplog.text
    assert "`label_wait` has no effect without `labels_topic`" in caplog.text
    assert stream.export().half_life is None
