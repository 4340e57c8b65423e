import pytest

from streamnb import NaiveBayes
from streamnb.scorer import Scorer

DATES = [
    *["2024-01-31", "2024/1/31", "31.01.2024", "1/31/2024", "31/01/24", "31.01.24", "01-31-24"],
    *["31-Jan-24", "31JAN2024", "31 January 2024", "January 31st, 2024", "2024-Jan-31"],
    *["2024年1月31日", "2024-01-31T09:05:00.123456Z", "2024-01-31 09:05:00+01:00"],
    *["2024-01-31 09:05:00 UTC", "2024-01-31 09:05:00 +0000 UTC", "1/31/2024 9:05 PM"],
    *["Jan 31, 2024 at 9:05 p.m.", "Wed, 31 Jan 2024 09:05:00 +0000", "31/Jan/2024:09:05:00 -0500"],
    *["Wed Jan 31 09:05:00 CET 2024", "Wed Jan  3 09:05:00 2024", "Wednesday, January 31, 2024"],
    *["Wed Jan 31 2024 09:05:00 GMT+0100 (Central European Time)", "20240131T090500Z"],
]
OTHERS = [
    *[
        "1.2.24",
        "10.0.0.1",
        "555-123-4567",
        "2024-13-45",
        "45-67-89",
        "18-24",
        "2024-01",
        "2024-Q1",
    ],
    *["09:05:00", "May", "ORD-2024-01-31", "2024-01-31 was a good day", "1 mark 24"],
]


def learned(value, **settings):
    scorer = Scorer(NaiveBayes(**settings), target="y")
    scorer.score({"x": value, "y": 0})
    return "x" in scorer.model.summary()[0], scorer.dated


@pytest.mark.parametrize("date", DATES)
def test_a_date_is_left_out_unless_its_field_has_a_kind(date):
    assert learned(date) == (False, {"x": date})
    assert learned(date, kinds={"x": "category"}) == (True, {})


@pytest.mark.parametrize("value", OTHERS)
def test_other_strings_are_kept(value):
    assert learned(value) == (True, {})
