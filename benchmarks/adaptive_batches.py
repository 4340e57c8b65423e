"""Times AdaptiveBayes's batch methods against LightGBM with 100 rounds, both on one thread.

python -m benchmarks.adaptive_batches [--rows 200000]
"""

import argparse
import time
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.adaptive import header, line, report, seconds
from streamnb import AdaptiveBayes

SCORED, ROUNDS = 20_000, 3


def tables(rows: int) -> Iterator[tuple[str, Any, Any]]:
    from sklearn.datasets import make_classification

    for classes in 2, 5:
        X, y = make_classification(
            rows, 20, n_informative=10, n_classes=classes, flip_y=0.05, random_state=0
        )
        yield f"20 numbers in clusters, {classes} classes", X, y
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 12))
    odds = X[:, 0] + np.sin(2 * X[:, 1]) + (X[:, 2] > 0) * X[:, 3] + rng.logistic(size=rows)
    yield "12 numbers with a noisy rule, 2 classes", X, odds > 0
    frame = pd.DataFrame(X[:, :6]).add_prefix("number")
    for levels in 3, 10, 50, 1000:
        codes = rng.integers(levels, size=rows)
        names = [f"level{code}" for code in range(levels)]
        frame[f"of{levels}"] = pd.Categorical.from_codes(codes, names)
        odds = odds + rng.normal(0, 0.5, levels)[codes]
    yield "6 numbers and 4 categories, 2 classes", frame, odds > 0


def main() -> None:
    import lightgbm

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=200_000, help="learned, of each table")
    rows = parser.parse_args().rows
    header(
        *("Table", "LightGBM's fit, µs a row", "`learn_many`", "Times as fast"),
        *("LightGBM's `predict`, µs a row", "`predict_proba_many`", "Times as fast"),
    )
    learning, predicting = [], []
    for name, X, y in tables(rows + SCORED):
        classes = len(np.unique(y))
        task = {"objective": "multiclass", "num_class": classes}
        settings = {"objective": "binary", "num_threads": 1, "verbose": -1}
        start = time.process_time()
        data = lightgbm.Dataset(X[:rows], y[:rows])
        booster = lightgbm.train(settings | task if classes > 2 else settings, data, 100)
        fit, model = time.process_time() - start, AdaptiveBayes()
        learn = seconds(model.learn_many, X[:rows], y[:rows])
        rivals = lambda X, b=booster: b.predict(X, num_threads=1), model.predict_proba_many
        turns = [[seconds(rival, X[rows:]) for rival in rivals] for _ in range(ROUNDS)]
        theirs, ours = np.min(turns, axis=0) / SCORED * 1e6
        learning.append(fit / learn)
        predicting.append(theirs / ours)
        figures = fit / rows * 1e6, learn / rows * 1e6, learning[-1], theirs, ours, predicting[-1]
        line(name, *(f"{figure:.1f}" for figure in figures))
    report("`learn_many`, geometric mean", f"{geometric_mean(learning):.2f}", "0.5")
    report("`predict_proba_many`, geometric mean", f"{geometric_mean(predicting):.2f}", "2")


if __name__ == "__main__":
    main()
