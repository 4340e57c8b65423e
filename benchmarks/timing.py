"""Timing rivals in turns, in CPU time, so that a busy machine treats them alike."""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle, islice
from typing import Any

# Does its job so many times, and returns the CPU seconds that took.
Timed = Callable[[int], float]


def through(
    loop: Callable[[list[Any]], Any],
    items: Sequence[Any],
    clock: Callable[[], float] = time.process_time,
) -> Timed:
    """Gives the loop the next so many items, round and round."""
    endless = cycle(items)

    def timed(count: int) -> float:
        chosen = list(islice(endless, count))
        start = clock()
        loop(chosen)
        return clock() - start

    return timed


def over(call: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Timed:
    """Calls with each tuple of one or two arguments in turn."""

    def loop(chosen: list[Any]) -> None:
        if len(chosen[0]) == 1:
            for (only,) in chosen:
                call(only)
        else:
            for first, second in chosen:
                call(first, second)

    return through(loop, arguments)


def race(rivals: Mapping[str, Timed], seconds: float = 0.02, rounds: int = 5) -> dict[str, float]:
    """Each rival's best time for one job. One that takes over a second gets a single round."""
    counts, best = {}, {}
    for name, timed in rivals.items():
        count = 1
        while (spent := timed(count)) < seconds / 4:
            count *= 4
        counts[name], best[name] = max(1, round(count * seconds / spent)), spent / count
    for _ in range(rounds):
        for name, timed in rivals.items():
            if best[name] < 1:
                best[name] = min(best[name], timed(counts[name]) / counts[name])
    return best


def readable(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.0f} ns"
