"""Damaged state and damaged messages. The tests run a few rounds, benchmarks/fuzz.py many."""

import json
from contextlib import suppress
from itertools import islice

import msgspec
import zstandard

from streamnb.consumers import Refusal
from streamnb.consumers.labels import chunks
from streamnb.consumers.runtime.reading import decoding
from streamnb.consumers.state import history, schema
from streamnb.consumers.state.changelog import Changelog, Head, assemble
from streamnb.consumers.state.options import options_of
from streamnb.consumers.state.replica import Replica
from streamnb.storage import container, model_files
from tests.consumers.harness import make_events, split_labels
from tests.consumers.offline import Bench
from tests.mutation import mutate, mutate_bytes


def use(bench, start):
    features, _ = split_labels(make_events(6, start=start))
    bench.events([(key.encode(), event) for key, event in features.items()])
    bench.events([(b"whole%d" % start, {"x": 1, "note": "a few more words here", "y": "a"})])
    bench.labels([(b"k%d" % (start + n), "ab"[n % 2]) for n in (-2, 0, 1, 7)])


def sample_blobs(model=None):
    """A snapshot, a partition's running monitor, the log's two messages and one of the join."""
    bench = Bench(model, on_drift="forget")
    bench.events([(None, event) for event in make_events(3000).values()])
    bench.read(bench.written["examples"])
    state = bench.replica.state
    state.options, state.time = options_of(bench.settings), 1.0
    for letter in ("0-", "1-"):
        history.cover(state)
        history.note_stored(state, Head(3, 1, 0, letter))
    snapshot = bench.replica.snapshot()
    piece = schema.encode(schema.Piece(2.0, 0, 1, schema.decode_snapshot(bench.first).scorer))
    use(bench, 0)
    return {
        "snapshot": snapshot,
        "partition": assemble(bench.task.save(0.0, last=True)).blobs[0],
        "commit": max((value for _, value in bench.written["examples"][2:]), key=len),
        "piece": piece,
        "chunk": zstandard.decompress(bench.written["join"][0][1]),
    }


def _mutated(blob, kind, rng):
    if rng.random() < 0.2:
        return mutate_bytes(blob, rng)
    if kind in ("partition", "scorer"):
        return container.pack(kind, mutate(container.unpack(blob, kind), rng))
    outer = msgspec.msgpack.decode(blob)
    if kind == "snapshot" and rng.random() < 0.6:
        return msgspec.msgpack.encode(outer | {"scorer": _mutated(outer["scorer"], "scorer", rng)})
    if kind == "piece" and rng.random() < 0.6:
        return msgspec.msgpack.encode([*outer[:-1], _mutated(outer[-1], "scorer", rng)])
    return msgspec.msgpack.encode(mutate(outer, rng))


def fuzz_state(blobs, rng):
    """Restores damaged state whose checksums are all valid. Says whether it was accepted."""
    kind = rng.choice(list(blobs))
    blobs = blobs | {kind: _mutated(blobs[kind], kind, rng) or b"-"}
    try:
        with decoding(("state", 0)):
            stored = assemble(Changelog().write(blobs["partition"]))
            bench = Bench(snapshot=blobs["snapshot"], stored=stored)
            bench.read([(b"a writer0", blobs["commit"])])
            if kind == "piece":
                bench.read([(b"another 0", blobs["piece"])])
                bench.task.take_model()
            if kind == "snapshot":  # as a command outside the group opens it
                Replica(schema.decode_snapshot(blobs["snapshot"]))
            chunks.unpack(chunk := zstandard.compress(blobs["chunk"]))
    except Refusal:
        return False
    bench.take([(b"a writer1", chunk)])
    use(bench, 2)
    history.next_letter(state := bench.replica.state, 1e9, 0)
    history.expire(state, 1e9, 0)
    for keys in history.obsolete_messages(state), history.obsolete_pieces(state):
        list(islice(keys, 1000))
    bench.replica.snapshot()
    bench.task.save(0.0, last=True)
    return True


def fuzz_messages(rng, model=None):
    """Every event gets a prediction or a dead letter, and a restore agrees with what was done."""
    options = {"id": rng.choice([None, "id", "n.id"])}
    bench = Bench(model, **options)
    sample = {
        "id": 1,
        "n": {"id": "a", "m": {"z": 2}},
        "x": 1.5,
        "t": "one two three four",
        "y": "a",
    }

    def message():
        value = dict(sample, id=rng.randrange(9), y=rng.choice(["a", 1, True, None, None, 2.5]))
        if rng.random() < 0.5:
            with suppress(TypeError):
                return json.dumps(mutate(value, rng)).encode()
        text = json.dumps(value).encode()
        return mutate_bytes(text, rng) if rng.random() < 0.7 else text

    def messages(count):
        return [(rng.choice([None, b"", b"1", b"\xff"]), message()) for _ in range(count)]

    for _ in range(3):
        before = bench.counts.events + bench.counts.dead_letters.total()
        bench.events(messages(8))
        assert bench.counts.events + bench.counts.dead_letters.total() == before + 8
        bench.labels(messages(4))
    model = bench.replica.scorer.model
    assert sum(model.class_counts.values()) == bench.counts.labels["learned"]
    restored = Bench(snapshot=bench.first, **options).read(bench.written["examples"])
    assert model_files.dumps(restored.model) == model_files.dumps(model)
    for _, value in bench.written["predictions"]:
        json.loads(value)
