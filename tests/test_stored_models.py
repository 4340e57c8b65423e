"""What any release has saved opens in this one."""

import json
import lzma
import pickle
import random
import zipfile

import pytest

import streamnb
from streamnb.migrations import FORMAT_VERSION
from tests.model_samples import FOLDER, facts_of
from tests.models.family import ALL


def assert_same(found, expected, version):
    """AdaptiveBayes of format 3 has other experts, so its answers stay close, not equal."""
    if found["['type']"] == "AdaptiveBayes" and version < 3:
        answers = [key for key in expected if key[1].isdigit()]
        for key in answers:
            assert found[key] == pytest.approx(expected[key], abs=0.06), key
        found = found | {key: expected[key] for key in answers}
    assert found == pytest.approx(expected), found["['type']"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_model_opens_whole_and_goes_on(version, tmp_path):
    with zipfile.ZipFile(FOLDER / f"models-v{version}.zip") as archive:
        archive.extractall(tmp_path)
    for path in tmp_path.glob("*.snb"):
        expected = json.loads(path.with_suffix(".json").read_text())
        found = facts_of(streamnb.load(path), expected["events"])
        assert_same(found, expected["facts"], version)
    if version == FORMAT_VERSION:
        assert {path.stem for path in tmp_path.glob("*.snb")} == {kind.__name__ for kind in ALL}


def test_what_the_first_release_pickled_still_opens():
    """Each model was pickled with the facts that it then gave. The monitor saw a mean of 3."""
    sample = pickle.loads(lzma.decompress((FOLDER / "pickles-v1.xz").read_bytes()))
    assert len(sample["models"]) == 4
    for model, events, facts in sample["models"]:
        assert_same(facts_of(model, events), facts, 1)
    monitor, rng = sample["monitor"], random.Random(1)
    alerts = [alert for _ in range(300) for alert in monitor.observe({"v": rng.gauss(9, 1)})]
    assert [(alert.feature, round(alert.before)) for alert in alerts] == [("v", 3)]
