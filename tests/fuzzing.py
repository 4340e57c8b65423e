"""Hostile model files. The tests run a few rounds, and benchmarks/fuzz.py many."""

import math
import struct
import zipfile
import zlib
from contextlib import suppress

import pandas as pd

from streamnb import DriftMonitor
from streamnb.migrations import FORMAT_VERSION, NewerFormat
from streamnb.storage import container, model_files, packing
from tests.model_samples import FOLDER
from tests.models.family import ALL, MIXED, stream, taught
from tests.models.test_awkward_numbers import awkward
from tests.mutation import mutate, mutate_bytes


def sample_models():
    """Today's states, and those of older formats, which have their `version` added."""
    states = [
        model_files.model_state(taught(kind(half_life=half_life), stream(kind, size)))
        for kind in ALL
        for half_life, size in [(None, 2), (None, 600), (40, 90)]
    ]
    # Numbers of each shape, a row number, phrases and words, beside a drift reference.
    events = [(x | {"row": row}, y) for row, (x, y) in enumerate(awkward(400))]
    monitor = DriftMonitor()
    for x, _ in events:
        monitor.observe(x)
    for kind in MIXED:
        state = model_files.model_state(taught(kind(), events))
        states += [state, state, state | {"reference": monitor.dump()}]
    for version in range(1, FORMAT_VERSION):
        with zipfile.ZipFile(FOLDER / f"models-v{version}.zip") as archive:
            files = [archive.read(name) for name in archive.namelist() if name.endswith(".snb")]
        stored = (packing.decode(data[len(with_header(b"")) :])[1] for data in files)
        states += [state | {"version": version} for state in stored]
    return states


def with_header(payload, version=FORMAT_VERSION):
    return struct.pack("<8sIII", b"streamnb", version, len(payload), zlib.crc32(payload)) + payload


def fuzz_model(states, rng):
    """Loads a damaged model whose checksum is valid, and uses it. Says whether it was accepted."""
    state = dict(rng.choice(states))
    version = state.pop("version", FORMAT_VERSION)
    if rng.random() < 0.4:
        payload = mutate_bytes(packing.encode(["model", state]), rng)
    else:
        for _ in range(rng.choice([1, 1, 3])):
            state = mutate(state, rng)
        payload = packing.encode(["model", state])
    try:
        model = model_files.loads(with_header(payload, version))
    except (container.DamagedState, NewerFormat):
        return False
    seed = rng.randrange(1000)
    events = awkward(8, seed) if "fee" in model.features_ else stream(type(model), 8, seed)
    with suppress(ValueError, TypeError):
        model.predict_proba_many(pd.DataFrame([x for x, _ in events] * 4))
    for x, y in events:
        with suppress(ValueError, TypeError):  # the damage may have declared other kinds
            probabilities = model.predict_proba_one(x)
            assert not probabilities or math.isclose(sum(probabilities.values()), 1)
            model.learn_one({**x, "new": 1}, rng.choice([y, "new"]))
            model.explain_one(x)
    model.summary()
    if model.mergeable:
        with suppress(ValueError):
            model.merge(model)
    model_files.dumps(model)
    return True
