import json
import random
from typing import NamedTuple

import pytest

from streamnb.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that a failure prints."""
        assert self.status != 0
        (line,) = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert self.err.endswith(line + "\n")
        return line


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        return Result(main([*line.split(), *more]), *capsys.readouterr())

    return run


@pytest.fixture
def records():
    rng = random.Random(0)
    labels = [rng.random() < 0.4 for _ in range(400)]
    return [
        {
            "size": round(rng.gauss(2 * label, 1), 4),
            "zip": rng.choice(["007", "1.10", "1.1", "north" if label else "south"]),
            "note": " ".join(rng.choices(["win", "cash"] if label else ["see", "you", "win"], k=5)),
            "label": int(label),
        }
        for label in labels
    ]


@pytest.fixture
def data(records, tmp_path):
    rows = [records[0], *(record.values() for record in records)]
    path = tmp_path / "data.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path
