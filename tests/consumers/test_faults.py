"""Whatever happens to workers and brokers, nothing is lost and nothing is done twice."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from streamnb import NaiveBayes
from streamnb.consumers.clients import connect
from streamnb.consumers.local_broker import LocalBroker
from streamnb.consumers.settings import Connection
from streamnb.storage import model_files
from tests.consumers.broker_stream import QUICK_BROKER, BrokerStream, three_brokers
from tests.consumers.harness import (
    PATIENCE,
    make_events,
    split_labels,
    wait_for,
)
from tests.consumers.marks import CLIENTS, on_broker

STEPS = ["begin", "outputs", "pieces", "log", "offsets", "commit"]


def crashing(signal_name, point):
    return (str(Path(__file__).with_name("crashing_worker.py")), signal_name, point)


@on_broker
def test_kill_at_each_step_of_a_commit_and_of_a_snapshot(stream):
    stream.create(stream.events)
    with stream.load() as events:
        for point in (f"{step}:{kind}" for kind in ("snapshot", "usual") for step in STEPS):
            worker = stream.spawn(crashing("SIGKILL", point))
            assert worker.wait(PATIENCE) == -signal.SIGKILL, point
    stream.run()
    stream.assert_exactly_once(events)
    assert len(stream.read("predictions", "read_uncommitted")) > len(events)


@on_broker
def test_kill_at_random_moments_with_late_labels(stream):
    rng = random.Random(1)
    stream.create(stream.events, 4)
    stream.create(stream.labels, 4)
    with stream.load(late_labels=True) as events:
        workers = [stream.spawn(labels_topic=stream.labels) for _ in range(2)]
        for round in range(5):
            if round % 2 == 0:
                stream.await_progress()
            time.sleep(rng.uniform(0, 3))
            assert [worker.poll() for worker in workers] == [None, None]
            workers.pop(rng.randrange(2)).kill()
            workers.append(stream.spawn(labels_topic=stream.labels))
    stream.run(labels_topic=stream.labels, until_idle=0.5)
    stream.assert_exactly_once(events)


@pytest.mark.parametrize("step", ["begin", "log", "offsets"])
@on_broker
def test_a_frozen_worker_wakes_after_another_has_taken_over(stream, step):
    stream.create(stream.events, 2)
    with stream.load() as events:
        frozen = stream.spawn(crashing("SIGSTOP", f"{step}:usual"))
        wait_for(lambda: "reached" in frozen.log.read_text(), "the freeze")
        successor = stream.spawn()
        stream.await_progress()
        frozen.send_signal(signal.SIGCONT)
        wait_for(lambda: "starting over" in frozen.log.read_text(), "the commit to fail")
        wait_for(lambda: stream.members() == 2, "it to join again")
        stream.await_progress()
    stream.finish(frozen, successor)
    stream.run()
    stream.assert_exactly_once(events)


def test_scaling_up_and_down_under_load(stream):
    stream.create(stream.events, 4)
    with stream.load() as events:
        first = stream.spawn()
        stream.await_progress()
        second, third = stream.spawn(), stream.spawn()
        wait_for(lambda: stream.members() == 3, "three workers")
        stream.await_progress()
        stream.finish(first, third)
        stream.await_progress()
    wait_for(lambda: stream.committed() == len(events), "the last worker to do all the rest")
    stream.finish(second)
    stream.assert_exactly_once(events)


@on_broker
def test_a_rebalance_during_a_restore(stream):
    stream.create(stream.events, 2)
    before, after = make_events(500), make_events(500, seed=1, start=500)
    stream.send(stream.events, before)
    stream.run()
    stream.send(stream.events, after)
    restoring = stream.spawn(crashing("SIGCONT", "restore"))
    wait_for(lambda: "reached" in restoring.log.read_text(), "the restore")
    assert stream.run().events < 500
    stream.finish(restoring)
    stream.assert_exactly_once(before | after)


@pytest.mark.usefixtures("java")
def test_a_broker_restart_is_waited_out(tmp_path):
    with (
        LocalBroker(tmp_path / "broker", properties=QUICK_BROKER) as broker,
        BrokerStream(broker.address, "kafka-python", tmp_path) as stream,
        closing(connect(Connection(brokers=broker.address, client="confluent"))) as onlooker,
    ):
        stream.create(stream.events, 2)
        with stream.load() as events:
            workers = [stream.spawn(client=name) for name in ("kafka-python", "confluent")]
            wait_for(lambda: stream.members() == 2, "both clients in one group")
            for kill in (False, True):
                stream.await_progress()
                assert_answers(onlooker, stream)
                broker.stop(kill=kill)
                broker.start()
                stream.reconnect()
            stream.await_progress()
        wait_for(lambda: stream.committed() == len(events), "the workers to finish")
        stream.finish(*workers)
        stream.assert_exactly_once(events)


@pytest.mark.usefixtures("java")
def test_the_leader_of_three_brokers_is_killed(tmp_path):
    with three_brokers(tmp_path) as brokers:
        addresses = ",".join(broker.address for broker in brokers.values())
        with BrokerStream(addresses, "confluent", tmp_path) as stream:
            stream.create(stream.events, 3)
            stream.create(stream.labels, 3)
            options = {"labels_topic": stream.labels, "session_timeout": 6}
            with stream.load(late_labels=True) as events:
                workers = [stream.spawn(client=name, **options) for name in CLIENTS]
                for topic, client in zip(("examples", "join"), CLIENTS, strict=True):
                    stream.await_progress()
                    leader = brokers[stream.leader(topic)]
                    leader.stop(kill=True)
                    workers.pop(0).kill()
                    workers.append(stream.spawn(client=client, **options))
                    with ThreadPoolExecutor(12) as pool:  # each begins with a broker at random
                        starts = [Connection(brokers=addresses, client=client)] * 12
                        list(pool.map(lambda start: connect(start).close(), starts))
                    stream.reconnect()
                    stream.await_progress()
                    leader.start()
            stream.finish(*workers)
            stream.reconnect()
            stream.run(**options, until_idle=0.5)
            stream.assert_exactly_once(events)


def assert_answers(client, stream):
    """librdkafka's admin client, left to itself, fails at both once a broker has restarted."""
    places = [(stream.events, 0), (stream.events, 1)]
    assert min(client.offsets(places, "stable").values()) > 0
    assert min(client.committed(stream.group, places).values()) > 0


@on_broker
def test_the_join_is_rebuilt_after_forced_compaction(stream):
    join = f"{stream.group}.join"
    stream.create(stream.events)
    stream.create(stream.labels)
    stream.create(
        join,
        cleanup_policy="compact",
        max_message_bytes=2 << 20,
        segment_ms=100,
        min_cleanable_dirty_ratio=0,
        delete_retention_ms=0,
    )

    def mostly_compacted():
        written = stream.ends(join)[0]
        return written > 200 and len(stream.read("join", "read_uncommitted")) < written / 4

    options = {"labels_topic": stream.labels, "label_wait": 1}
    with stream.load(late_labels=True) as events:
        aborted = stream.spawn(crashing("SIGKILL", "log:usual"), **options)
        assert aborted.wait(PATIENCE) == -signal.SIGKILL
        worker = stream.spawn(**options)
        wait_for(mostly_compacted, "compaction")
        time.sleep(1)  # markers go in a second pass
        worker.kill()
    stream.run(**options, state_dir=stream.folder / "new")
    stream.assert_exactly_once(events)


@on_broker
def test_under_a_quota_the_worker_slows_down_and_goes_on(stream, caplog):
    """Events of 1 kB, which all go through the join and the log."""
    stream.create(stream.events)
    stream.create(stream.labels)
    features, labels = split_labels(events := make_events(20_000))
    noise = random.Random(0)
    stream.send(
        stream.events, {k: x | {"pad": noise.randbytes(500).hex()} for k, x in features.items()}
    )
    stream.send(stream.labels, labels)
    stream.set_quota(1 << 20)
    started, model = time.monotonic(), NaiveBayes(kinds={"pad": "ignore"})
    stream.run(model, labels_topic=stream.labels, client_config={"client.id": stream.group})
    assert time.monotonic() - started > 15, "the quota had no effect"
    assert "starting over" not in caplog.text
    stream.assert_exactly_once(events, warm_start=model)


def large_model():
    model = NaiveBayes()
    for field in range(8):
        for number in range(40):
            words = [f"{field}-{number}-{word}-{'w' * 40}" for word in range(1000)]
            model.learn_one({f"text{field}": words}, "ab"[number % 2])
    return model


@on_broker
def test_a_20_megabyte_model_is_restored_and_not_rewritten_by_each_commit(stream):
    model, path = large_model(), stream.folder / "large.snb"
    model_files.save(model, path)
    assert path.stat().st_size > 20e6
    stream.create(stream.events)
    with stream.load() as events:
        worker = stream.spawn(load=path)
        for _ in range(5):
            stream.await_progress()
        worker.kill()
    stream.run()
    stream.assert_exactly_once(events, warm_start=model)
    written = sum(len(message.value or b"") for message in stream.read("snapshots"))
    assert written < 1.2 * path.stat().st_size
