import csv
import json

import pytest

from tests.logs import log, unlabelled


def save(name, records):
    with open(name, "w", newline="") as file:
        writer = csv.DictWriter(file, records[0])
        writer.writeheader()
        writer.writerows(records)


def dated(records):
    return [x | {"t": 1_704_067_200 + 86.4 * row} for row, x in enumerate(records)]


def test_a_reference_calibrates_and_is_in_no_period(cli):
    save("then.csv", dated(log(4000, seed=1, sharpness=3)))
    save("now.csv", dated(unlabelled(log(3000, sharpness=3, blurred=0))))
    result = cli(
        "monitor now.csv --reference then.csv --probability p1 --target y --time t --period 1d",
        *("--alerts=a", "--json"),
    )
    summary = result.json
    assert (summary["events"], summary["labelled"], summary["incidents"]) == (3000, 0, 1)
    first = summary["periods"][0]
    assert first | {"estimated": None} == {
        "start": "2024-01-01T00:00:00Z",
        "end": "2024-01-02T00:00:00Z",
        "events": 1000,
        "estimated": None,
        "measured": None,
    }
    assert first["estimated"]["accuracy"] == pytest.approx(0.68, abs=0.03)
    assert summary["health"]["status"] == "worse"
    assert summary["health"]["features"] == ["risk", "age", "noise"]
    with open("a") as lines:
        alerts = [json.loads(line) for line in lines]
    assert max(a["at"] for a in alerts if a["kind"] == "feature") < 500
    assert {a["at_time"][:10] for a in alerts} <= {"2024-01-01", "2024-01-02"}
    assert len(alerts) == summary["alerts"] > result.err.count("drift: ") == 1


@pytest.mark.parametrize(
    ("no", "yes", "flags"),
    [("no", "yes", ""), (False, True, ""), ("ok", "fraud", "--positive FRAUD")],
)
def test_classes_are_called_what_the_labels_call_them(cli, no, yes, flags):
    save("log.csv", [x | {"y": yes if x["y"] else no} for x in log(500)])
    summary = cli(f"monitor log.csv --probability p1 --target y --json {flags}").json
    assert set(summary["classes"]) == {str(no).lower(), str(yes).lower()}
    assert repr(summary["positive"]) == repr(yes)
    assert summary["roc_auc"] > 0.85


def test_a_log_without_labels_is_estimated_but_not_judged(cli):
    save("log.csv", unlabelled(log(2500)))
    result = cli("monitor log.csv --probability p1")
    assert "No labels have come" in result.out
    assert "can't see a change in what the features mean" in result.out
    assert "accuracy 0.8" in " ".join(result.out.split())


def test_percentages_fail_the_run_even_if_most_are_below_one(cli):
    save("log.csv", [x | {"p1": 100 * x["p1"]} for x in log(3000, bias=10)])
    assert "is not a probability" in cli("monitor log.csv --probability p1 --target y").error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target y", "--probability or --prediction"),
        ("--probability score", "no column 'score'"),
        ("--probability p1 --target label", "no column 'label'"),
        ("--probability p1 --target y", "name its class with --positive (line 2, and"),
        ("--probability p1 --period 1d", "needs --time"),
        ("--probability p1 --reference log.csv --report log.csv", "would overwrite"),
    ],
)
def test_mistakes_are_named(cli, flags, message):
    save("log.csv", [x | {"y": "ab"[x["y"]]} for x in log(50)])
    assert message in cli(f"monitor log.csv {flags}").error


def test_run_estimates_its_own_model(cli):
    save("log.csv", log(6000, blurred=4000))
    summary = cli("run log.csv --target y --model naive --ignore p1 --period 2000 --json").json
    last = summary["periods"][2]
    assert last["estimated"]["accuracy"] == pytest.approx(last["measured"]["accuracy"], abs=0.03)
    assert summary["health"]["features"][:2] == ["risk", "age"]


def test_an_estimate_shows_a_band_only_once_some_label_is_behind_it(cli):
    save("labelled.csv", log(3000))
    save("bare.csv", unlabelled(log(3000)))
    assert "+/-" in cli("monitor labelled.csv --probability p1 --target y").out
    bare = cli("monitor bare.csv --probability p1").out
    assert "+/-" not in bare
    assert "trust the model's own confidence" in bare
