"""The Kafka guide and the recipes for operating a group, run as they are written."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.consumers.harness import PATIENCE
from tests.consumers.marks import only_on
from tests.test_docs import ROOT, examples

GUIDE, RECIPES = ROOT / "docs/guides/kafka.md", ROOT / "docs/operating.md"


@pytest.fixture
def run(stream):
    """Runs a block with the test's own broker, topics and groups."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    own = {"PATH": path, "XDG_CACHE_HOME": str(stream.folder / "cache")}
    own |= {"STREAMNB_BROKERS": stream.brokers, "STREAMNB_CLIENT": stream.client}

    def run(block, *program):
        block = block.replace("127.0.0.1:9092", stream.brokers)
        block = re.sub(
            r"\b(payments|verdicts|challenger|own-model)\b", rf"{stream.group}-\1", block
        )
        command = [*(program or ("bash", "-e")), "-c", block.replace("scoring", stream.group)]
        options = {"cwd": stream.folder, "env": os.environ | own, "timeout": 2 * PATIENCE}
        return subprocess.check_output(command, text=True, **options)

    return run


@only_on("kafka-python")
def test_the_guide_and_then_each_recipe(stream, run):
    run(*examples(GUIDE), sys.executable)
    _, produce, consume, status = examples(GUIDE, "sh")
    assert "10,000 labels learned" in run(produce + consume + status)
    assert "Choosing a threshold" in (stream.folder / f"{stream.group}.html").read_text()
    assert stream.predictions()[0][1].keys() == json.loads(*examples(GUIDE, "json")).keys()
    assert stream.status()["roc_auc"] > 0.85

    look, undo, challenge = examples(RECIPES, "sh")
    assert "AdaptiveBayes-1" in run(look)
    good, before = stream.export().class_counts, time.time()
    bad = {f"bad{n}": {"amount": 10.0, "fraud": 1} for n in range(500)}
    stream.send(f"{stream.group}-payments", bad)
    run(consume)
    assert stream.export().class_counts[1] == good[1] + 500
    run(undo.replace("2h", str(before)))
    assert stream.export().class_counts == good

    assert "is now SemiNaiveBayes-3" in run(challenge)
    run(consume)
    [own_model] = examples(RECIPES, "python notest")
    risk = "print(*(learned.predict_proba_one({'amount': n})[True] for n in (10, 1000)))"
    low, high = map(float, run(own_model + risk, sys.executable).split())
    assert low < high
