"""A group's accuracy beside that of `run`, and what its internal topics take.

python -m benchmarks.kafka_accuracy FILE --target COLUMN [--rate N] [--time C --label-time C]

Without a rate, the whole file is a backlog when the workers start.
"""

import argparse
import json
import subprocess
import sys
import time

from benchmarks.kafka_common import streams
from tests.consumers.harness import wait_for

INTERNAL = ["state", "snapshots", "examples", "join"]


def streamnb(*arguments):
    command = [sys.executable, "-m", "streamnb", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def size(messages):
    return sum(len(message.key or b"") + len(message.value or b"") for message in messages)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--rate", type=float, help="events a second")
    parser.add_argument("--time")
    parser.add_argument("--label-time")
    parser.add_argument("--partitions", type=int, default=12)
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--client", default="confluent")
    options = parser.parse_args()
    target, late = f"--target={options.target}", []
    if options.label_time:
        late = [f"--time={options.time}", f"--label-time={options.label_time}"]
    alone = json.loads(streamnb("run", options.file, target, *late, "--json"))["accuracy"]
    with streams() as new_stream, new_stream(options.client) as stream:
        stream.events, stream.labels = f"{stream.group}.in", f"{stream.group}.labels"
        produce = ["produce", options.file, f"--brokers={stream.brokers}", "--client=confluent"]
        produce += [f"--topic={stream.events}"]
        worker = {"target": options.target, "model": None, "session_timeout": 10}
        stream.create(stream.events, options.partitions)
        if late:
            stream.create(stream.labels, options.partitions)
            produce += [target, f"--labels-topic={stream.labels}", *late]
            worker |= {"labels_topic": stream.labels, "time": options.time}
        if not options.rate:
            streamnb(*produce)
        started = time.monotonic()
        workers = [stream.spawn(**worker) for _ in range(options.workers)]
        if options.rate:
            wait_for(lambda: stream.members() == options.workers, "the workers")
            streamnb(*produce, f"--rate={options.rate}")
        count = sum(stream.ends(stream.events).values())
        wait_for(lambda: stream.committed() == count, "the predictions", 900)
        seconds = time.monotonic() - started
        stream.finish(*workers)
        labels = {
            m.key.decode(): json.loads(m.value) for m in stream.read("labels" if late else "in")
        }
        right = [
            str(p["prediction"]) == str(labels[k][options.target]) for k, p in stream.predictions()
        ]
        inputs = size(stream.read("in") + stream.read("labels"))
        shares = {name: round(size(stream.read(name)) / inputs, 2) for name in INTERNAL}
    print(f"accuracy {sum(right) / count:.4f}, and {alone:.4f} by run (target: within 0.01)")
    print(f"the group took {seconds:.0f} s")
    print(f"internal topics take {sum(shares.values()):.2f} times the input (target 4): {shares}")


if __name__ == "__main__":
    main()
