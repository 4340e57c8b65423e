"""How far a worker's model may be behind the labels that its group has."""

import math
import random
import time

import pytest

from streamnb.consumers.runtime import staleness
from streamnb.consumers.runtime.staleness import TURN_EVENTS, Bursts, Staleness
from streamnb.consumers.state.schema import Commit, Position, Setup
from tests.consumers.harness import wait_for
from tests.consumers.marks import MEMORY, only_on


def in_spells(count, seed=0):
    rng = random.Random(seed)
    return ["ab"[rng.random() < (0.1, 0.7)[n // 450 % 2]] for n in range(count)]


@pytest.mark.parametrize("shares", [[1, 1], [200, 1], [1] * 50, [1]])
def test_spells_are_told_from_shuffled_labels(shares):
    steady, bursty = Bursts(), Bursts()
    steady.add(random.Random(0).choices(range(len(shares)), shares, k=10_000))
    bursty.add(in_spells(10_000))
    assert (bool(steady), bool(bursty)) == (False, True)


def commit(reached, partition):
    setup, positions = Setup("t", "y", None, "alert", False), {"t": {partition: Position(0)}}
    return Commit(setup, 0.0, None, [], positions, events=1, reached=reached)


def behind_another(lag=1000, arrivals=0):
    bound = Staleness("t", {1}, False, 0.0)
    bound.hear(b"other", commit(10, 1))
    bound.note_commit(0.01, in_spells(2000), commit(20, 0))
    for end in (0, arrivals):
        bound.note_survey(lag, end)
    return bound


def test_a_worker_waits_for_one_with_older_messages_but_not_for_a_dead_one(monkeypatch):
    bound = behind_another()
    assert (bound.must_wait(), bound.limit(10**6)) == (True, TURN_EVENTS)
    bound.hear(b"other", commit(None, 1))
    assert not bound.must_wait()
    monkeypatch.setattr(staleness, "SILENCE_SECONDS", 0)
    assert not behind_another().must_wait()


@pytest.mark.parametrize("load", [{"lag": 10**8}, {"arrivals": 10**6}])
def test_turns_hold_up_no_large_backlog_and_no_fast_stream(load):
    bound = behind_another(**load)
    assert (bound.must_wait(), bound.limit(10**6)) == (False, 20_000)
    assert Staleness("t", set(), False, 0.0).limit(0) == math.inf


@only_on(MEMORY)
@pytest.mark.parametrize("delay", [None, 300])
def test_a_backlog_in_spells_is_scored_with_the_labels_that_had_come(stream, delay, monkeypatch):
    monkeypatch.setattr(staleness, "UNSHARED_SHARE", 0.1)  # as in a group that is no longer young
    for topic in stream.events, stream.labels:
        stream.create(topic, 6)
    labels, start = in_spells(8000), int(time.time() * 1000) - 10_000
    for n, y in enumerate(labels):
        event = {"x": n % 7} | ({} if delay else {"y": y})
        stream.send(stream.events, {str(n): event}, timestamp=start + n)
        if delay:
            stream.send(stream.labels, {str(n): y}, timestamp=start + n + delay)
    workers = [stream.spawn(labels_topic=delay and stream.labels) for _ in range(3)]
    wait_for(lambda: stream.committed() == len(labels), "the workers")
    stream.finish(*workers)
    late = [(int(key), p["model_version"]) for key, p in stream.predictions() if int(key) > 4000]
    errors = sorted(abs(n - (delay or 0) - version) for n, version in late)
    assert errors[len(errors) // 2] < 3 * TURN_EVENTS
