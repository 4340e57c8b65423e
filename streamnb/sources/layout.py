"""What the user says about a file, and what a reader says about a row it can't read."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Layout:
    """How a file is written. What is left as None is worked out from the file."""

    format: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    header: bool = True


class BadRow(NamedTuple):
    line: int
    reason: str
