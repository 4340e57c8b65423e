"""The streams that benchmarks/adaptive.py runs on: a folder's files, river's and scikit-learn's."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

Stream = list[tuple[dict[Any, Any], Any]]


def from_folder(folder: Path) -> Iterator[tuple[str, Stream]]:
    """Each CSV file: a header, the label last, an empty cell for a missing value."""
    for path in sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")]):
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        labels = frame.pop(frame.columns[-1]).tolist()
        rows = [
            {name: value for name, value in row.items() if not pd.isna(value)}
            for row in frame.to_dict("records")
        ]
        yield path.name.partition(".csv")[0], list(zip(rows, labels, strict=True))


def synthetic(rows: int = 12_000) -> Iterator[tuple[str, Stream]]:
    """river's generators: three abrupt changes of concept, or a steady drift."""
    from river.datasets import synth

    abrupt = {
        "sea": [synth.SEA(variant=v, noise=0.1, seed=v) for v in range(4)],
        "agrawal": [synth.Agrawal(v, seed=v, perturbation=0.05) for v in range(4)],
        "sine": [synth.Sine(v, seed=v) for v in range(4)],
        "stagger": [synth.STAGGER(v % 3, seed=v) for v in range(4)],
    }
    for name, concepts in abrupt.items():
        yield name, [event for concept in concepts for event in concept.take(rows // 4)]
    steady = {
        "hyperplane": synth.Hyperplane(seed=1, n_drift_features=5, mag_change=0.001),
        "rbf": synth.RandomRBFDrift(1, 1, n_classes=4, change_speed=0.001),
        "led": synth.LEDDrift(1, noise_percentage=0.1, irrelevant_features=True),
        "waveform": synth.Waveform(seed=1, has_noise=True),
    }
    for name, generator in steady.items():
        yield name, list(itertools.islice(generator, rows))


def bundled(seed: int = 0) -> Iterator[tuple[str, Stream]]:
    """scikit-learn's classification sets, shuffled."""
    from sklearn import datasets

    for name in ("iris", "wine", "breast_cancer", "digits"):
        features, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
        rows = [dict(enumerate(row)) for row in features.tolist()]
        stream = list(zip(rows, labels.tolist(), strict=True))
        random.Random(seed).shuffle(stream)
        yield name, stream
