"""A model's `type`, `params` and `core`."""

from typing import Any

import numpy as np

from streamnb.migrations.v2.adaptive import adaptive


def model(state: Any) -> Any:
    """A scorer that watches another model's outputs has no such state, and keeps what it has."""
    if not isinstance(state, dict) or state["type"] not in ("NaiveBayes", "SemiNaiveBayes", "AODE"):
        return adaptive(state)
    # Format 2's histograms have no bulks, so they start empty.
    statistics = state["core"]["statistics"]
    histograms = statistics["histograms"]
    histograms = histograms | {"bulks": np.zeros((len(histograms["heads"]), 6))}
    return state | {"core": state["core"] | {"statistics": statistics | {"histograms": histograms}}}
