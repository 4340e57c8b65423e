"""Small random damage to bytes and to plain data."""

from contextlib import suppress

import numpy as np

ODD_NUMBERS = [
    0,
    1,
    -1,
    2,
    255,
    2**31,
    2**62,
    -(2**63),
    0.5,
    -0.0,
    1e308,
    float("inf"),
    float("nan"),
]
ODD_VALUES = [
    *ODD_NUMBERS,
    None,
    True,
    "",
    "y",
    "a.b",
    "\ud7ff" * 300,
    b"",
    b"{}",
    [],
    [[]],
    ["w"],
    {},
    {"": {}},
]
ODD_BYTES = [
    b"\x00",
    b"\xff",
    b"[" * 3000,
    b"1e999",
    b"9" * 5000,
    b'"\\ud800"',
    b"\xdd\xff\xff\xff\xff",
    b"null",
]


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 1, 7])] = rng.choice(
            [
                rng.randbytes(1),
                rng.randbytes(1),
                b"",
                rng.choice(ODD_BYTES),
                data[: rng.randrange(20)],
            ]
        )
    return bytes(data)


def mutate(tree, rng):
    """Changes one place of plain data."""
    if isinstance(tree, np.ndarray) and tree.size and rng.random() < 0.9:
        if rng.random() < 0.2:
            return tree[:-1]
        tree = tree.copy()
        with suppress(ValueError, OverflowError):
            tree.flat[rng.randrange(tree.size)] = rng.choice(ODD_NUMBERS)
        return tree
    if isinstance(tree, dict | list | tuple) and tree and rng.random() < 0.95:
        tree = dict(tree) if isinstance(tree, dict) else list(tree)
        key = rng.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
        if rng.random() < 0.05:
            del tree[key]
        else:
            tree[key] = mutate(tree[key], rng)
        return tree
    if isinstance(tree, bytes) and rng.random() < 0.8:
        return mutate_bytes(tree, rng)
    return rng.choice(
        ODD_NUMBERS if isinstance(tree, int | float) and rng.random() < 0.8 else ODD_VALUES
    )
