"""A timeout for the calls of either client that can wait for ever on a broker that has gone."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from streamnb.consumers.errors import Outage


def within(seconds: float, call: Callable[..., object], *arguments: object) -> Any:
    """The call can't be stopped, so after an Outage its object must not be used again."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(call(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise Outage(f"no answer from the broker in {seconds:g} s") from None
