"""Accuracy and speed of the models with dependencies.

python benchmarks/semi.py accuracy FOLDER [--rows N] [--only NAME ...]
python benchmarks/semi.py speed
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from adaptive_streams import Stream, bundled, from_folder
from river import naive_bayes
from timing import over, race, readable

from streamnb import AODE, NaiveBayes, SemiNaiveBayes

MODELS: dict[str, Callable[[], Any]] = {
    "naive": NaiveBayes,
    "semi": SemiNaiveBayes,
    "full": partial(SemiNaiveBayes, "full"),
    "aode": AODE,
}


def accuracy(model: Any, stream: Stream) -> float:
    """Test-then-train, over every row."""
    right = 0
    for x, y in stream:
        right += model.predict_one(x) == y
        model.learn_one(x, y)
    return right / len(stream)


def print_accuracies(folder: Path | None, rows: int | None, only: list[str] | None) -> None:
    print(f"| Stream | Rows | {' | '.join(MODELS)} |\n|---|{'---:|' * (1 + len(MODELS))}")
    for name, whole in from_folder(folder) if folder else bundled():
        if not only or name in only:
            stream = whole[:rows]
            cells = [f"{100 * accuracy(make(), stream):.1f}" for make in MODELS.values()]
            print(f"| {name} | {len(stream):,} | {' | '.join(cells)} |", flush=True)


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
    print("| Features | Model | Predict and learn | Faster than river |\n|---|---|---:|---:|")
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
            print(f"| {kind} | {name} | {readable(seconds)} | {times[peer_name] / seconds:.0f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    scores = commands.add_parser("accuracy")
    scores.add_argument("folder", type=Path, nargs="?", help="default: scikit-learn's own sets")
    scores.add_argument("--rows", type=int)
    scores.add_argument("--only", nargs="+")
    commands.add_parser("speed").add_argument("--features", type=int, default=10)
    options = parser.parse_args()
    if options.command == "speed":
        print_speeds(options.features)
    else:
        print_accuracies(options.folder, options.rows, options.only)


if __name__ == "__main__":
    main()
