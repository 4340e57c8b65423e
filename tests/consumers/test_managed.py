"""What managed clusters ask of a client, on a real broker that is made to ask the same."""

import subprocess
import time
from itertools import pairwise
from pathlib import Path

import pytest

from streamnb.consumers import Refusal
from streamnb.consumers.local_broker import LocalBroker, kafka_jars
from streamnb.consumers.state import schema
from tests.consumers.broker_stream import QUICK_BROKER, BrokerStream
from tests.consumers.harness import PATIENCE, make_events, wait_for
from tests.consumers.marks import CLIENTS, MEMORY, on_broker, only_on

PRODUCE, COMMIT_OFFSETS = 0, 28  # Kafka's types of request


@pytest.fixture(scope="module")
def managed_broker(java, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("managed"), Path(__file__).parent / "plugins"
    compiler = ["javac", "-proc:none", "-cp", kafka_jars() / "*", "-d", folder]
    subprocess.run([*compiler, source / "Managed.java"], check=True)
    (rules := folder / "rules").mkdir()
    properties = QUICK_BROKER | {
        "create.topic.policy.class.name": "Managed$Policy",
        "authorizer.class.name": "Managed$Throttle",
        "managed.folder": rules.as_posix(),
    }
    with LocalBroker(folder, properties=properties, classpath=[folder]) as broker:
        yield broker.address, rules
        broker.stop(kill=True)


@pytest.fixture(params=CLIENTS)
def managed(request, managed_broker, tmp_path):
    address, rules = managed_broker
    with BrokerStream(address, request.param, tmp_path) as stream:
        stream.create(stream.events, 2)
        stream.run(group=f"{stream.group}-first")  # so that Kafka's own topics are there
        stream.rules = rules
        yield stream
        for rule in rules.iterdir():
            rule.unlink()


def test_topics_are_created_without_the_settings_that_are_forbidden(managed):
    for name in ("segment.bytes", "segment.ms", "max.message.bytes", "cleanup.policy"):
        (managed.rules / name).touch()
    with pytest.raises(Refusal, match="create it yourself, with partitions=2 and cleanup"):
        managed.run()
    (managed.rules / "cleanup.policy").unlink()
    managed.send(managed.events, events := make_events(50))
    managed.send(managed.events, {"large": {"y": "a", "text": "x" * 900_000}})
    managed.run()
    managed.assert_exactly_once(events)
    [(_, _, headers)] = managed.dead_letters()
    assert headers["reason"] == "the message is over 524294 bytes"  # half of Kafka's default


@pytest.mark.parametrize("request_type", [PRODUCE, COMMIT_OFFSETS])
def test_a_worker_that_is_throttled_by_errors_goes_on(managed, request_type):
    managed.send(managed.events, events := make_events(50))
    rule = managed.rules / f"request-{request_type}"
    rule.touch()
    worker = managed.spawn()
    wait_for(lambda: worker.poll() or "throttling" in worker.log.read_text(), "the refusal")
    rule.unlink()
    wait_for(lambda: worker.poll() or managed.committed() == 50, "the events")
    managed.finish(worker)
    managed.assert_exactly_once(events)


def test_commits_keep_to_the_interval_given(stream):
    stream.create(stream.events, 2)
    with stream.load() as events:
        worker = stream.spawn(commit_interval="0.25s")
        for _ in range(4):
            stream.await_progress()
    stream.finish(worker)
    times = [schema.decode_logged(message.value).written for message in stream.read("examples")]
    assert min(b - a for a, b in pairwise(times[:-1])) > 0.24  # the last is that of stopping
    stream.run()
    stream.assert_exactly_once(events)


@only_on(MEMORY)
def test_an_interval_in_milliseconds_is_refused(stream):
    with pytest.raises(Refusal, match="is in seconds"):
        stream.scorer(commit_interval=250)


@on_broker
def test_a_static_member_restarts_without_a_rebalance(stream):
    stream.create(stream.events, 2)

    def spawn(name):
        return stream.spawn(client_setting=f"group.instance.id={name}", session_timeout=60)

    with stream.load() as events:
        steady, restarted = spawn("steady"), spawn("restarted")
        wait_for(lambda: stream.members() == 2, "two workers")
        for _ in range(2):
            stream.await_progress()
        assignments, killed = steady.log.read_text().count("serving"), time.monotonic()
        restarted.kill()
        restarted = spawn("restarted")
        stream.await_progress()
        assert time.monotonic() - killed < 60, "the session timed out"
        assert steady.log.read_text().count("serving") == assignments

        twin = spawn("restarted")
        assert restarted.wait(PATIENCE) == 1
        assert "another worker has this one's group.instance.id" in restarted.log.read_text()
        stream.await_progress()
    wait_for(lambda: stream.committed() == len(events), "the workers to finish")
    stream.finish(steady, twin)
    stream.assert_exactly_once(events)
