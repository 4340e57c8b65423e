import json
import threading
import time
from collections import Counter

import pytest

from streamnb import NaiveBayes
from streamnb.consumers import Outage
from tests.consumers.harness import (
    Recorder,
    learned_from,
    make_events,
    split_labels,
    wait_for,
)
from tests.consumers.marks import always_on_broker, on_broker


@always_on_broker
def test_predictions_are_those_of_the_plain_loop_across_a_restart(stream):
    stream.create(stream.events)
    before, after = make_events(300), make_events(300, seed=1, start=300)
    for events in (before, after):
        stream.send(stream.events, events)
        assert stream.run().events == 300

    model = NaiveBayes()
    features, labels = split_labels(before | after)
    for offset, (key, message) in enumerate(stream.predictions()):
        assert message == {
            "prediction": model.predict_one(features[key]),
            "probabilities": model.predict_proba_one(features[key]),
            "partition": 0,
            "offset": offset,
            "timestamp": pytest.approx(time.time() * 1000, abs=600_000),
            "model_id": "NaiveBayes-1",
            "model_version": offset,
        }
        model.learn_one(features[key], labels[key])
    stream.assert_exactly_once(before | after)


def test_an_empty_topic_is_idle_and_has_an_empty_model(stream):
    stream.create(stream.events, 3)
    assert stream.run().events == stream.run().events == 0
    assert stream.export().class_counts == {}


BAD = {
    b"truncated": (b'{"x": 1, "y": ', "undecodable"),
    b"not-utf8": (b'{"x": "\xff\xfe", "y": "a"}', "undecodable"),
    b"empty": (b"", "undecodable"),
    b"tombstone": (None, "tombstone"),
    b"deep-list": (b"[" * 200_000, "undecodable"),
    b"deep-object": (b'{"a":' * 100_000 + b"1" + b"}" * 100_000, "undecodable"),
    b"not-an-object": (b"[1, 2]", "invalid-event"),
    b"same-name": (b'{"colour": "pink", "a.b": 1, "a": {"b": 2}, "y": "c"}', "invalid-event"),
    b"bad-label": (b'{"colour": "pink", "y": [1]}', "invalid-event"),
    b"too-large": (json.dumps({"x": "w" * 1_500_000, "y": "a"}).encode(), "too-large"),
}


@always_on_broker
def test_bad_messages_become_dead_letters_and_skew_nothing(stream):
    stream.create(stream.events, max_message_bytes=8 << 20)
    before, after = make_events(50), make_events(50, seed=1, start=50)
    oversized = b"x" * (5 << 20)
    stream.send(stream.events, before)
    stream.send(stream.events, {key: value for key, (value, _) in BAD.items()})
    stream.send(stream.events, [(b"oversized", oversized), (b"k" * 3_000_000, b"{}"), (None, None)])
    stream.send(stream.events, after)

    assert stream.run().dead_letters.total() == len(BAD) + 3

    stream.assert_exactly_once(before | after)
    letters = sorted(stream.dead_letters(), key=lambda letter: int(letter[2]["offset"]))
    assert {key: (value, facts["cause"]) for key, value, facts in letters[:-3]} == BAD
    for offset, (_, _, facts) in enumerate(letters, 50):
        source = (facts["topic"], facts["partition"], facts["offset"])
        assert source == (stream.events, "0", str(offset))
        assert facts["reason"]
    _, cut, facts = letters[-3]
    assert oversized.startswith(cut)
    assert facts["cut-from"] == str(len(oversized))


@on_broker
def test_a_header_key_that_is_not_utf8_does_not_block_the_partition(stream):
    from kafka import KafkaProducer

    class Unspellable(str):
        def encode(self, *_):
            return b"\xff\xfe"

    stream.create(stream.events)
    events = make_events(3)
    with KafkaProducer(bootstrap_servers=stream.brokers) as producer:
        for key, event in events.items():
            headers = [(Unspellable("xx"), b"")]
            producer.send(stream.events, json.dumps(event).encode(), key.encode(), headers).get()
    stream.run()
    stream.assert_exactly_once(events)


@always_on_broker
def test_aborted_input_is_skipped_and_a_trailing_marker_is_the_end(stream):
    stream.create(stream.events)
    events = make_events(20)
    stream.send_transaction(stream.events, events, commit=True)
    stream.send_transaction(stream.events, make_events(20, start=20), commit=False)
    stream.run()
    stream.assert_exactly_once(events)


def test_the_state_overrules_the_groups_offsets(stream):
    stream.create(stream.events)
    events = make_events(100)
    stream.send(stream.events, events)
    stream.run()
    stream.rewind()
    assert stream.committed() == 0
    assert stream.run().events == 0
    assert stream.committed() == 100
    stream.assert_exactly_once(events)


def test_a_new_group_can_start_at_the_end(stream):
    stream.create(stream.events)
    stream.send(stream.events, make_events(10))
    stream.run(start="latest")
    events = make_events(10, start=10)
    stream.send(stream.events, events)
    stream.run(start="latest")
    stream.assert_exactly_once(events)


def test_output_topics_made_by_hand_may_have_fewer_partitions(stream):
    stream.create(stream.events, 3)
    stream.create(f"{stream.group}.predictions", 1)
    events = make_events(60)
    stream.send(stream.events, events)
    stream.run()
    stream.assert_exactly_once(events)


def test_a_decoder_is_retried_on_an_outage_and_not_on_a_bad_message(stream):
    outages = [Outage("the registry is down")]

    def backwards(value):
        if outages:
            raise outages.pop()
        return json.loads(value[::-1])

    stream.create(stream.events)
    events = make_events(10)
    stream.send(stream.events, {k: json.dumps(v).encode()[::-1] for k, v in events.items()})
    stream.send(stream.events, [("bad", b"oops"), ("list", b"]1[")])
    stream.run(decoder=backwards)
    stream.assert_exactly_once(events)
    assert [value for _, value, _ in stream.dead_letters()] == [b"oops", b"]1["]


def test_stop_commits_and_observers_hear_of_each_event_once(stream):
    stream.create(stream.events)
    recorder = Recorder()
    scorer = stream.scorer(observers=[recorder])
    worker = threading.Thread(target=scorer.run)
    with stream.load() as events:
        worker.start()
        stream.await_progress()
        scorer.stop()
        worker.join()
    heard = sum(report.counts.events for report in recorder.commits)
    assert heard == stream.committed() == recorder.commits[-1].scorers[0].events
    assert stream.run().events == len(events) - heard


def test_a_warm_start_counts_once_and_serves_every_partition(stream):
    stream.create(stream.events, 3)
    history, events = make_events(500, seed=5, start=1000), make_events(60)
    warm = learned_from(history)
    stream.send(stream.events, events)
    stream.run(warm)
    stream.run(warm)
    assert warm.class_counts == Counter(event["y"] for event in history.values())
    stream.assert_exactly_once(events, warm_start=warm)
    assert all(len(message["probabilities"]) == 2 for _, message in stream.predictions())


def test_a_worker_predicts_with_what_another_has_learned(stream):
    stream.create(stream.events, 2)
    workers = [stream.spawn(), stream.spawn()]
    wait_for(lambda: stream.members() == 2, "two workers")
    events = make_events(200)
    stream.send(stream.events, events, partition=0)
    probe = {"x": 2.0, "colour": "blue"}

    def shared_prediction():
        stream.send(stream.events, {"probe": probe}, partition=1)
        answers = [message for key, message in stream.predictions() if key == "probe"]
        return answers and answers[-1]["model_version"] == 200 and answers[-1]

    message = wait_for(shared_prediction, "the other worker's model")
    assert message["probabilities"] == pytest.approx(learned_from(events).predict_proba_one(probe))
    stream.finish(*workers)
