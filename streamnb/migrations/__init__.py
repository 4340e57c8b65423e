"""Brings stored state up to the current format, one version at a time.

A step works on plain data and never calls a model, so later changes to the models can't break it.
What a step returns is still untrusted: whoever restores it checks it.
"""

from typing import Any

from streamnb.migrations import v1, v2

FORMAT_VERSION = 3

# By version, and then by kind of state: the function that gives the next version's state.
_STEPS = {1: v1.STEPS, 2: v2.STEPS}


class NewerFormat(ValueError):
    """A later release stored this state. It is not damaged, and must not be discarded."""


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormat(
            f"format version {version} is newer than this release reads ({FORMAT_VERSION}): "
            "upgrade streamnb"
        )
    if version < 1:
        raise ValueError(f"there is no format version {version}")


def upgrade(kind: str, state: Any, version: int) -> Any:
    """The state of that version as the current one has it. `state` is left as it was."""
    check_version(version)
    for older in range(version, FORMAT_VERSION):
        if step := _STEPS[older].get(kind):
            state = step(state)
    return state
