"""A progress bar on a terminal, and a way to stop between two batches."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

REFRESH_SECONDS = 0.2


class Interruption(threading.Event):
    """Set by Ctrl-C or SIGTERM, while in use. A second signal acts as it usually does."""

    status = 0

    def __enter__(self) -> "Interruption":
        self._usual = {s: signal.signal(s, self._caught) for s in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler)

    def _caught(self, number: int, frame: FrameType | None) -> None:
        self.status = 128 + number
        self.__exit__()
        self.set()


@contextmanager
def progress_bar(total: int | None, shown: bool) -> Iterator[Callable[[int, str], None]]:
    """Gives a function to call with the work done so far and a caption."""
    due = time.monotonic() + REFRESH_SECONDS
    bar = None

    def update(done: int, caption: str) -> None:
        nonlocal due, bar
        if not (shown and sys.stderr.isatty()) or time.monotonic() < due:
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

            bar = Progress(
                BarColumn(),
                TextColumn("{task.description}", markup=False),
                TimeRemainingColumn(),
                console=Console(file=sys.stderr),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
            )
            bar.add_task(caption, total=total)
            cleanup.enter_context(bar)
        bar.update(bar.task_ids[0], completed=done, description=caption, refresh=True)
        due = time.monotonic() + REFRESH_SECONDS

    with ExitStack() as cleanup:
        yield update
