"""Checks, before any work is done, that results can be written and will destroy nothing."""

import os
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

STANDARD = Path("-")
PRINTABLE = ("--predictions", "--alerts")


def check_outputs(
    outputs: Mapping[str, Path | None], inputs: Mapping[str, str | Path | None]
) -> None:
    """Both map what to call a file, such as its flag, to its path."""
    taken = {identity(path): name for name, path in inputs.items() if path is not None}
    for flag, path in outputs.items():
        if path == STANDARD and flag in PRINTABLE and (file := identity(1)) and file in taken:
            raise ValueError(f"standard output would be added to {taken[file]}")
        if path is None or (path == STANDARD and flag in PRINTABLE):
            continue
        if path == STANDARD:
            raise ValueError(f"{flag} needs a file name")
        if (file := identity(path)) is not None:
            if file in taken:
                raise ValueError(f"{flag} {path} would overwrite {taken[file]}")
            taken[file] = f"the output of {flag}"
        if path.is_dir():
            raise ValueError(f"{flag} {path} is a folder: name a file")
        if not path.parent.is_dir():
            raise ValueError(f"{flag} {path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise ValueError(f"{flag} {path} can't be written: permission denied")


def open_output(path: Path | None, stack: ExitStack) -> IO[bytes] | None:
    if path is None:
        return None
    if path == STANDARD:
        return sys.stdout.buffer
    file = path.open("wb")
    stack.callback(naming_errors(path)(file.close))  # Closing tries a failed write again.
    return file


@contextmanager
def naming_errors(name: object) -> Iterator[None]:
    """A failed write, unlike a failed open, doesn't say which file it was."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(name)
        raise


def identity(path: str | Path | int) -> object:
    """What all names of one file share, or None for a device or a pipe."""
    try:
        status = os.stat(0 if path == "-" else path)
    except OSError:
        return os.path.realpath(str(path))
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
