"""A drift monitor's dump."""

from typing import Any


def monitor(state: dict[str, Any]) -> dict[str, Any]:
    """Each class's hits were not counted. Taking all for hits keeps every watch running."""
    classes = state["monitor"]["classes"]
    watches = [watch | {"hits": watch["labels"]} for watch in classes["watches"]]
    classes = classes | {"watches": watches, "guesses_until": 0}
    return {"version": 3, "monitor": state["monitor"] | {"classes": classes}}
