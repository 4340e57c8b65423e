"""Learns a very long stream event by event, then checks the statistics and the memory.

    uv run python -m benchmarks.endurance [--events N]

The reference sums the same values about their known centre, in extended precision.
"""

import argparse
import resource

import numpy as np

from streamnb import NaiveBayes

CHUNK = 100_000
CENTRE = 1e6  # a million deviations from 0, where summing squares would lose everything
COLOURS = np.array(["red", "green", "blue"], dtype=object)


def run(events: int, half_life: float | None) -> str:
    rng = np.random.default_rng(0)
    model = NaiveBayes(half_life=half_life)
    rate = np.longdouble(0) if half_life is None else 1 / np.longdouble(half_life)
    weights, ageing = np.exp2(-rate * np.arange(CHUNK)[::-1]), np.exp2(-rate * CHUNK)
    sums = np.zeros((2, 4), dtype=np.longdouble)  # by class: weight, two moments, red's weight
    peaks = []
    for _ in range(events // CHUNK):
        labels, colours = rng.integers(2, size=CHUNK), rng.integers(3, size=CHUNK)
        values = rng.normal(CENTRE + labels)
        for value, colour, y in zip(
            values.tolist(), COLOURS[colours], labels.tolist(), strict=True
        ):
            model.learn_one({"value": value, "colour": colour}, y)
        gaps = values.astype(np.longdouble) - CENTRE
        terms = np.stack([weights, weights * gaps, weights * gaps**2, weights * (colours == 0)])
        sums = sums * ageing + [terms[:, labels == y].sum(axis=1) for y in range(2)]
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    errors = []
    for y, (weight, first, second, red) in enumerate(sums):
        summary = model.summary()[y]
        found = [*summary["value"].values(), summary["colour"]["levels"]["red"]]
        deviation = np.sqrt((second - first**2 / weight) / (weight - 1))
        exact = [weight, CENTRE + first / weight, deviation, red]
        errors += [abs(a / b - 1) for a, b in zip(found, exact, strict=True)]
    return (
        f"half_life={half_life}: worst relative error {max(errors):.1e}; peak memory "
        f"{peaks[len(peaks) // 10]:.0f} MB after a tenth, {peaks[-1]:.0f} MB at the end"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000_000)
    for half_life in (None, 1000, 10_000_000):
        print(run(parser.parse_args().events, half_life), flush=True)
