"""AdaptiveBayes's statistics, without the recent forest and the medium rates."""

from typing import Any

import numpy as np

# In the order of a stacker's spreads. The quick stacker lacks the last two.
_EXPERTS = (
    *("prior", "naive", "forest", "recent forest", "logistic", "boosted trees", "n-grams"),
    *("short rates", "medium rates", "long rates", "neighbours", "covariance"),
)
_REMOVED = ("recent forest", "medium rates")
# Variances of a trust: where format 1 has none, and what is added so that the others fill the gap.
_FIRST_SPREAD, _LOOSENING = 0.1, 0.01
_AGE = (0.5, 0.0)  # the first relevance of an event's age to the neighbours, and its past slopes
_USUAL = 256  # the events behind the error rate


def adaptive(state: Any) -> Any:
    """A model's state. That of any other model is left as it is."""
    if not isinstance(state, dict) or state["type"] != "AdaptiveBayes":
        return state
    statistics = state["core"]["statistics"]
    experts = {name: part for name, part in statistics["experts"].items() if name not in _REMOVED}
    experts["forest"] = experts["forest"] | {"due": 0.0}
    experts["neighbours"] = {"metric": np.vstack([_AGE, experts["neighbours"]["metric"]])}
    combiner = statistics["combiner"]
    verdicts = min(statistics["window"]["clock"], _USUAL)
    statistics = statistics | {
        "experts": experts,
        "combiner": combiner | {name: _stacker(combiner[name]) for name in ("quick", "full")},
        "change": np.array([statistics["change"][0], verdicts, 0.0, 0.0]),
    }
    return state | {"core": state["core"] | {"statistics": statistics}}


def _stacker(state: dict[str, Any]) -> dict[str, Any]:
    names = _EXPERTS[: len(state["trusts"])]
    kept = [at for at, name in enumerate(names) if name not in _REMOVED]
    spreads = state.get("spreads", _FIRST_SPREAD * np.eye(len(names)))
    return {
        "trusts": {names[at]: float(state["trusts"][names[at]][0]) for at in kept},
        "spreads": spreads[np.ix_(kept, kept)] + _LOOSENING * np.eye(len(kept)),
    }
