"""The table of commands, and the one place where an error becomes a message."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import typer
from typer.core import TyperGroup, TyperOption

from streamnb.cli.options.groups import with_flag_groups
from streamnb.cli.terminal import printable, warn
from streamnb.scoring.errors import TransformError

# Each is a function of that name in the module of that name.
COMMANDS = [
    "demo",
    "run",
    "monitor",
    "inspect",
    "merge",
    "produce",
    "consume",
    "status",
    "export",
    "replace",
    "broker",
]

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status.

    A command reports a failure by raising ValueError, TypeError, OSError or RuntimeError with a
    message for the user. Any other exception is a bug, and keeps its traceback.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    # Nothing here gains from BLAS threads, and starting them slows numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports and batches make many objects and few cycles, and the last collections are in vain.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    commands = [name for name in arguments[:1] if name in COMMANDS] or COMMANDS
    try:
        status = build(commands).main(arguments or ["--help"], "streamnb", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        warn(f"error: {error.format_message()}")
        return error.exit_code
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except (ValueError, TypeError, OSError, RuntimeError) as error:
        for line in error.traceback_lines() if isinstance(error, TransformError) else ():
            print(printable(line), file=sys.stderr)
        warn(f"error: {describe(error)}")
        drop_unwritable_output()
        return 1
    return status if isinstance(status, int) else 0


def drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else error.strerror
        )
    return " ".join(str(error).splitlines()) or type(error).__name__


def build(commands: Sequence[str] = COMMANDS) -> TyperGroup:
    app = typer.Typer(
        help="Bayesian classifiers that learn from a live stream, one event at a time.",
        epilog="Any option can be set in the environment: --half-life as STREAMNB_HALF_LIFE.",
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in commands:
        app.command(name)(with_flag_groups(getattr(import_module(f"streamnb.cli.{name}"), name)))
    group = typer.main.get_group(app)
    for command in group.commands.values():
        for option in command.params:
            if isinstance(option, TyperOption) and option.envvar is None:
                flag = max(option.opts, key=len)
                option.envvar = "STREAMNB_" + flag.lstrip("-").replace("-", "_").upper()
                option.show_envvar = False
    return group
