"""Times whole `streamnb run` processes on each format, beside river, MOA and Vowpal Wabbit.

    uv run --group bench python benchmarks/run.py [--rows N] [--rounds N] [--only REGEX]

Every process predicts, then learns, the same rows: ten numbers and one of two classes. They run
in turns, and each keeps its best wall time. MOA needs Java, and Maven to fetch it. POSIX only.
"""

import argparse
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

FEATURES = [f"x{at}" for at in range(10)]
MOA = ["nz.ac.waikato.cms.moa:moa:2024.07.0", "com.github.fracpete:sizeofag:1.1.0"]
MOA_TASK = (
    "EvaluatePrequential -l bayes.NaiveBayes -s (ArffFileStream -f rows.arff) "
    "-e BasicClassificationPerformanceEvaluator -f 1000000000 -q 1000000000"
)
RIVER = f"""
from river import evaluate, metrics, naive_bayes, stream
rows = stream.iter_csv("rows.csv", target="label", converters=dict.fromkeys({FEATURES}, float))
print(evaluate.progressive_val_score(rows, naive_bayes.GaussianNB(), metrics.Accuracy()))
"""
VOWPAL_WABBIT = """
import vowpalwabbit
vowpalwabbit.Workspace("-d rows.vw --loss_function logistic --binary --quiet").finish()
"""
FLOOR = "from pyarrow import csv; [0 for batch in csv.open_csv('rows.csv')]"
# A process this slow is timed once.
SLOW_SECONDS = 30


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def write_files(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 2, rows)
    numbers = rng.normal(size=(len(FEATURES), rows)) + 0.3 * classes
    labels = np.array(["no", "yes"])[classes]
    plain = csv.WriteOptions(quoting_style="none", quoting_header="none")
    for name, values in ("long.csv", numbers), ("rows.csv", numbers.round(6)):
        table = pa.table({**dict(zip(FEATURES, values, strict=True)), "label": labels})
        csv.write_csv(table, folder / name, plain)
    parquet.write_table(table, folder / "rows.parquet")

    text = (folder / "rows.csv").read_text()
    body = text.partition("\n")[2]
    (folder / "rows.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    (folder / "rows.tsv").write_text(text.replace(",", "\t"))
    (folder / "commas.csv").write_text(text.replace(",", ";").replace(".", ","))
    declared = "".join(f"@attribute {name} numeric\n" for name in FEATURES)
    header = f"@relation rows\n{declared}@attribute label {{no,yes}}\n@data\n"
    (folder / "rows.arff").write_text(header + body)

    cells = [line.split(",") for line in body.splitlines()]
    record = "{" + "".join(f'"{name}": %s, ' for name in FEATURES) + '"label": "%s"}'
    records = [record % tuple(row) for row in cells]
    (folder / "rows.jsonl").write_text("\n".join(records) + "\n")
    (folder / "rows.json").write_text("[" + ",\n".join(records) + "]")
    example = "%d | " + " ".join(f"{name}:%s" for name in FEATURES) + "\n"
    examples = (example % (1 if row[-1] == "yes" else -1, *row[:-1]) for row in cells)
    (folder / "rows.vw").write_text("".join(examples))


def commands(model: str) -> dict[str, str]:
    python = shlex.quote(sys.executable)
    run = f"{python} -m streamnb run --target label --model {model} --json"
    return {
        "CSV": f"{run} rows.csv",
        "CSV, 17 digits": f"{run} long.csv",
        "CSV, decimal commas": f"{run} commas.csv",
        "CSV, gzip": f"{run} rows.csv.gz",
        "CSV, piped": f"cat rows.csv | {run} -",
        "CSV, --predictions": f"{run} rows.csv --predictions predictions.jsonl",
        "TSV": f"{run} rows.tsv",
        "ARFF": f"{run} rows.arff",
        "Parquet": f"{run} rows.parquet",
        "JSON Lines": f"{run} rows.jsonl",
        "JSON array": f"{run} rows.json",
        "help": f"{python} -m streamnb --help",
        "floor": f"{python} -c {shlex.quote(FLOOR)}",
        "MOA": f"java -cp 'jars/*' moa.DoTask {shlex.quote(MOA_TASK)}",
        "Vowpal Wabbit": f"{python} -c {shlex.quote(VOWPAL_WABBIT)}",
        "river": f"{python} -c {shlex.quote(RIVER)}",
    }


def fetch_moa(folder: Path) -> None:
    for artifact in MOA:
        options = [f"-Dartifact={artifact}", f"-DoutputDirectory={folder / 'jars'}"]
        subprocess.run(["mvn", "-q", "-B", "dependency:copy", *options], cwd=folder, check=True)


def cost_of(command: str, folder: Path) -> Cost:
    with (folder / "log").open("w") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, shell=True, cwd=folder, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{(folder / 'log').read_text()}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(wall, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--model", default="naive")
    parser.add_argument("--only", default="", help="time only the rows that match this regex")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()

    chosen = {n: c for n, c in commands(options.model).items() if re.search(options.only, n)}
    if "MOA" in chosen and not (shutil.which("java") and shutil.which("mvn")):
        print("Leaving MOA out: it needs java and mvn.")
        del chosen["MOA"]
    best: dict[str, Cost] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, or every child would start with its peak memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_files, folder, options.rows).result()
        if "MOA" in chosen:
            fetch_moa(folder)
        for _ in range(options.rounds):
            for row, command in chosen.items():
                if row not in best or best[row].wall < SLOW_SECONDS:
                    cost = cost_of(command, folder)
                    best[row] = min(cost, best.get(row, cost))

    peers = [peer for peer in ("river", "MOA", "Vowpal Wabbit") if peer in best]
    print(f"{options.rows:<22,}{'wall s':>8}{'CPU s':>8}{'MB':>6}", *(f"{p:>14}" for p in peers))
    for row, cost in best.items():
        is_ours = row not in (*peers, "help", "floor")
        ratios = (f"{best[peer].wall / cost.wall:13.1f}x" for peer in peers if is_ours)
        print(f"{row:22}{cost.wall:8.2f}{cost.cpu:8.2f}{cost.megabytes:6.0f}", *ratios)
    if options.json:
        options.json.write_text(json.dumps({row: cost._asdict() for row, cost in best.items()}))


if __name__ == "__main__":
    main()
