"""DriftMonitor beside river's detectors: false alarms, delay, recovery and cost.

python -m benchmarks.drift [PART ...] [--seeds N] [--events N] [--streams FOLDER]
"""

import argparse
import csv
import gzip
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from river import drift
from scipy.signal import lfilter

import streamnb
from benchmarks.timing import over, race, readable
from streamnb import DriftMonitor
from streamnb.drift import incidents
from streamnb.models.batches import as_table
from streamnb.options import OnDrift
from streamnb.scorer import Scorer

CALM = 5000  # events before a change
PEERS: dict[str, Callable[[], Any]] = {
    "ADWIN": drift.ADWIN,
    "Page-Hinkley": drift.PageHinkley,
    "DDM": drift.binary.DDM,
    "KSWIN": lambda: drift.KSWIN(seed=0),
}
SLOW_PEER_SHARE = 50  # KSWIN is so slow that it gets this many times less to do


def alarms(name: str, errors: Iterable[int]) -> Iterator[int]:
    """The events at which a detector speaks up."""
    if name == "streamnb":
        monitor = DriftMonitor()
        return (at for at, wrong in enumerate(errors) if monitor.observe_label(0, wrong))
    detector = PEERS[name]()
    return (
        at for at, wrong in enumerate(errors) if detector.update(wrong) or detector.drift_detected
    )


def mixed_rows(rng: np.random.Generator, size: int) -> Iterator[dict[str, Any]]:
    """Twenty steady features: light and heavy tails, counts, flags, gaps and levels."""
    columns = {}
    for copy in "ab":
        columns |= {
            f"normal_{copy}": rng.normal(size=size),
            f"tiny_{copy}": rng.normal(5, 1e-6, size),
            f"lognormal_{copy}": rng.lognormal(0, 2, size),
            f"cauchy_{copy}": rng.standard_cauchy(size),
            f"count_{copy}": rng.poisson(2, size),
            f"mostly_zero_{copy}": (rng.random(size) < 0.01) * rng.exponential(100, size),
            f"gaps_{copy}": np.where(rng.random(size) < 0.2, np.nan, rng.random(size)),
            f"flag_{copy}": rng.random(size) < 0.3,
            f"level_{copy}": rng.choice(list("abcde"), size, p=[0.6, 0.25, 0.1, 0.049, 0.001]),
            f"rare_levels_{copy}": np.char.add("c", rng.zipf(1.5, size).astype(str)),
        }
    rows = zip(*[column.tolist() for column in columns.values()], strict=True)
    return (dict(zip(columns, row, strict=False)) for row in rows)


def false_alarms(options: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    monitor = DriftMonitor()
    kinds: Counter[str] = Counter()
    for _ in range(options.events // 50_000):
        scores = rng.beta(0.15, 0.35, 50_000)  # 30% positives, and about 10% errors
        labels = (rng.random(50_000) < scores).tolist()
        for x, score, y in zip(mixed_rows(rng, 50_000), scores.tolist(), labels, strict=True):
            served = {False: 1 - score, True: score}
            for alert in monitor.observe(x, served) + monitor.observe_label(y, served):
                kinds[alert.kind] += 1
    print(f"Alerts in {options.events:,} steady events: {kinds.total()} {dict(kinds)}")
    print("  (target: at most 25 in 10,000,000)")
    for name in ["streamnb", *PEERS]:
        size = min(options.events, 2_000_000) // (SLOW_PEER_SHARE if name == "KSWIN" else 1)
        count = sum(1 for _ in alarms(name, (rng.random(size) < 0.1).tolist()))
        print(f"  {name:13} {count / size * 1e6:8.1f} per million, on errors alone ({size:,})")


def delays(options: argparse.Namespace) -> None:
    changes = {f"{a} to {b}": (a, b, 1) for a, b in [(0.02, 0.1), (0.1, 0.15), (0.1, 0.3)]}
    changes["0.1 to 0.3 over 10,000"] = (0.1, 0.3, 10_000)
    print(f"Median delay after {CALM:,} steady events (share missed within 10,000)")
    steps = {}
    for name in ["streamnb", *PEERS]:
        seeds = max(options.seeds // SLOW_PEER_SHARE, 1) if name == "KSWIN" else options.seeds
        medians, cells = [], []
        for title, (before, after, length) in changes.items():
            rate = np.interp(
                np.arange(CALM + 10_000), [CALM - 1, CALM - 1 + length], [before, after]
            )
            waits = []
            for seed in range(seeds):
                errors = (np.random.default_rng(seed).random(len(rate)) < rate).tolist()
                waits.append(next((at - CALM for at in alarms(name, errors) if at >= CALM), 10_000))
            medians.append(statistics.median(waits))
            cells.append(f"{title}: {medians[-1]:5.0f} ({waits.count(10_000) / seeds:4.0%})")
        steps[name] = statistics.geometric_mean(medians[:3])
        print(f"  {name:13} {'  '.join(cells)}  geometric mean of steps: {steps[name]:.0f}")
    print(f"  {steps['streamnb'] / steps['ADWIN']:.2f} of ADWIN's delay (target: at most 0.75)")


def naming(options: argparse.Namespace) -> None:
    names = [f"x{index}" for index in range(20)]
    waits = []
    for seed in range(options.seeds):
        values = np.random.default_rng(seed).normal(size=(CALM + 1000, 20))
        values[CALM:, seed % 20] += 0.5
        monitor = DriftMonitor()
        rows = (dict(zip(names, row, strict=True)) for row in values.tolist())
        alerts = [alert for x in rows for alert in monitor.observe(x) if alert.at >= CALM]
        if [alert.feature for alert in alerts] == [names[seed % 20]]:
            waits.append(alerts[0].at - CALM)
    print(
        f"Half a deviation in one feature of 20, named alone within 1,000 events: "
        f"{len(waits)} of {options.seeds} runs (target: 95%), "
        f"median delay {statistics.median(waits):.0f}"
    )


def rare_class(options: argparse.Namespace) -> None:
    print(
        "ROC AUC falls from 0.87 to 0.5 after 10,000 events: runs that alert within 100 positives"
    )
    print("  (target: 14 of 15)")
    seeds = max(options.seeds // 5, 1)
    for share in (0.005, 0.01, 0.02):
        waits = []
        for seed in range(seeds):
            rng = np.random.default_rng(seed)
            labels = rng.random(2 * CALM + int(200 / share)) < share
            margins = rng.normal(1.6 * labels * (np.arange(len(labels)) < 2 * CALM))
            scores = 1 / (1 + np.exp(1.28 - 1.6 * margins) / share)
            monitor = DriftMonitor()
            for at, (y, score) in enumerate(zip(labels.tolist(), scores.tolist(), strict=True)):
                if monitor.observe_label(y, {False: 1 - score, True: score}) and at >= 2 * CALM:
                    waits.append(labels[2 * CALM : at + 1].sum())
                    break
        found, median = sum(wait <= 100 for wait in waits), statistics.median(waits)
        print(f"  {share:.1%} positives: {found} of {seeds}, after a median of {median:.0f}")


def steps(options: argparse.Namespace) -> None:
    print("Steps of three deviations in 20,000 events, found within 200 (target: 90%)")
    seeds = max(options.seeds // 10, 1)
    for correlation, count in product((0, 0.5, 0.6, 0.7), (20, 50)):
        starts = np.linspace(0, 20_000, count + 2, dtype=int)[1:-1]
        level = 3 * (np.searchsorted(starts, np.arange(20_000), "right") % 2)
        found = 0
        for seed in range(seeds):
            monitor, shocks = DriftMonitor(), np.random.default_rng(seed).normal(size=20_000)
            values = level + lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], shocks)
            told = [a.at for value in values.tolist() for a in monitor.observe({"v": value})]
            found += sum(any(0 <= at - start < 200 for at in told) for start in starts)
        print(f"  {count} steps, noise correlated by {correlation}: {found / (count * seeds):.1%}")


def learning(options: argparse.Namespace) -> None:
    """Steady streams of 8,000 events, from those with no signal to those with much."""
    kinds: Counter[str] = Counter()
    for seed in range(options.seeds):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(8000, width := rng.choice([2, 5, 10, 20])))
        odds = values @ rng.normal(size=(width, rng.choice([2, 2, 3, 5]))) / width**0.5
        odds *= rng.choice([0, 0.5, 1.5, 3])
        odds[:, 0] += rng.choice([0, 1, 3, 5])
        labels = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
        scorer = Scorer(streamnb.AdaptiveBayes(), target="y", monitor=DriftMonitor())
        scorer.score_table(as_table(pd.DataFrame(values).add_prefix("x").assign(y=labels)))
        kinds.update(alert.change for alert in scorer.alerts)
    print(f"Alerts in {options.seeds} steady runs of a new AdaptiveBayes: {dict(kinds)}")


def cost(options: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20_000, 10))).add_prefix("x")
    rows = [(x,) for x in frame.to_dict("records")]
    updates = {name: drift.ADWIN().update for name in frame}

    def adwins(x: dict[str, float]) -> None:
        for name, value in x.items():
            updates[name](value)

    times = race({"ours": over(DriftMonitor().observe, rows), "ADWIN": over(adwins, rows)}, 0.1)
    print(
        f"Watching 10 features: {readable(times['ours'])} an event; "
        f"an ADWIN on each: {readable(times['ADWIN'])}; ratio {times['ours'] / times['ADWIN']:.2f}"
        " (target: at most 0.33)"
    )
    tables = [(as_table(frame.assign(y=rng.choice(["a", "b"], len(frame)))),)]
    monitors = {"on": DriftMonitor(), "off": None}
    scorers = {k: Scorer(streamnb.NaiveBayes(), target="y", monitor=m) for k, m in monitors.items()}
    times = race({k: over(scorer.score_table, tables) for k, scorer in scorers.items()}, 0.05, 20)
    on, off = (readable(times[k] / len(frame)) for k in monitors)
    print(f"A row of a file, predicted and learned: {on} with the monitor, {off} without")


def recovery(options: argparse.Namespace) -> None:
    print("Accuracy before the labels flip, and over events 400 to 500 after it")
    print("  (target: within 0.02 with forget)")
    for model in (streamnb.NaiveBayes, streamnb.AdaptiveBayes):
        for response in get_args(OnDrift):
            right = []
            for seed in range(max(options.seeds // 5, 1)):
                rng = np.random.default_rng(seed)
                labels = rng.random(CALM + 500) < 0.5
                values = rng.normal(0.8 * labels[:, None], 1, (len(labels), 10))
                labels[CALM:] = ~labels[CALM:]
                scorer = Scorer(model(), target="y", monitor=DriftMonitor(), on_drift=response)
                for row, label in zip(values.tolist(), labels.tolist(), strict=True):
                    scorer.score({**dict(zip("abcdefghij", row, strict=True)), "y": label})
                    right.append(scorer.prediction == scorer.label(label))
            runs = np.reshape(right, (-1, CALM + 500))
            before, after = runs[:, CALM - 1000 : CALM].mean(), runs[:, -100:].mean()
            print(f"  {model.__name__:14} {response:7} {before:.3f}  {after:.3f}")


def streams(options: argparse.Namespace) -> None:
    if not options.streams:
        return
    print("Alerts by stream (target: at most 30 on each of elec2 and weather_noaa,")
    print("  and 20 incidents on bank_marketing)")
    for path in sorted(options.streams.glob("*.csv.gz")):
        cells = []
        for model in (streamnb.NaiveBayes, streamnb.AdaptiveBayes):
            with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
                rows = csv.DictReader(file)
                scorer = Scorer(model(), target=rows.fieldnames[-1], monitor=DriftMonitor())
                for row in rows:
                    scorer.score(row)
            kinds = Counter(alert.kind for alert in scorer.alerts)
            counts = " ".join(
                f"{kinds[kind]:3} {kind}" for kind in ("error", "feature", "prediction")
            )
            cells.append(f"{model.__name__}: {counts} {len(incidents(scorer.alerts)):3} incidents")
        print(f"{path.name:22} {scorer.events:7,} events  {'   '.join(cells)}")


PARTS = {
    part.__name__: part
    for part in (false_alarms, delays, naming, rare_class, steps, learning, recovery, cost, streams)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--streams", type=Path, help="a folder of .csv.gz files, the label last")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](options)
