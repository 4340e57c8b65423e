"""The tables that benchmarks/run.py times, written in each format that a rival reads."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

LEVELS = [f"level{at}" for at in range(8)]
# By table: its columns of numbers, levels and text.
SHAPES = {
    "numbers": (10, 0, 0),
    "mixed": (5, 5, 0),
    "text": (0, 0, 1),
    "wide": (1000, 0, 0),
    "small": (10, 0, 0),
}


def table_of(name: str, rows: int, decimals: int = 6) -> Any:
    """Columns x0... hold numbers, c0... levels and t0... 20 words. All depend on the label."""
    numbers, levels, texts = SHAPES[name]
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 2, rows)
    columns: dict[str, Any] = {}
    for at in range(numbers):
        columns[f"x{at}"] = (rng.normal(size=rows) + 0.3 * classes).round(decimals)
    for at in range(levels):
        columns[f"c{at}"] = np.array(LEVELS)[rng.binomial(len(LEVELS) - 1, 0.4 + 0.1 * classes)]
    for at in range(texts):
        words = (50_000 ** rng.random((rows, 20))).astype(int) + classes[:, None]
        columns[f"t{at}"] = [" ".join(f"w{word}" for word in row) for row in words.tolist()]
    return pa.table({**columns, "label": np.array(["no", "yes"])[classes]})


def write_files(folder: Path, name: str, rows: int) -> None:
    """Write rows.csv, rows.jsonl, rows.arff and rows.vw, and the numbers in more forms."""
    table = table_of(name, rows)
    plain = csv.WriteOptions(quoting_style="none", quoting_header="none")
    csv.write_csv(table, folder / "rows.csv", plain)
    text = (folder / "rows.csv").read_text()
    body = text.partition("\n")[2]
    features = table.column_names[:-1]

    kinds = {"x": "numeric", "c": "{" + ",".join(LEVELS) + "}", "t": "string"}
    declared = "".join(f"@attribute {column} {kinds[column[0]]}\n" for column in features)
    header = f"@relation rows\n{declared}@attribute label {{no,yes}}\n@data\n"
    (folder / "rows.arff").write_text(header + body)

    def cells() -> Iterator[tuple[str, ...]]:
        return (tuple(line.split(",")) for line in body.splitlines())

    fields = (json.dumps(c) + (": %s" if c[0] == "x" else ': "%s"') for c in table.column_names)
    record = "{" + ", ".join(fields) + "}"
    records = [record % row for row in cells()]
    (folder / "rows.jsonl").write_text("\n".join(records) + "\n")
    spelled = {"x": "{}:%s", "c": "{}=%s", "t": "%s"}
    example = "%d | " + " ".join(spelled[column[0]].format(column) for column in features) + "\n"
    examples = (example % (1 if row[-1] == "yes" else -1, *row[:-1]) for row in cells())
    (folder / "rows.vw").write_text("".join(examples))

    if name == "numbers":
        csv.write_csv(table_of(name, rows, decimals=17), folder / "long.csv", plain)
        csv.write_csv(table, folder / "quoted.csv")
        parquet.write_table(table, folder / "rows.parquet")
        (folder / "rows.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
        (folder / "rows.tsv").write_text(text.replace(",", "\t"))
        (folder / "commas.csv").write_text(text.replace(",", ";").replace(".", ","))
        (folder / "rows.json").write_text("[" + ",\n".join(records) + "]")
