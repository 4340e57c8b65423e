"""What a prediction takes over from its event."""

import json
import time

from tests.consumers.harness import make_events

TRACE = [("traceparent", b"00-" + b"a" * 32 + b"-" + b"b" * 16 + b"-01"), ("tracestate", b"x=1")]


def test_an_event_without_a_key_can_be_found_from_its_prediction(stream):
    stream.create(stream.events)
    stamp = int(time.time() * 1000) - 3_600_000
    plain = list(make_events(2).items())
    stream.send(stream.events, plain[:1])
    messages = [(None, {"order": "A7", "shop": 3, "x": 1.5}), (None, b"{")]
    stream.send(stream.events, messages, timestamp=stamp, headers=[("other", b"1"), *TRACE])
    stream.send(stream.events, plain[1:], headers=[("tracestate", b"x" * 2000)])
    stream.run(id="order", keep=["shop"])
    predictions = stream.read("predictions")
    assert [message.headers for message in predictions] == [[], TRACE, []]
    found = json.loads(predictions[1].value)
    expected = {"id": "A7", "kept": {"shop": 3}, "timestamp": stamp, "model_id": "NaiveBayes-1"}
    assert {name: found[name] for name in expected} == expected
    # With its event's time, retention could delete it at once.
    assert predictions[1].timestamp > stamp + 3_000_000
    assert stream.read("dead-letters")[0].headers[-2:] == TRACE
