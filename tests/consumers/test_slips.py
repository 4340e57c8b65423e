"""Options that don't fit the stream are reported."""

import pickle

from river.naive_bayes import GaussianNB
from river.preprocessing import StandardScaler

from streamnb import NaiveBayes
from tests.consumers.harness import learned_from, make_events
from tests.consumers.marks import MEMORY, only_on

pytestmark = only_on(MEMORY)


def warnings_of(stream, caplog, model=None, **options):
    stream.create(stream.events, 2)
    stream.send(stream.events, {k: x | {"card": {"n": 1}} for k, x in make_events(600).items()})
    stream.run(model, **options)
    return sorted(record.getMessage() for record in caplog.records if record.levelname == "WARNING")


def test_options_that_fit_get_no_warning(stream, caplog):
    model = learned_from(make_events(9), NaiveBayes(kinds={"card": "ignore"}))
    assert warnings_of(stream, caplog, model, keep=["card", "x"], positive="b", no_learn=True) == []


def test_each_misspelt_name_is_reported_once(stream, caplog):
    options = {"id": "order", "keep": ["colour", "color"], "positive": "yes"}
    found = warnings_of(stream, caplog, NaiveBayes(kinds={"crad": "ignore"}), **options)
    assert found[:3] == [
        "no event has had the field 'color'; check its spelling in `keep`",
        "no event has had the field 'crad'; check its spelling in the kind \"ignore\"",
        "no event has had the field 'order'; check its spelling in `id`",
    ]
    [positive] = found[3:]
    assert positive.startswith("no label has been 'yes', the class given to `positive`")


def test_a_model_of_another_stream(stream, caplog):
    model = learned_from({"k": {"tenure": 3, "y": "a"}})
    assert "any feature of the model given" in warnings_of(stream, caplog, model)[0]


def test_a_frozen_model_that_has_learned_nothing(stream, caplog):
    assert "has learned nothing" in warnings_of(stream, caplog, no_learn=True)[0]


def test_a_model_that_refuses_most_events(stream, caplog):
    found = warnings_of(stream, caplog, StandardScaler() | GaussianNB(), codec=pickle)
    assert any(line.startswith("most events are dead letters, as in: ") for line in found)
