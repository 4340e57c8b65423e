"""The slowest events of SemiNaiveBayes, and the memory that saving a large model takes.

python -m benchmarks.pauses
"""

import gc
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.timing import readable
from streamnb import NaiveBayes, SemiNaiveBayes, save

FIELDS = [f"field {at}" for at in range(64)]  # the most that may depend on each other
rng = random.Random(0)


def levels(row: int) -> dict[str, Any]:
    return {name: f"level {rng.randrange(8)}" for name in FIELDS}


def numbers(row: int) -> dict[str, Any]:
    return {name: rng.random() for name in FIELDS}


def new_words(row: int) -> dict[str, Any]:
    return {"text": [f"word {row} {at}" for at in range(50)]}


def slowest(model: Any, event: Callable[[int], Any], classes: int, rows: int) -> list[float]:
    """Of the events that bring a new class, and of the others."""
    times = [0.0, 0.0]
    for row in range(rows):
        x, start = event(row), time.thread_time()
        model.learn_one(x, row % classes)
        times[row >= classes] = max(times[row >= classes], time.thread_time() - start)
    return times


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    gc.disable()  # its pauses depend on the rest of the process
    model = NaiveBayes()
    slowest(model, new_words, 2, 28_000)
    before = peak_megabytes()
    with tempfile.TemporaryDirectory() as folder:
        save(model, Path(folder) / "model.snb")
    print(f"Peak memory: {before:.0f} MB before saving, and {peak_megabytes():.0f} MB after")
    for name, parents, event, classes, rows in [
        ("A tree over levels, 2 classes", None, levels, 2, 1000),
        ("A tree over levels, 32 classes", None, levels, 32, 1000),
        ("A full covariance, 32 classes", "full", numbers, 32, 600),
        ("Shedding 1.5 million words", None, new_words, 2, 31_000),
    ]:
        settings = {"parents": parents} if parents else {}
        new, other = map(readable, slowest(SemiNaiveBayes(**settings), event, classes, rows))
        print(f"{name}: {other}, or {new} with a new class")


if __name__ == "__main__":
    main()
