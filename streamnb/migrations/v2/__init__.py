"""The step from format 2 to format 3."""

from collections.abc import Callable
from typing import Any

STEPS: dict[str, Callable[[Any], Any]] = {}
