"""The guides that need no broker run from top to bottom, and print what they say they do."""

import json
import re
import shlex
from pathlib import Path

import pytest

from streamnb.cli import main

GUIDES = Path(__file__).parent.parent / "docs" / "guides"


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    def run(name):
        """Returns what each command printed. A text block quotes the command before it."""
        monkeypatch.chdir(tmp_path)
        page, namespace, outputs = (GUIDES / name).read_text("utf-8"), {}, []
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
            if language == "python":
                exec(compile(block, name, "exec"), namespace)
                promised = re.findall(r"^print\(.*\)  # (.*)$", block, re.MULTILINE)
                assert set(promised) <= set(capsys.readouterr().out.splitlines())
            elif language == "sh":
                program, *arguments = shlex.split(block.replace("\\\n", ""))
                assert (program, main(arguments)) == ("streamnb", 0)
                outputs.append(capsys.readouterr().out)
            else:
                assert " ".join(block.split()) in " ".join(outputs[-1].split())
        return outputs

    return run


def test_scoring_a_file_and_picking_a_threshold(follow):
    scored, tried, _ = follow("threshold.md")
    assert float(re.search(r"\n\nROC AUC +(\S+)", scored)[1]) == pytest.approx(0.9, abs=0.05)
    assert "Choosing a threshold" in Path("report.html").read_text("utf-8")
    assert float(re.search(r"recall of flags +(\S+)", tried)[1]) > 0.4


def test_monitoring_a_model(follow):
    health = json.loads(follow("monitor.md")[-1])["health"]
    assert (health["status"], health["features"]) == ("worse", ["income"])
