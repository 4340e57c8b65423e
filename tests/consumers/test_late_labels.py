import gc
import random
import statistics
import time
from contextlib import closing

import pytest

from streamnb.consumers import Observer
from streamnb.consumers.labels.store import DiskStore
from tests.consumers.harness import (
    assert_same_statistics,
    learned_from,
    make_events,
    split_labels,
    wait_for,
)
from tests.consumers.marks import MEMORY, always_on_broker, only_on


def both_topics(stream, partitions=1):
    stream.create(stream.events, partitions)
    stream.create(stream.labels, partitions)
    return {"labels_topic": stream.labels}


def pick(mapping, keys):
    return {key: mapping[key] for key in keys}


def test_labels_early_late_shuffled_twice_and_never_across_restarts(stream):
    options = both_topics(stream, 2)
    events = make_events(600)
    features, labels = split_labels(events)
    keys = list(events)
    random.Random(0).shuffle(keys)
    early, late, never = keys[:200], keys[200:500], keys[500:]
    contrary = dict.fromkeys(early[:50] + late[:50], "wrong")

    stream.send(stream.labels, pick(labels, early))
    stream.send(stream.labels, pick(contrary, early[:25]))
    assert stream.run(**options).labels["learned"] == 0
    stream.send(stream.events, features)
    assert stream.run(**options).labels["learned"] == 200
    stream.send(stream.labels, {key: {"y": labels[key], "by": "hand"} for key in late})
    assert stream.run(**options).labels["learned"] == 300
    stream.send(stream.labels, contrary)
    totals = stream.run(**options)

    assert (totals.labels["learned"], totals.labels["duplicate"]) == (0, 100)
    stream.assert_exactly_once(events, pick(events, set(events) - set(never)))


@pytest.mark.parametrize("first", ["events", "labels"])
def test_a_backlog_loses_no_label_however_it_is_keyed_and_the_counts_add_up(stream, first):
    """Events are keyed by card, and labels come to each of two other partitions in one long run."""
    stream.create(stream.events, 3)
    stream.create(stream.labels, 2)
    events = make_events(3000)
    features, labels = split_labels(events)
    for key in list(events)[::7]:
        del features[key]
    for key in list(events)[3::7]:
        del labels[key]
    by_card = [(f"card{n % 5}", x | {"id": key}) for n, (key, x) in enumerate(features.items())]
    by_id = [(None, {"id": key, "y": y}) for key, y in labels.items()]
    sends = [(stream.events, by_card), (stream.labels, by_id[:1500], "random", 0)]
    sends.append((stream.labels, by_id[1500:], "random", 1))
    for topic, messages, *where in sends if first == "events" else reversed(sends):
        stream.send(topic, messages, **dict(zip(("partitioner", "partition"), where, strict=False)))

    totals = stream.run(labels_topic=stream.labels, id="id", label_wait=0.001, until_idle=0.1)

    joined = features.keys() & labels.keys()
    assert_same_statistics(stream.export(), learned_from(pick(events, joined)))
    assert (totals.events, totals.unlabelled) == (len(features), len(features) - len(joined))
    assert +totals.labels == {"learned": len(joined), "expired": len(labels) - len(joined)}


def test_the_default_label_is_given_when_the_wait_ends_and_the_last_label_counts(stream):
    options = both_topics(stream, 2) | {"default_label": "false"}
    rng = random.Random(0)
    events = {f"k{n}": {"x": rng.gauss(n % 20 == 0, 1), "y": n % 20 == 0} for n in range(1000)}
    stream.send(stream.labels, {key: True for key, event in events.items() if event["y"]})
    stream.send(stream.events, split_labels(events)[0])
    stream.send(stream.labels, [("k1", True), ("k1", False), ("k2", False), ("k2", True)])
    events["k2"]["y"] = True
    assert not stream.run(**options).labels["learned"]

    totals = stream.run(**options, label_wait=0.001)
    assert (totals.defaulted, totals.labels["learned"], totals.unlabelled) == (948, 52, 0)
    stream.assert_exactly_once(events)
    stream.send(stream.events, {"probe": {}})
    stream.run(**options)
    assert dict(stream.predictions())["probe"]["probabilities"]["true"] == pytest.approx(0.05, 0.1)


@pytest.mark.parametrize("disk", ["kept", "lost"])
def test_the_store_is_reused_or_else_rebuilt(stream, disk, caplog):
    caplog.set_level("INFO", "streamnb")
    options = both_topics(stream)
    features, labels = split_labels(events := make_events(200))
    stream.send(stream.events, list(features.items())[:100])
    stream.send(stream.labels, list(labels.items())[50:150])
    stream.run(**options)
    stream.send(stream.events, list(features.items())[100:])
    stream.send(stream.labels, labels)
    totals = stream.run(**options, state_dir=stream.folder / ("" if disk == "kept" else "new"))
    assert +totals.labels == {"learned": 150, "duplicate": 100}
    assert ("reading what is waiting" in caplog.text) == (disk == "lost")
    stream.assert_exactly_once(events)


@only_on(MEMORY)
@pytest.mark.parametrize("joins", [True, False])
def test_the_store_drops_partitions_that_stay_with_another_worker(stream, joins, monkeypatch):
    monkeypatch.setattr("streamnb.consumers.runtime.joins.KEEP_OTHERS_SECONDS", 0)
    options = both_topics(stream, 2) | ({} if joins else {"labels_topic": None})
    stream.send(stream.events, split_labels(make_events(50))[0])
    stream.run(**options)
    workers = [stream.spawn(**options)]
    wait_for(lambda: stream.members() == 1, "the first worker")
    workers.append(stream.spawn(**options, state_dir=stream.folder / "other"))
    wait_for(lambda: stream.members() == 2, "two workers")
    with stream.load():
        stream.await_progress()
    stream.finish(*reversed(workers))
    with closing(DiskStore(stream.folder / f"{stream.group}.join")) as store:
        keys = [b"ik%d" % n for n in range(50)]
        assert sum(any(store.get(partition, keys)) for partition in (0, 1)) == joins


def test_what_waits_too_long_expires_and_is_counted(stream):
    options = both_topics(stream) | {"label_wait": 0.5}
    features, labels = split_labels(make_events(10))
    stream.send(stream.events, features)
    assert stream.run(until_idle=1.5, **options).unlabelled == 10
    stream.send(stream.labels, labels)
    assert stream.run(until_idle=1.5, **options).labels["expired"] == 10
    assert stream.export().class_counts == {}


def test_a_label_written_in_time_joins_however_late_it_is_read(stream):
    options = both_topics(stream) | {"label_wait": 3}
    events = make_events(10)
    features, labels = split_labels(events)
    stream.send(stream.events, features, timestamp=1_000_000)  # the wait runs from scoring
    stream.run(**options)
    stream.send(stream.labels, labels, timestamp=int(time.time() * 1000) - 3000)
    time.sleep(3)
    stream.run(**options)
    stream.assert_exactly_once(events)


@always_on_broker
def test_labels_join_by_id_when_nothing_has_a_key(stream):
    options = both_topics(stream, 3)
    events = make_events(300)
    features, labels = split_labels(events)
    ids = dict(zip(events, range(300), strict=True))
    stream.send(stream.events, [(None, {"meta": {"id": ids[k]}, **features[k]}) for k in events])
    stream.send(stream.labels, [(None, {"meta.id": str(ids[k]), "y": labels[k]}) for k in events])
    stream.run(id="meta.id", until_idle=0.3, **options)
    assert_same_statistics(stream.export(), learned_from(events))


def test_a_bad_label_is_a_dead_letter_and_its_event_waits_on(stream):
    options = both_topics(stream)
    events = make_events(1)
    features, labels = split_labels(events)
    stream.send(stream.events, features)
    bad = [("k0", b"{"), ("k0", None), ("k0", b"null"), ("k0", b'{"z":1}'), ("k0", b"[1]")]
    bad.append((None, b'"a"'))
    stream.send(stream.labels, [*bad, *labels.items()])
    stream.run(**options)
    stream.assert_exactly_once(events)
    letters = sorted(stream.dead_letters(), key=lambda letter: letter[2]["offset"])
    assert [(key and key.decode(), value) for key, value, _ in letters] == bad
    assert {headers["topic"] for _, _, headers in letters} == {stream.labels}


@only_on(MEMORY)
def test_commits_leave_nothing_for_the_garbage_collector(stream):
    """The command seldom runs it, so whatever a cycle holds would pile up."""
    garbage = []

    class Collector(Observer):
        def committed(self, report):
            garbage.append(gc.collect(0))

    stream.create(stream.events)
    stream.create(stream.labels)
    features, labels = split_labels(make_events(1000))
    stream.send(stream.events, features)
    stream.send(stream.labels, labels)
    gc.disable()
    try:
        stream.run(labels_topic=stream.labels, observers=[Collector()])
    finally:
        gc.enable()
    assert len(garbage) > 20
    assert statistics.median(garbage) == 0
