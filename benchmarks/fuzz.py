"""Fuzzes `load`, the state-topic reader or the event decoder.

    uv run python -m benchmarks.fuzz load|state|messages [--seconds 600]

docs/limits.md shows how to build with AddressSanitizer first. A failure names its seed.
"""

import argparse
import faulthandler
import itertools
import random
import resource
import time
from functools import partial

from tests.consumers.fuzzing import fuzz_messages, fuzz_state, sample_blobs
from tests.fuzzing import fuzz_model, sample_models

HANG_SECONDS = 60
TARGETS = {
    "load": lambda: partial(fuzz_model, sample_models()),
    "state": lambda: partial(fuzz_state, sample_blobs()),
    "messages": lambda: fuzz_messages,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faulthandler.enable()
    attempt, accepted = TARGETS[options.target](), 0
    deadline = time.process_time() + options.seconds
    for seed in itertools.count(options.seed):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            accepted += bool(attempt(random.Random(seed)))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        if time.process_time() > deadline:
            break
    survivors = f", {accepted:,} of them accepted and used" if accepted else ""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{seed + 1 - options.seed:,} rounds{survivors}: no failure, peak memory {peak:.0f} MB")


if __name__ == "__main__":
    main()
