"""Times each model through each way in from Python, beside its fastest peer and a floor.

    uv run --group bench python -m benchmarks.library [--quick] [--only REGEX] [--json OUT]

The floor merely reads the input. Each row is a ratio of best CPU times, taken in turns.
"""

import argparse
import copy
import json
import os
import pickle
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import polars as pl
import vowpalwabbit
from river import naive_bayes as river_bayes
from sklearn import naive_bayes as sklearn_bayes
from threadpoolctl import threadpool_limits

import streamnb
from benchmarks.timing import Timed, over, race, readable, through
from benchmarks.workloads import Shape, dense, documents, events

# Each model's kind of values, and its nearest namesake among the peers.
MODELS = {
    "GaussianNB": ("numbers", "GaussianNB"),
    "CategoricalNB": ("levels", "CategoricalNB"),
    "MultinomialNB": ("counts", "MultinomialNB"),
    "BernoulliNB": ("counts", "BernoulliNB"),
    "ComplementNB": ("counts", "ComplementNB"),
    "NaiveBayes": ("numbers", "GaussianNB"),
    "SemiNaiveBayes": ("numbers", "GaussianNB"),
    "AODE": ("levels", "CategoricalNB"),
    "AdaptiveBayes": ("numbers", "GaussianNB"),
}
USUAL = Shape(10, 3)
SHAPES = [USUAL, Shape(5, 2), Shape(12, 3), Shape(37, 6), Shape(1000, 2), Shape(10, 100)]
VOCABULARIES = [Shape(10_000, 3), Shape(20_000, 8), Shape(1_000_000, 2), Shape(10_000, 100)]


class Cell(NamedTuple):
    """`rivals` builds the data only when the cell is chosen, and gives the rivals by call."""

    model: str
    way: str
    shape: Shape
    rivals: Callable[[], dict[str, dict[str, Timed]]]


def taught(model: Any, stream: list[Any]) -> Any:
    for x, y in stream:
        model.learn_one(x, y)
    return model


def taught_pair(name: str, shape: Shape) -> tuple[Any, Any, list[Any]]:
    """Our model, river's, and the events that both have learned."""
    values, peer = MODELS[name]
    rows = shape.features // 5 if values == "counts" else min(2000, 300_000 // shape.features)
    stream = events(values, shape, rows)
    ours, theirs = getattr(streamnb, name)(), getattr(river_bayes, peer)()
    return taught(ours, stream), taught(theirs, stream), stream[:2000]


# These loops are written as a user's are: each call looks its method up.


def predicting(model: Any, stream: list[Any]) -> None:
    for x, _ in stream:
        model.predict_proba_one(x)


def scoring(model: Any, stream: list[Any]) -> None:
    for x, _ in stream:
        model.joint_log_likelihood(x)


def in_turn(model: Any, stream: list[Any]) -> None:
    for x, y in stream:
        model.predict_proba_one(x)
        model.learn_one(x, y)


LOOPS = {
    "learn_one": taught,
    "predict_proba_one": predicting,
    "joint_log_likelihood": scoring,
    "predict, then learn": in_turn,
}


def wabbit_line(x: dict[str, Any], y: int) -> str:
    cells = (f"{k}={v[-1]}" if isinstance(v, str) else f"{k}:{v:.6g}" for k, v in x.items())
    return f"{y + 1} | {' '.join(cells)}"


def by_event(name: str, shape: Shape, fresh: bool) -> dict[str, dict[str, Timed]]:
    ours, river, stream = taught_pair(name, shape)
    if fresh:
        stream = [(json.loads(json.dumps(x)), y) for x, y in stream]
    xs = [(x,) for x, _ in stream]
    models = {"streamnb": ours, "river": river}
    calls = {
        call: {n: through(partial(loop, m), stream) for n, m in models.items()}
        for call, loop in LOOPS.items()
    }
    # Vowpal Wabbit gets its own text format ready made, and its `learn` predicts too.
    wabbit = vowpalwabbit.Workspace(
        quiet=True, oaa=shape.classes, probabilities=True, loss_function="logistic"
    )
    lines = [(wabbit_line(x, y),) for x, y in stream[:200]]
    for call, rivals in calls.items():
        rivals["Vowpal Wabbit"] = over(wabbit.learn if "learn" in call else wabbit.predict, lines)
        rivals["floor"] = over(lambda x: list(x.values()), xs)
    return calls


def by_batch(name: str, shape: Shape, form: str, rows: int) -> dict[str, dict[str, Timed]]:
    values, peer_name = MODELS[name]
    make = documents if form == "sparse" else partial(dense, values)
    X, y = make(shape, rows)
    floor = over(lambda cells: cells.max(), [(X.data if form == "sparse" else X,)])
    ours = getattr(streamnb, name)()
    if form in ("pandas", "polars"):
        library, columns = {"pandas": pd, "polars": pl}[form], list(map(str, range(shape.features)))
        X, y = library.DataFrame(dict(zip(columns, X.T, strict=True))), library.Series(y)
        peer, label = getattr(river_bayes, peer_name)(), "river"
        # Two of river's models take pandas alone.
        takes_polars = peer_name not in ("BernoulliNB", "ComplementNB")
        theirs = (X, y) if form == "pandas" or takes_polars else (X.to_pandas(), y.to_pandas())
        if peer_name == "ComplementNB":  # and this one only a sparse frame
            theirs = theirs[0].astype(pd.SparseDtype(float, 0)), theirs[1]
        learn, predict = peer.learn_many, peer.predict_proba_many
    else:
        peer, label = getattr(sklearn_bayes, peer_name)(), "scikit-learn"
        if values == "levels":
            peer.min_categories = 8
        warm_up = make(shape, 2000)
        peer.partial_fit(*warm_up, classes=range(shape.classes))
        ours.learn_many(*warm_up)
        theirs, learn, predict = (X, y), peer.partial_fit, peer.predict_proba
    return {
        "learn_many": {
            "streamnb": over(ours.learn_many, [(X, y)]),
            label: over(learn, [theirs]),
            "floor": floor,
        },
        "predict_proba_many": {
            "streamnb": over(ours.predict_proba_many, [(X,)]),
            label: over(predict, [theirs[:1]]),
            "floor": floor,
        },
    }


def by_cores(name: str, shape: Shape, rows: int) -> dict[str, dict[str, Timed]]:
    """In wall time, which takes an idle machine."""
    values = MODELS[name][0]
    X, y = documents(shape, rows) if values == "counts" else dense(values, shape, rows)
    model = getattr(streamnb, name)()
    model.learn_many(X, y)

    def predict(threads: list[str]) -> None:
        os.environ["OMP_NUM_THREADS"] = threads[0]
        for _ in threads:
            model.predict_proba_many(X)
        os.environ["OMP_NUM_THREADS"] = "1"

    rivals = {"streamnb": "2", "one core": "1"}
    timed = {rival: through(predict, [n], time.perf_counter) for rival, n in rivals.items()}
    return {"predict_proba_many": timed}


def by_state(name: str, shape: Shape, folder: Path) -> dict[str, dict[str, Timed]]:
    """river can't save, explain or merge these models: pickling, scoring and copying stand in."""
    ours, river, stream = taught_pair(name, shape)
    path, pickled = folder / "model.snb", folder / "model.pickle"
    xs = [(x,) for x, _ in stream]
    calls = {
        "save": {
            "streamnb": over(streamnb.save, [(ours, path)]),
            "river": over(lambda model: pickled.write_bytes(pickle.dumps(model)), [(river,)]),
        },
        "load": {
            "streamnb": over(streamnb.load, [(path,)]),
            "river": over(lambda own: pickle.loads(own.read_bytes()), [(pickled,)]),
            "floor": over(Path.read_bytes, [(path,)]),
        },
        "explain_one": {
            "streamnb": over(ours.explain_one, xs),
            "river": over(river.predict_proba_one, xs),
        },
    }
    if ours.mergeable:
        calls["merge"] = {
            "streamnb": over(copy.deepcopy(ours).merge, [(ours,)]),
            "river": over(copy.deepcopy, [(river,)]),
        }
    return calls


def cells(quick: bool, folder: Path) -> Iterator[Cell]:
    for name, (values, _) in MODELS.items():
        shapes = (VOCABULARIES if values == "counts" else SHAPES)[: 1 if quick else None]
        for shape in shapes:
            yield Cell(name, "shared keys", shape, partial(by_event, name, shape, False))
            yield Cell(name, "fresh keys", shape, partial(by_event, name, shape, True))
        # The models that must go row by row get a tenth of the rows.
        full = 20_000 if name in ("SemiNaiveBayes", "AODE", "AdaptiveBayes") else 200_000
        batches = [(USUAL, form, full) for form in ("numpy", "pandas", "polars")]
        if not quick:
            batches += [(USUAL, "numpy", rows) for rows in (1, 100, 5 * full)]
            batches += [(shape, "numpy", full // 20) for shape in SHAPES[4:]]
            batches += [(SHAPES[3], "numpy", full // 2)]
        if values == "counts":
            batches += product(shapes, ["sparse"], [100_000])
        for shape, form, rows in batches:
            way = f"{form}, {rows:,} rows"
            yield Cell(name, way, shape, partial(by_batch, name, shape, form, rows))
        if not quick:
            shape = VOCABULARIES[1] if values == "counts" else SHAPES[3]
            yield Cell(name, "two cores", shape, partial(by_cores, name, shape, full // 2))
        for shape in shapes[:1] if quick else (shapes[0], max(shapes)):
            yield Cell(name, "state", shape, partial(by_state, name, shape, folder))


def measure(cell: Cell) -> Iterator[dict[str, Any]]:
    for call, rivals in cell.rivals().items():
        times = race(rivals)
        ours, floor = times.pop("streamnb"), times.pop("floor", None)
        yield {
            "model": cell.model,
            "call": call,
            "way": cell.way,
            "shape": str(cell.shape),
            "seconds": ours,
            "floor": floor,
            "ratios": {peer: time / ours for peer, time in times.items()},
        }


def line(row: dict[str, Any]) -> str:
    peers = "; ".join(f"{name} {ratio:.3g}x" for name, ratio in row["ratios"].items())
    floor = readable(row["floor"]) if row["floor"] else ""
    parts = [row["model"], row["call"], row["way"], row["shape"], readable(row["seconds"])]
    return f"| {' | '.join([*parts, floor, peers])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the usual shapes only")
    parser.add_argument("--only", default="", help="cells whose 'model way shape' matches")
    parser.add_argument("--json", type=Path, help="also write the rows here")
    options = parser.parse_args()
    threadpool_limits(1)  # idle BLAS threads spin, which would count as anybody's CPU time
    os.environ["OMP_NUM_THREADS"] = "1"  # our own batches go by this
    rows = []
    print("| Model | Call | Way in | Shape | Time | Floor | Faster than |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for cell in cells(options.quick, Path(folder)):
            if re.search(options.only, f"{cell.model} {cell.way} {cell.shape}"):
                for row in measure(cell):
                    rows.append(row)
                    print(line(row), flush=True)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
