"""A group's model as it stood at an earlier time."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from streamnb.consumers import Refusal
from streamnb.consumers.export import unix_time
from streamnb.consumers.runtime import replication
from streamnb.consumers.state import history
from streamnb.consumers.state.changelog import Head
from tests.consumers.harness import assert_same_statistics, learned_from, make_events
from tests.consumers.marks import MEMORY, only_on
from tests.consumers.offline import Bench
from tests.consumers.state_sample import FOLDER, load_sample


@pytest.fixture
def frequent_snapshots(monkeypatch):
    for name in ("SNAPSHOT_SECONDS", "LOG_FOR_EACH_SNAPSHOT_BYTE"):
        monkeypatch.setattr(replication, name, 0)
    monkeypatch.setattr(replication, "LEAST_LOG_BYTES", 3000)
    monkeypatch.setattr(history, "GRACE_SECONDS", 0)


def learn_in_steps(stream, steps, **options):
    """Gives the time after each step, with all the events until then."""
    events, moments = {}, []
    for step in range(steps):
        stream.send(stream.events, more := make_events(100, seed=step, start=len(events)))
        stream.run(**options)
        events = events | more
        moments.append((time.time(), events))
    return moments


@pytest.mark.usefixtures("frequent_snapshots")
def test_each_earlier_model_is_exported_from_a_checkpoint_and_the_log(stream, monkeypatch):
    monkeypatch.setattr(history, "MOST_CHECKPOINTS", 1e12)
    stream.create(stream.events, 2)
    before = time.time()
    moments = learn_in_steps(stream, 2)
    monkeypatch.setattr(history, "MOST_CHECKPOINTS", 1)  # the later snapshots are written over
    moments += [(at, moments[-1][1] | more) for at, more in [_one_more_step(stream)]]
    assert {b"0-0", b"1-0", b"a0"} <= {message.key for message in stream.read("snapshots")}
    for moment, events in moments:
        assert_same_statistics(stream.export(as_of=moment), learned_from(events))
    with pytest.raises(Refusal, match="history begins at 20"):
        stream.export(as_of=before)


def _one_more_step(stream):
    stream.send(stream.events, more := make_events(100, seed=9, start=900))
    stream.run()
    return time.time(), more


@only_on(MEMORY)
@pytest.mark.usefixtures("frequent_snapshots")
def test_what_is_older_than_the_history_is_deleted_and_refused(stream, monkeypatch):
    monkeypatch.setattr(history, "MOST_CHECKPOINTS", 1e12)
    stream.create(stream.events)
    moments = learn_in_steps(stream, 5)
    written = {name: len(stream.read(name)) for name in ("examples", "snapshots")}
    now = time.time()
    with monkeypatch.context() as frozen:
        frozen.setattr(time, "time", lambda: now)
        stream.run(history=now - moments[2][0])
    for name, count in written.items():
        stream.compact(f"{stream.group}.{name}")
        assert len(stream.read(name)) < count
    assert b"0-0" not in {message.key for message in stream.read("snapshots")}
    for moment, events in moments[2:]:
        assert_same_statistics(stream.export(as_of=moment), learned_from(events))
    with pytest.raises(Refusal, match="history begins at"):
        stream.export(as_of=moments[0][0])


@only_on(MEMORY)
@pytest.mark.parametrize("version", [1, 2])
def test_the_history_of_an_older_group_begins_with_its_upgrade(stream, version):
    options = load_sample(stream, (FOLDER / f"group-v{version}.bin").read_bytes())
    with pytest.raises(Refusal, match="this release"):
        stream.export(as_of="1s")
    stream.run(**options)
    assert sum(stream.export(as_of=time.time()).class_counts.values()) == 60
    assert stream.status()["labels"] == 60


def test_the_log_outlasts_even_the_shortest_history_for_those_still_reading_it():
    bench = Bench()
    bench.events([(None, {"x": 1, "y": "a"})])
    bench.read(log := bench.written["examples"])
    state = bench.replica.state
    for state.time in (0.0, 100.0):
        history.note_stored(state, Head(3, 1, 0, history.next_letter(state, state.time, 0)))
    history.cover(state)
    assert not history.has_expired(state, 99 + history.GRACE_SECONDS, 0)
    history.expire(state, 100 + history.GRACE_SECONDS, 0)
    assert list(history.obsolete_messages(state)) == [key for key, _ in log]
    assert list(history.obsolete_pieces(state)) == [b"0-0"]


def test_a_time_may_be_written_in_several_ways(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_700_007_200.0)
    moment = datetime.fromtimestamp(1_700_000_000, UTC)
    local = moment.astimezone().replace(tzinfo=None)
    ways = ["2023-11-14T22:13:20Z", "2023-11-15 00:13:20+02:00", moment, local, str(local)]
    ways += [1_700_000_000, "1700000000000", "2h", timedelta(hours=2)]
    assert set(map(unix_time, ways)) == {1_700_000_000}
    for wrong in ("yesterday", "", "03/04/2023", 5, "-2h"):
        with pytest.raises(Refusal, match="must be a time such as"):
            unix_time(wrong)
    with pytest.raises(Refusal, match="still to come"):
        unix_time("2023-11-16T00:00Z")
