"""Random data of a chosen shape, for each kind of model."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

WORDS_A_ROW = 20


class Shape(NamedTuple):
    features: int
    classes: int

    def __str__(self) -> str:
        return f"{self.features:,} features, {self.classes} classes"


def dense(values: str, shape: Shape, rows: int) -> tuple[Any, Any]:
    """A matrix of "numbers", "levels" or "counts" that depend on the class, and the classes."""
    rng = np.random.default_rng(rows + shape.features)
    y = rng.integers(shape.classes, size=rows)
    centres = rng.uniform(0.2, 0.8, (shape.classes, shape.features))[y]
    if values == "numbers":
        return rng.normal(centres), y
    if values == "levels":
        return rng.binomial(7, centres), y
    return rng.poisson(2 * centres).astype(float), y


def documents(shape: Shape, rows: int) -> tuple[Any, Any]:
    """A sparse matrix of word counts. Half the words follow Zipf's law, and half are uniform."""
    rng = np.random.default_rng(rows + shape.features)
    size = rows * WORDS_A_ROW
    skewed = shape.features ** rng.random(size) - 1
    words = np.where(rng.random(size) < 0.5, skewed, rng.integers(shape.features, size=size))
    positions = np.arange(size) // WORDS_A_ROW, words.astype(int)
    matrix = sparse.csr_matrix((np.ones(size), positions), shape=(rows, shape.features))
    return matrix, rng.integers(shape.classes, size=rows)


def events(values: str, shape: Shape, rows: int) -> list[tuple[dict[str, Any], int]]:
    """Dicts that share their key objects, as a CSV reader's do."""
    if values == "counts":
        X, y = documents(shape, rows)
        names = [f"w{word}" for word in range(shape.features)]
        keys, counts = [names[word] for word in X.indices.tolist()], X.data.astype(int).tolist()
        spans = zip(X.indptr[:-1].tolist(), X.indptr[1:].tolist(), strict=True)
        xs = [dict(zip(keys[a:b], counts[a:b], strict=True)) for a, b in spans]
    else:
        X, y = dense(values, shape, rows)
        names = [f"feature_{column}" for column in range(shape.features)]
        cells = X.tolist() if values == "numbers" else np.char.add("level ", X.astype(str)).tolist()
        xs = [dict(zip(names, row, strict=True)) for row in cells]
    return list(zip(xs, y.tolist(), strict=True))
