"""The step from format 2 to format 3."""

from collections.abc import Callable
from typing import Any

from streamnb.migrations.v2.models import model
from streamnb.migrations.v2.monitor import monitor
from streamnb.migrations.v2.scorer import scorer

STEPS: dict[str, Callable[[Any], Any]] = {
    "model": model,
    "monitor": monitor,
    "scorer": scorer,
}
