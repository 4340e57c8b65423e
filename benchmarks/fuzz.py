"""Fuzzes the state reader and the message decoder: python -m benchmarks.kafka_fuzz state|messages

Build with STREAMNB_BOUNDS_CHECKS=1 or a sanitizer first. A failure names its seed.
"""

import argparse
import faulthandler
import itertools
import random
import time

from tests.consumers.fuzzing import fuzz_messages, fuzz_state, sample_blobs

HANG_SECONDS = 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["state", "messages"])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faulthandler.enable()
    blobs, deadline, accepted = sample_blobs(), time.monotonic() + options.seconds, 0
    for seed in itertools.count(options.seed):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            if options.target == "state":
                accepted += fuzz_state(blobs, random.Random(seed))
            else:
                fuzz_messages(random.Random(seed))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        if time.monotonic() > deadline:
            break
    survivors = f", {accepted:,} of them accepted and used" if accepted else ""
    print(f"{seed + 1 - options.seed:,} rounds{survivors}: no failure")


if __name__ == "__main__":
    main()
