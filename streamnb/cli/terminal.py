"""Writing to the terminal, where text from a file or a topic must stay text."""

import sys
from collections.abc import Iterable, Sequence


def printable(value: object) -> str:
    r"""Spell out control characters, so that data can't move the cursor or forge a line.

    >>> print(printable("\x1b[2Jcafé\n"))
    \x1b[2Jcafé\n
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def say(line: str = "") -> None:
    """Print one line of results on standard output."""
    print(printable(line))


def warn(line: str) -> None:
    """Print one line of progress, warning or error on standard error."""
    print(printable(line), file=sys.stderr, flush=True)


def say_table(rows: Iterable[Sequence[object]], align: str) -> None:
    """Print rows in columns; `align` has a "<" or ">" for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(40, max(map(len, column))) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (f"{c:{side}{width}}" for c, side, width in zip(row, align, widths, strict=True))
        say("  ".join(padded).rstrip())
