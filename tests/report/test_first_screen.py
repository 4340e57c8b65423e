import math

import pytest

from streamnb import DriftMonitor
from streamnb.report import write_report
from streamnb.scorer import Scorer
from tests.logs import log, unlabelled


@pytest.fixture
def report(tmp_path, visit):
    def show(records, reference=(), **options):
        scorer = Scorer(None, target="y", monitor=DriftMonitor(), **options)
        with scorer.reference():
            for record in reference:
                scorer.score(record)
        for record in records:
            scorer.score(record)
        write_report(tmp_path / "report.html", scorer)
        return visit(tmp_path / "report.html")

    return show


@pytest.mark.parametrize("width", [375, 1200])
def test_it_says_since_when_and_what_to_look_at(report, width):
    page = report(unlabelled(log(6000, blurred=3000)), log(2000, seed=1), probability="p1")
    page.set_viewport_size({"width": width, "height": 667})
    assert "looks worse since about event 3,000" in page.inner_text("#status")
    assert "risk, age, noise" in page.inner_text("#advice")
    box = page.locator("#health").bounding_box()
    assert box["y"] + box["height"] < 667
    assert page.locator("#incidents li").count() == 1
    assert page.locator("#performance svg:visible .band").count() == 1
    assert "can't see a change in what the features mean" in page.inner_text("#performance")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_predictions_alone_show_no_loss(report):
    page = report([x | {"p1": x["p1"] > 0.5} for x in log(3000)], prediction="p1")
    assert "is still good" in page.inner_text("#status")
    assert "log loss" not in page.inner_text("body").lower()


def test_a_rare_class_is_dated_by_the_feature_that_broke(report):
    records = log(30_000, bias=7.5)
    for x in records[20_000:]:
        x["risk"], x["p1"] = 0.0, 1 / (1 + math.exp(7.5 + 0.7 * x["age"]))
    page = report(records, probability="p1")
    assert "has been worse since about event 20,0" in page.inner_text("#status")
    assert page.inner_text("#advice") == "Look at risk, which changed."
    assert page.inner_text(".suspect").startswith("risk: ")
    assert "no precision" in page.inner_text("#never")
    assert "baseline" not in page.inner_text("#health")


def test_estimates_without_any_label_show_no_band(report):
    page = report(unlabelled(log(6000, blurred=3000)), probability="p1")
    assert "looks worse" in page.inner_text("#status")
    assert page.locator(".band").count() == 0
    assert "±" not in page.inner_text("#performance")
    assert "Measured" not in page.inner_text("#performance table")
