"""Measures AdaptiveBayes, test-then-train, and prints Markdown tables.

    python benchmarks/adaptive.py accuracy FOLDER [--peers peers.csv] [--delay 100]
    python benchmarks/adaptive.py speed FOLDER
    python benchmarks/adaptive.py untuned
    python benchmarks/adaptive.py sorted
    python benchmarks/adaptive.py size

FOLDER holds CSV files, plain or gzipped, with a header and the label last. peers.csv holds
recorded results, as stream,peer,delay,accuracy,log_loss; without it river's forest is run.
"""

import argparse
import csv
import math
import time
import tracemalloc
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import numpy as np
from adaptive_streams import Stream, bundled, from_folder, synthetic
from river.forest import ARFClassifier

from streamnb import AdaptiveBayes, NaiveBayes

PROBABILITY_FLOOR = 1e-6


class Result(NamedTuple):
    accuracy: float
    log_loss: float
    calibration_error: float = math.nan


def evaluate(model: Any, stream: Stream, delay: int = 0) -> Result:
    """No prediction counts as wrong. Calibration is that of the top class, in ten equal bins."""
    right, confidence, loss = [], [], []
    for at, (x, y) in enumerate(stream):
        probabilities = model.predict_proba_one(x)
        best = max(probabilities, key=probabilities.get, default=None)
        right.append(best == y)
        confidence.append(probabilities.get(best, 0.0))
        loss.append(-math.log(max(probabilities.get(y, 0.0), PROBABILITY_FLOOR)))
        if at >= delay:
            model.learn_one(*stream[at - delay])
    bins = np.minimum(np.multiply(confidence, 10).astype(int), 9)
    gaps = np.bincount(bins, np.subtract(right, confidence))
    return Result(fmean(right), fmean(loss), np.abs(gaps).sum() / len(stream))


def no_change(stream: Stream, delay: int) -> float:
    pairs = zip(stream, stream[delay + 1 :], strict=False)
    return sum(earlier[1] == later[1] for earlier, later in pairs) / len(stream)


def has_text(stream: Stream) -> bool:
    values = (value for x, _ in stream[:100] for value in x.values())
    return any(isinstance(value, str) and len(value.split()) > 9 for value in values)


def forest_for(stream: Stream) -> ARFClassifier:
    nominal = {name for x, _ in stream for name, value in x.items() if isinstance(value, str)}
    return ARFClassifier(seed=1, nominal_attributes=sorted(nominal))


def best_recorded(peers: Path, name: str, delay: int) -> Result | None:
    with peers.open() as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if (row["stream"], int(row["delay"])) == (name, delay) and row["peer"] != "no_change"
        ]
    if not rows:
        return None
    losses = [float(row["log_loss"]) for row in rows if row["log_loss"]]
    return Result(max(float(row["accuracy"]) for row in rows), min(losses))


def header(*titles: str) -> None:
    line(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def line(*cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def accuracy(streams: Iterable[tuple[str, Stream]], peers: Path | None, delay: int) -> None:
    header(
        *("Stream", "Rows", "No change", "`NaiveBayes`", "Peer", "`AdaptiveBayes`", "Points"),
        *("Peer's log loss", "Log loss", "Calibration error"),
    )
    leads, loss_ratios = [], []
    for name, stream in streams:
        if peers:
            peer = best_recorded(peers, name, delay)
        else:
            peer = evaluate(forest_for(stream), stream, delay)
        if peer is None:
            continue
        naive = evaluate(NaiveBayes(), stream, delay)
        ours = evaluate(AdaptiveBayes(), stream, delay)
        leads.append(100 * (ours.accuracy - peer.accuracy))
        if not has_text(stream):
            loss_ratios.append(ours.log_loss / peer.log_loss)
        line(
            *(name, f"{len(stream):,}", no_change(stream, delay), naive.accuracy, peer.accuracy),
            *(ours.accuracy, f"{leads[-1]:+.1f}", peer.log_loss, *ours[1:]),
        )
    if leads:
        print(f"\nPoints over the peer: mean {fmean(leads):+.2f}, worst {min(leads):+.2f}")
    if loss_ratios:
        print(f"Log loss over the peer's, tabular streams: {geometric_mean(loss_ratios):.3f}")


def microseconds(model: Any, events: Stream) -> float:
    start = time.process_time()
    for x, y in events:
        model.predict_proba_one(x)
        model.learn_one(x, y)
    return (time.process_time() - start) * 1e6


def speed(streams: Iterable[tuple[str, Stream]]) -> None:
    header("Stream", "`ARFClassifier`, µs", "`AdaptiveBayes`, µs", "Times faster")
    ratios = []
    for name, stream in streams:
        if has_text(stream):
            continue
        models, spent = (forest_for(stream), AdaptiveBayes()), np.zeros(2)
        for start in range(0, len(stream), 1000):  # in turns, so both meet the same load
            spent += [microseconds(model, stream[start : start + 1000]) for model in models]
        theirs, ours = spent / len(stream)
        ratios.append(theirs / ours)
        line(name, f"{theirs:,.0f}", f"{ours:.1f}", f"{ratios[-1]:.0f}")
    print(f"\nGeometric mean: {geometric_mean(ratios):.1f} times faster")


def sorted_by_class(seeds: int) -> None:
    scores: dict[str, list[float]] = {}
    for seed in range(seeds):
        for name, stream in bundled(seed):
            model, half = AdaptiveBayes(), len(stream) // 2
            for x, y in sorted(stream[:half], key=lambda event: event[1]):
                model.learn_one(x, y)
            right = [model.predict_one(x) == y for x, y in stream[half:]]
            scores.setdefault(name, []).append(fmean(right))
    header("Set", "Mean accuracy", "Worst")
    for name, values in scores.items():
        line(name, fmean(values), min(values))


def noise(features: int, classes: int, rows: int) -> Iterator[tuple[dict[int, float], int]]:
    generator = np.random.default_rng(0)
    for _ in range(rows):
        x = dict(enumerate(generator.normal(size=features).tolist()))
        yield x, int(generator.integers(classes))


def size(rows: int) -> None:
    """Random labels are the worst case: they grow the largest trees."""
    header("Features", "Classes", "Peak MB", "µs an event")
    for features, classes in [(10, 2), (100, 10), (1000, 10), (10, 1000), (1000, 100)]:
        tracemalloc.start()
        model = AdaptiveBayes()
        for x, y in noise(features, classes, rows):
            model.learn_one(x, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        each = microseconds(model, list(noise(features, classes, 1024))) / 1024
        line(f"{features:,}", f"{classes:,}", f"{peak / 1e6:.0f}", f"{each:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=["accuracy", "speed", "untuned", "sorted", "size"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--peers", type=Path, help="recorded results to compare with")
    parser.add_argument("--delay", type=int, default=0, help="learn labels this many events late")
    parser.add_argument("--rows", type=int, help="use only the first rows of each stream")
    parser.add_argument("--seeds", type=int, default=10, help="splits to try, for sorted")
    options = parser.parse_args()

    if options.table == "sorted":
        return sorted_by_class(options.seeds)
    if options.table == "size":
        return size(options.rows or 8000)
    if options.table == "untuned":
        streams = [*synthetic(options.rows or 12_000), *bundled()]
    elif options.folder and options.folder.is_dir():
        streams = list(from_folder(options.folder))
    else:
        streams = []
    if not streams:
        parser.error(f"{options.table} needs a folder of .csv or .csv.gz files")
    if options.peers and options.rows:
        parser.error("recorded results are for whole streams: leave out --rows or --peers")
    streams = [(name, stream[: options.rows]) for name, stream in streams]
    if options.table == "speed":
        return speed(streams)
    return accuracy(streams, options.peers, options.delay)


if __name__ == "__main__":
    main()
