"""Replays the stream of `streamnb demo`, with late labels: replay.py BROKERS EVENTS

The events are drawn from UCI's Image Segmentation set. The injected drift comes and goes.
"""

import random
import sys

from streamnb.cli.demo import CAMERA_FAULT, RELABELLING, drifting_patches
from streamnb.consumers import Outage, produce_records

RATE = 200
PHASE_EVENTS = 120 * RATE
LABEL_DELAY_EVENTS = 10 * RATE


def batches(events):
    patches, rng = list(drifting_patches()), random.Random(0)
    phases = patches[:CAMERA_FAULT], patches[RELABELLING:]
    for sent in range(0, events, RATE):
        yield rng.choices(phases[sent // PHASE_EVENTS % 2], k=min(RATE, events - sent))


if __name__ == "__main__":
    try:
        produce_records(
            batches(int(sys.argv[2])),
            brokers=sys.argv[1],
            topic="patches",
            labels_topic="patch-labels",
            target="surface",
            partitions=4,
            delay=LABEL_DELAY_EVENTS,
            rate=RATE,
        )
    except Outage as error:
        sys.exit(str(error))
