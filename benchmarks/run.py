"""Times whole `streamnb run` processes on each format, beside river, MOA and Vowpal Wabbit.

    uv run --group bench python -m benchmarks.run [--rows N] [--only REGEX] [--clock wall|cpu]

Every process predicts, then learns, the same rows. Each peer reads them in its own format: river
CSV, MOA ARFF, and Vowpal Wabbit, which fits a linear model, its text format. river is timed on a
slice, and its loop is scaled up to the whole file. The floor starts Python and has Arrow read the
file. MOA needs Java, and Maven to fetch it. POSIX only.
"""

import argparse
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
from typing import Any, NamedTuple

from benchmarks.timing import Timed, race, readable

PYTHON = shlex.quote(sys.executable)
MOA_JARS = ["nz.ac.waikato.cms.moa:moa:2024.07.0", "com.github.fracpete:sizeofag:1.1.0"]
MOA = (
    "EvaluatePrequential -l bayes.NaiveBayes -s (ArffFileStream -f rows.arff) "
    "-e BasicClassificationPerformanceEvaluator -f 1000000000 -q 1000000000"
)
# Takes the rows of the slice and of the file, and prints how long the other rows would take.
RIVER = """
import itertools, sys, time
from river import evaluate, feature_extraction, metrics, naive_bayes, preprocessing, stream
names = open("rows.csv").readline().split(",")
numbers = {name: float for name in names if name[0] == "x"}
model = naive_bayes.GaussianNB()
if "t0" in names:
    model = feature_extraction.BagOfWords(on="t0") | naive_bayes.MultinomialNB()
elif "c0" in names:  # river has no naive Bayes for mixed rows: give it the levels as numbers
    numbers |= {name: lambda level: float(level[-1]) for name in names if name[0] == "c"}
timed, whole = map(int, sys.argv[1:])
rows = itertools.islice(stream.iter_csv("rows.csv", target="label", converters=numbers), timed)
start = time.process_time()
evaluate.progressive_val_score(rows, model, metrics.Accuracy())
print("rest:", (time.process_time() - start) * (whole / timed - 1))
"""
RIVER_SLICE = 0.01
VOWPAL_WABBIT = """
import vowpalwabbit
vowpalwabbit.Workspace("-d rows.vw --loss_function logistic --binary --quiet").finish()
"""
READ_CSV = (
    "from pyarrow import csv; all(csv.open_csv(%s, csv.ReadOptions(%s), csv.ParseOptions(%s)))"
)
READ_JSON = "from pyarrow import json; all(json.open_json('rows.jsonl'))"
READ_ARRAY = "import msgspec; msgspec.json.decode(open('rows.json', 'rb').read())"
READ_PARQUET = (
    "from pyarrow import parquet; all(parquet.ParquetFile('rows.parquet').iter_batches())"
)


class Case(NamedTuple):
    """`command` has {} for `streamnb run`, and `floor` is Python that only reads the same input."""

    name: str
    command: str
    floor: str


def delimited(name: str, file: str, delimiter: str = ",", flags: str = "", skip: int = 0) -> Case:
    floor = READ_CSV % (repr(file), f"skip_rows={skip}", f"delimiter={delimiter!r}")
    return Case(name, f"{{}} {file} {flags}", floor)


CSV = delimited("CSV", "rows.csv")
JSON_LINES = Case("JSON Lines", "{} rows.jsonl", READ_JSON)
MORE_FORMS = [
    delimited("CSV, 17 digits", "long.csv"),
    delimited("CSV, decimal commas", "commas.csv", ";"),
    delimited("CSV, quoted", "quoted.csv"),
    delimited("CSV, gzip", "rows.csv.gz"),
    Case("CSV, piped", "cat rows.csv | {} -", CSV.floor),
    delimited("CSV, --predictions", "rows.csv", flags="--predictions predictions.jsonl"),
    delimited("TSV", "rows.tsv", "\t"),
    delimited("ARFF", "rows.arff", skip=13),
    Case("Parquet", "{} rows.parquet", READ_PARQUET),
    Case("JSON array", "{} rows.json", READ_ARRAY),
]
# Each table's rows, as a share of --rows.
TABLES = {"numbers": 1.0, "mixed": 0.5, "text": 0.2, "wide": 0.01, "small": 0.001}
PEERS = ["river", "MOA", "Vowpal Wabbit"]


def python(code: str) -> str:
    return f"{PYTHON} -c {shlex.quote(code)}"


class Clock:
    """Times shell commands, and keeps the peak memory of each."""

    def __init__(self, kind: str, scratch: Path) -> None:
        self.megabytes: dict[str, float] = {}
        self._kind = kind
        # Every Python process starts from cached bytecode, as it does once installed.
        self._environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def of(self, command: str, folder: Path) -> Timed:
        return lambda count: sum(self._once(command, folder) for _ in range(count))

    def _once(self, command: str, folder: Path) -> float:
        with (folder / "log").open("w") as log:
            start = time.perf_counter()
            process = subprocess.Popen(
                command, shell=True, cwd=folder, env=self._environment, stdout=log, stderr=log
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        printed = (folder / "log").read_text()
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{printed}")
        self.megabytes[command] = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        rest = sum(map(float, re.findall(r"^rest: (.+)", printed, re.MULTILINE)))
        return rest + (wall if self._kind == "wall" else usage.ru_utime + usage.ru_stime)


def write(folder: Path, table: str, rows: int) -> None:
    from benchmarks.run_files import write_files

    write_files(folder, table, rows)


def peers_on(table: str, rows: int, jars: Path) -> dict[str, str]:
    timed = max(100, round(rows * RIVER_SLICE)) if rows > 1000 else rows
    peers = {"river": f"{python(RIVER)} {timed} {rows}", "Vowpal Wabbit": python(VOWPAL_WABBIT)}
    if jars.exists() and table != "text":  # MOA's NaiveBayes takes no strings.
        peers["MOA"] = f"java -cp {shlex.quote(f'{jars}/*')} moa.DoTask {shlex.quote(MOA)}"
    return peers


def fetch_moa(jars: Path) -> None:
    if not (shutil.which("java") and shutil.which("mvn")):
        print("Leaving MOA out: it needs java and mvn.")
        return
    for artifact in MOA_JARS:
        options = [f"-Dartifact={artifact}", f"-DoutputDirectory={jars}"]
        command = ["mvn", "-q", "-B", "dependency:copy", *options]
        subprocess.run(command, cwd=jars.parent, check=True, stdout=subprocess.DEVNULL)


def measure(
    table: str, cases: list[Case], options: argparse.Namespace, clock: Clock, scratch: Path
) -> list[dict[str, Any]]:
    rows = max(100, round(options.rows * TABLES[table]))
    run = f"{PYTHON} -m streamnb run --target label --model {options.model} --json"
    commands = {case.name: case.command.format(run) for case in cases}
    commands |= {case.floor: python(case.floor) for case in cases}
    commands |= peers_on(table, rows, scratch / "jars")
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, or every child would start with its peak memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, Path(name), table, rows).result()
        rivals = {rival: clock.of(command, Path(name)) for rival, command in commands.items()}
        races = [race(rivals, rounds=0) for _ in range(options.rounds)]
    best = {rival: min(times[rival] for times in races) for rival in rivals}
    return [
        {
            "case": f"{rows:,} {table}: {case.name}",
            "seconds": best[case.name],
            "megabytes": clock.megabytes[commands[case.name]],
            "floor": best[case.floor],
            "peers": {peer: best[peer] for peer in PEERS if peer in best},
        }
        for case in cases
    ]


def show(result: dict[str, Any]) -> None:
    ours, peers = result["seconds"], result["peers"]
    ratios = (f"{readable(peers[p])} {peers[p] / ours:5.1f}x" if p in peers else "-" for p in PEERS)
    figures = f"{readable(ours):>9}{result['megabytes']:6.0f}{readable(result['floor']):>9}"
    print(f"{result['case']:40}{figures}", *(f"{ratio:>16}" for ratio in ratios), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the largest table")
    parser.add_argument("--rounds", type=int, default=2, help="each rival keeps its best")
    parser.add_argument("--model", default="naive")
    parser.add_argument("--only", default="", help='a regex, such as "numbers: CSV$"')
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()

    results = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        clock = Clock(options.clock, scratch)
        fetch_moa(scratch / "jars")
        print("Targets: on numbers as CSV, 30x river and 2x MOA; elsewhere, 2x the fastest peer.")
        print(f"{'':40}{options.clock:>9}{'MB':>6}{'floor':>9}", *(f"{p:>16}" for p in PEERS))
        for table in TABLES:
            cases = [CSV, JSON_LINES, *(MORE_FORMS if table == "numbers" else ())]
            if cases := [c for c in cases if re.search(options.only, f"{table}: {c.name}")]:
                for result in measure(table, cases, options, clock, scratch):
                    show(result)
                    results.append(result)
        seconds = race({"help": clock.of(f"{PYTHON} -m streamnb --help", scratch)})["help"]
        print(f"{'--help, with a target of 300 ms':40}{readable(seconds):>9}")
    if options.json:
        options.json.write_text(json.dumps([*results, {"case": "--help", "seconds": seconds}]))


if __name__ == "__main__":
    main()
