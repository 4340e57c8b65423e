"""A scorer's dump."""

from typing import Any

from streamnb.migrations.v2.adaptive import adaptive
from streamnb.migrations.v2.performance import performance


def scorer(state: dict[str, Any]) -> dict[str, Any]:
    periods = state["performance"]
    return state | {
        "model": adaptive(state["model"]),
        "performance": None if periods is None else performance(periods),
    }
