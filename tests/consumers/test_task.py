import json
import random
import struct
import uuid

import msgspec
import pytest

from streamnb import Scorer
from streamnb.consumers import Refusal
from streamnb.consumers.clients.base import MessageBatch
from streamnb.consumers.errors import Damaged
from streamnb.consumers.partition import outbox
from streamnb.consumers.partition.messages import decode_batch
from streamnb.consumers.runtime.reading import decoding
from streamnb.consumers.state import schema
from tests.consumers.fuzzing import fuzz_messages, fuzz_state, sample_blobs
from tests.consumers.harness import make_events
from tests.consumers.offline import Bench


def unkeyed(events):
    return [(None, event) for event in events]


def test_a_prediction_too_large_for_a_message_keeps_its_likeliest_classes(monkeypatch):
    bench = Bench()
    bench.events(unkeyed({"x": n // 2, "y": f"class {n // 2}"} for n in [14, *range(800)]))
    monkeypatch.setattr(outbox.Outbox, "room", lambda *_: 5000)
    bench.events([(None, {})])
    message = json.loads(bench.written["predictions"][-1][1])
    assert len(message["probabilities"]) == 100
    assert message["prediction"] == next(iter(message["probabilities"])) == "class 7"


def test_damaged_state_with_valid_checksums_is_refused_or_usable():
    blobs = sample_blobs()
    accepted = [fuzz_state(blobs, random.Random(seed)) for seed in range(300)]
    assert 0 < sum(accepted) < 240


def test_damaged_messages_are_each_answered_once():
    for seed in range(100):
        fuzz_messages(random.Random(seed))


def test_baselines_are_those_of_when_the_event_was_served():
    """Labels change every 20 events and come 20 late: the last one known is mostly wrong."""
    bench, labels = Bench(), ["ab"[row // 20 % 2] for row in range(1000)]
    for row in range(1020):
        if row < 1000:
            bench.events([(b"%d" % row, {"x": 1})])
        if row >= 20:
            bench.labels([(b"%d" % (row - 20), labels[row - 20])])
    repeats = sum(labels[row] == labels[row - 21] for row in range(21, 1000))
    overall = bench.replica.scorer.metrics.overall()
    assert overall["baselines"]["no_change"] == repeats / 1000 < 0.06
    assert Bench(snapshot=bench.first).read(bench.written["examples"]).metrics.overall() == overall


def test_what_one_worker_served_is_measured_by_another_that_met_the_classes_otherwise():
    server, joiner = Bench(), Bench()
    server.events(unkeyed({"y": y} for y in ["Yes", "Yes", "no", "Yes"]))
    joiner.events(unkeyed({"y": y} for y in ["No", "yes"]))
    before = joiner.replica.scorer.metrics.totals.array()[0].copy()
    server.events([(b"late", {"x": 1})], joiner)
    joiner.labels([(b"late", "YES")])

    alone = Scorer(server.replica.scorer.model.clone(), target="y")
    for label in ["Yes", "Yes", "no", "Yes"]:
        alone.score({"y": label})
    expected = -alone.metrics.totals.array()[0]
    alone.score({"y": "Yes"})
    expected += alone.metrics.totals.array()[0]
    assert (joiner.replica.scorer.metrics.totals.array()[0] - before)[1:] == pytest.approx(
        expected[1:]
    )
    assert server.read(joiner.written["examples"]).model.class_counts == {"Yes": 5, "no": 2}
    assert list(server.replica.scorer.metrics.by_class()) == ["Yes", "no"]


def test_an_example_of_many_classes_is_small_and_measured_the_same():
    bench, rng = Bench(), random.Random(0)
    bench.events(unkeyed({"x": rng.gauss(n % 50, 3), "y": n % 50} for n in range(1000)))
    assert sum(len(value) for _, value in bench.written["examples"]) < 1000 * 120
    other = Bench(snapshot=bench.first).read(bench.written["examples"])
    assert other.metrics.overall() == bench.replica.scorer.metrics.overall()


@pytest.mark.parametrize("before", [0, 1000])
@pytest.mark.parametrize("late", [False, True])
def test_a_flood_of_labels_that_never_repeat_leaves_predictions_small(before, late):
    bench, rng = Bench(), random.Random(0)

    def teach(labels):
        keyed = [(b"%d" % rng.getrandbits(64), label) for label in labels]
        bench.events([(key, {"x": rng.random(), "y": None if late else y}) for key, y in keyed])
        bench.labels(keyed if late else [])

    teach(["ab"[n % 2] for n in range(before)])
    teach([str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(2000)])
    teach(["a", "b", "new", "a", "b", "new"])

    assert len(bench.written["predictions"][-1][1]) < (1000 if before else 5000)
    assert bench.counts.labels.total() == bench.counts.events == before + 2006
    model = bench.replica.scorer.model
    assert model.class_counts["new"] == 2
    other = Bench(snapshot=bench.first).read(bench.written["examples"])
    assert other.model.class_counts == model.class_counts


def test_workers_that_meet_the_classes_in_different_orders_number_them_alike():
    workers = Bench(), Bench()
    for worker, labels in zip(workers, ("aab", "bca"), strict=True):
        worker.replica.is_alone = False
        worker.task.score(worker.decoded("events", unkeyed({"y": y} for y in labels)), worker.out)
    for writer, reader in workers, reversed(workers):
        writer.commit()
        reader.read(writer.written["examples"])
        assert +writer.counts.labels == {"learned": 3}
    for worker in workers:
        counts = worker.replica.scorer.model.class_counts
        assert list(counts.items()) == [("a", 3), ("b", 2), ("c", 1)]


def test_a_held_label_is_kept_in_a_snapshot():
    bench = Bench()
    bench.events(unkeyed({"y": y} for y in [*"ab" * 200, *range(100)]))
    assert 99 not in bench.replica.scorer.model.class_counts
    restored = Bench(snapshot=bench.replica.snapshot())
    restored.events([(None, {"y": 99})])
    assert restored.replica.scorer.model.class_counts[99] == 2


def test_a_stream_of_many_real_classes_has_no_label_held():
    bench, rng = Bench(), random.Random(0)
    bench.events(unkeyed({"y": f"intent {rng.randrange(150)}"} for _ in range(1000)))
    assert +bench.counts.labels == {"learned": 1000}


def test_a_snapshot_holds_own_examples_once():
    bench = Bench()
    for start in (0, 10):
        bench.events(unkeyed(make_events(10, start=start).values()))
    read, unread = bench.written["examples"][:2], bench.written["examples"][2:]
    bench.read(read)
    restored = Bench(snapshot=bench.replica.snapshot())
    assert restored.read(unread).learned == 20


def test_a_scorer_of_a_newer_format_is_not_taken_for_damage():
    snapshot = msgspec.msgpack.decode(Bench().first)
    snapshot["scorer"] = snapshot["scorer"][:8] + struct.pack("<I", 99) + snapshot["scorer"][12:]
    with (
        pytest.raises(Refusal, match=r"version 99 .* upgrade streamnb") as raised,
        decoding(("snapshots", 0)),
    ):
        Bench(snapshot=schema.encode(snapshot))
    assert not isinstance(raised.value, Damaged)


def test_a_decoder_that_refuses_to_go_on_makes_no_dead_letter():
    def decoder(value):
        raise Refusal("upgrade streamnb")

    out = Bench().out
    with pytest.raises(Refusal):
        decode_batch(MessageBatch(("events", 0), [None], [b"{}"], [0], [0], 1), decoder, out)
    assert not out.counts.dead_letters
