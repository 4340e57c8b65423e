"""A scorer's dump."""

from typing import Any

from streamnb.migrations.v2.models import model
from streamnb.migrations.v2.performance import performance


def scorer(state: dict[str, Any]) -> dict[str, Any]:
    periods = state["performance"]
    return state | {
        "model": model(state["model"]),
        "performance": None if periods is None else performance(periods),
    }
