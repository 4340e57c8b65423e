"""Accuracy and speed of the models with dependencies.

python -m benchmarks.semi [--streams FOLDER] [--features N]
"""

import argparse
import random
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from river import naive_bayes

from benchmarks.adaptive_streams import Stream, bundled, from_folder
from benchmarks.timing import over, race, readable
from streamnb import AODE, NaiveBayes, SemiNaiveBayes

MODELS: dict[str, Callable[[], Any]] = {
    "naive": NaiveBayes,
    "semi": SemiNaiveBayes,
    "full": partial(SemiNaiveBayes, "full"),
    "aode": AODE,
}

SPEED_TARGETS = {(False, "semi"): "25x", (True, "aode"): "15x"}  # by whether features are levels


def accuracy(model: Any, stream: Stream) -> float:
    """Test-then-train, over every row."""
    right = 0
    for x, y in stream:
        right += model.predict_one(x) == y
        model.learn_one(x, y)
    return right / len(stream)


def print_accuracies(streams: Iterable[tuple[str, Stream]]) -> dict[str, dict[str, float]]:
    print(f"| Stream | Rows | {' | '.join(MODELS)} |\n|---|{'---:|' * (1 + len(MODELS))}")
    points = {}
    for name, stream in streams:
        points[name] = {model: 100 * accuracy(make(), stream) for model, make in MODELS.items()}
        cells = " | ".join(f"{value:.1f}" for value in points[name].values())
        print(f"| {name} | {len(stream):,} | {cells} |", flush=True)
    print()
    return points


def print_gains(points: dict[str, dict[str, float]]) -> None:
    """Against NaiveBayes, on the streams that have a target."""
    gains = {name: row["semi"] - row["naive"] for name, row in points.items()}
    for name in sorted({"letter", "segment"} & points.keys()):
        fewer = gains[name] / (100 - points[name]["naive"])
        print(f"The tree on {name}: {fewer:.0%} fewer errors (target: 15%)")
    if "weather_noaa" in points:
        print(f"The tree on weather_noaa: {gains['weather_noaa']:+.1f} points (target: +5)")
    worst = min(gains, key=gains.__getitem__)
    print(f"The tree at its worst, on {worst}: {gains[worst]:+.1f} points (target: -1)")
    if row := points.get("kr_vs_kp"):
        print(f"AODE on kr_vs_kp: {row['aode'] - row['naive']:+.1f} points (target: +2)")
    print()


def chained(features: int, as_levels: bool) -> Stream:
    """Two classes, with each feature following the one before, so the tree has every edge."""
    rng = random.Random(0)
    stream: Stream = []
    for _ in range(2000):
        y, value, x = rng.randrange(2), 0.0, {}
        for feature in range(features):
            value = 0.7 * value + rng.gauss(0.3 * y, 1)
            x[f"x{feature}"] = "abcde"[min(max(round(value) + 2, 0), 4)] if as_levels else value
        stream.append((x, y))
    return stream


def step_of(model: Any, stream: Stream) -> Callable[[Any, Any], None]:
    def step(x: Any, y: Any) -> None:
        model.predict_proba_one(x)
        model.learn_one(x, y)

    for x, y in stream:
        model.learn_one(x, y)
    return step


def print_speeds(features: int) -> None:
    print("| Features | Model | Predict and learn | Faster than river | Target |")
    print("|---|---|---:|---:|---:|")
    declared = {f"x{feature}": [f"x{feature - 1}"] for feature in range(1, features)}
    for as_levels, peer in (False, naive_bayes.GaussianNB), (True, naive_bayes.CategoricalNB):
        stream = chained(features, as_levels)
        peer_name = f"river {peer.__name__}"
        makers = {peer_name: peer} | MODELS | {"declared": partial(SemiNaiveBayes, declared)}
        # Rounds are long enough to take in the refits.
        rivals = {name: over(step_of(make(), stream), stream) for name, make in makers.items()}
        times = race(rivals, seconds=0.1)
        kind = f"{features} {'categories' if as_levels else 'numbers'}"
        for name, seconds in times.items():
            lead, target = times[peer_name] / seconds, SPEED_TARGETS.get((as_levels, name), "")
            print(f"| {kind} | {name} | {readable(seconds)} | {lead:.0f}x | {target} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=Path, help="a folder of CSV files, the label last")
    parser.add_argument("--features", type=int, default=10, help="for the timings")
    options = parser.parse_args()
    print_accuracies(bundled())
    if options.streams:
        print_gains(print_accuracies(from_folder(options.streams)))
    print_speeds(options.features)


if __name__ == "__main__":
    main()
