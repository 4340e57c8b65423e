"""The periods in a scorer's dump."""

from typing import Any

import numpy as np

_RECORD = 23  # the width of a period's residuals


def performance(state: dict[str, Any]) -> dict[str, Any]:
    """Past estimates keep the bands that they had. Their errors are counted from here on."""
    widened = {
        name: np.column_stack([state[name], np.zeros(len(state[name]))])
        for name in ("figures", "reference")
        if state[name] is not None
    }
    return state | widened | {"residuals": np.zeros((0, _RECORD))}
