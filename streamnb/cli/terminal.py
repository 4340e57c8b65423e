"""Writing to the terminal, where text from a file or a topic must stay text."""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence

# Users' text is quoted in messages. It matches the first choice, and so stays as it is.
_OPTION = re.compile(
    r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
    r"""|`(?P<keyword>[a-z_]+)(?:=\[?"?(?P<value>[\w.-]+)"?\]?)?`|the kind "(?P<kind>[a-z]+)\""""
)


def with_flags(message: str) -> str:
    r"""A message of the library, with each option that it names spelled as the flag.

    >>> print(with_flags('give `tls_ca`, `tls=False` or `accept=["settings"]`, not \'`tls`\''))
    give --tls-ca, --no-tls or --accept settings, not '`tls`'
    >>> print(with_flags('`skip_damaged=True` or the kind "ignore" leaves it out'))
    --skip-damaged or --ignore leaves it out
    """

    def flag(match: re.Match[str]) -> str:
        name, value = match["keyword"] or match["kind"], match["value"]
        if name is None:
            return match[0]
        if name in ("export_model", "replace_model"):
            return f"`streamnb {name.removesuffix('_model')}`"
        spelled = ("--no-" if value == "False" else "--") + name.replace("_", "-")
        return spelled if value in (None, "True", "False") else f"{spelled} {value}"

    return _OPTION.sub(flag, message)


def printable(value: object) -> str:
    r"""Spell out control characters, so that data can't move the cursor or forge a line.

    >>> print(printable("\x1b[2Jcafé\n"))
    \x1b[2Jcafé\n
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "event"), counted(1200, "class")
    ('1 event', '1,200 classes')
    """
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def say(line: str = "") -> None:
    """Print one line of results on standard output."""
    print(printable(line))


def say_json(value: object) -> None:
    """Print plain data as one line of JSON, in ASCII. What JSON can't hold becomes a string."""
    print(json.dumps(as_json(value), default=str, allow_nan=False))


def as_json(value: object) -> object:
    if isinstance(value, dict):
        return {
            json.dumps(key) if isinstance(key, bool) else str(key): as_json(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def warn(line: str) -> None:
    """Print one line of progress, warning or error on standard error."""
    print(printable(with_flags(line)), file=sys.stderr, flush=True)


def say_table(rows: Iterable[Sequence[object]], align: str) -> None:
    """Print rows in columns; `align` has a "<" or ">" for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(40, max(map(len, column))) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (f"{c:{side}{width}}" for c, side, width in zip(row, align, widths, strict=True))
        say("  ".join(padded).rstrip())
