"""Long runs against a real broker.

python -m benchmarks.kafka_soak latency|resume|kills|memory|restarts
"""

import argparse
import json
import random
import re
import signal
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import confluent_kafka as kafka
import numpy as np

from benchmarks.kafka_common import numeric_events, streams
from streamnb.consumers.local_broker import LocalBroker, free_port
from tests.consumers.broker_stream import QUICK_BROKER, BrokerStream, three_brokers
from tests.consumers.harness import wait_for
from tests.consumers.test_metrics import scrape

CLIENTS = ["kafka-python", "confluent"]
LEARNED = "labels_total learned"


def sample_values():
    return [json.dumps(event).encode() for event in numeric_events(20_000)]


def latency(new_stream, size):
    """From handing an event to its producer until a read_committed consumer has the prediction."""
    rate, values = 5000, sample_values()
    for client in CLIENTS:
        with new_stream(client) as stream:
            stream.create(stream.events)
            stream.send(stream.events, [(b"0", values[0])])
            stream.spawn(session_timeout=10, model=None)
            wait_for(stream.committed, "the worker")
            consumer = kafka.Consumer(
                stream.config | {"group.id": "timer", "fetch.wait.max.ms": 10}
            )
            consumer.assign(stream.places(f"{stream.group}.predictions"))
            consumer.poll(30)
            count = rate * (size or 30)
            sender = threading.Thread(target=send_at_rate, args=(stream, values, rate, count))
            sender.start()
            delays = []
            while len(delays) < count:
                messages, now = consumer.consume(5000, 0.005), time.time()
                delays += [now - float(message.key()) for message in messages]
            sender.join()
            consumer.close()
            p50, p99, worst = np.percentile(delays, [50, 99, 100]) * 1000
            print(f"{client}: median {p50:.0f} ms, p99 {p99:.0f} (target 250), worst {worst:.0f}")


def send_at_rate(stream, values, rate, count):
    producer = kafka.Producer(stream.config)
    producer.list_topics(stream.events)
    started = time.time()
    for number in range(count):
        if (early := started + number / rate - time.time()) > 0.002:
            time.sleep(early)
        producer.produce(stream.events, values[number % len(values)], repr(time.time()))
        producer.poll(0)  # delivery reports fill its queue otherwise
    producer.flush()


def resume(new_stream, size):
    """From kill -9 until the other worker has caught up on every partition, at default timeouts."""
    for client in CLIENTS:
        with new_stream(client) as stream:
            stream.create(stream.events, 4)
            seconds = []
            with stream.load() as events:
                workers = [stream.spawn(session_timeout=10)]
                for _ in range(size or 3):
                    workers.append(stream.spawn(session_timeout=10))
                    wait_for(lambda: stream.members() == 2, "two workers")
                    stream.await_progress()
                    workers.pop(0).kill()
                    killed = time.monotonic()
                    time.sleep(1)
                    stream.await_progress()
                    seconds.append(time.monotonic() - killed)
            stream.run()
            stream.assert_exactly_once(events)
            print(f"{client}: resumed after {min(seconds):.1f} to {max(seconds):.1f} s (target 20)")


def kills(size):
    """Three workers of both clients with late labels, on three brokers with replication 3.

    At random moments a worker is killed, or frozen until the others have taken over. Now and then
    the broker that leads the log or the join is killed with it.
    """
    rng, count = random.Random(0), size or 100
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        brokers = stack.enter_context(three_brokers(folder))
        addresses = ",".join(broker.address for broker in brokers.values())
        stream = stack.enter_context(BrokerStream(addresses, "confluent", folder, show_logs=False))
        stream.create(stream.events, 4)
        stream.create(stream.labels, 4)

        def spawn():
            return stream.spawn(labels_topic=stream.labels, client=rng.choice(CLIENTS))

        with stream.load(late_labels=True) as events:
            workers = [spawn() for _ in range(3)]
            for done in range(1, count + 1):
                if rng.random() < 0.6:  # otherwise it falls in a rebalance or a restore
                    stream.await_progress()
                time.sleep(rng.uniform(0, 2))
                for worker in workers:
                    assert worker.poll() is None, f"it ended by itself:\n{worker.log.read_text()}"
                victim = workers.pop(rng.randrange(3))
                if done % 10 == 5:
                    workers[0].send_signal(signal.SIGSTOP)
                victim.kill()
                victim.wait()
                workers.append(spawn())
                if done % 10 == 5:
                    stream.await_progress()
                    workers[0].send_signal(signal.SIGCONT)
                if done % 20 == 0:
                    leader = brokers[stream.leader(rng.choice(["examples", "join"]))]
                    leader.stop(kill=True)
                    stream.reconnect()
                    stream.await_progress()
                    leader.start()
                    print(f"{done} kills so far", flush=True)
        stream.reconnect()
        stream.run(labels_topic=stream.labels, until_idle=1)
        stream.assert_exactly_once(events)
        aborted = len(stream.read("predictions", "read_uncommitted")) - len(events)
        print(f"{count} kills, {len(events):,} events: each predicted once and learned once")
        print(f"{aborted:,} further predictions were written and aborted")


def memory(new_stream, size):
    """A worker's resident memory (Linux) while every event waits, and then gets its label.

    In between it is killed, and one with an empty disk must score at once.
    """
    count, step, seconds = size or 10_000_000, 20_000, 0.0
    pairs = [(event.pop("y"), json.dumps(event).encode()) for event in numeric_events(step)]
    with new_stream() as stream:
        stream.create(stream.events)
        stream.create(stream.labels)
        options = {"labels_topic": stream.labels, "session_timeout": 10, "model": None}
        for topic, side, done in (stream.events, 1, "waiting events"), (stream.labels, 0, LEARNED):
            worker = stream.spawn(**options, metrics=(port := free_port()))
            for start in range(0, count, step):
                wait_for(lambda n=start, m=done, p=port: measured(p, m) >= n - 5 * step, done, 600)
                keyed = enumerate(pairs, start)
                stream.send(topic, [(b"%x" % scrambled(n), pair[side]) for n, pair in keyed])
            wait_for(lambda m=done, p=port: measured(p, m) == count, done)
            status = Path(f"/proc/{worker.pid}/status").read_text()
            megabytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000
            seconds += (spent := measured(port, "process_cpu_seconds_total"))
            print(f"{count:,} {done}: at most {megabytes:.0f} MB, {spent:.0f} s of CPU", flush=True)
            if topic == stream.events:
                time_takeover(stream, worker, options)
        print(f"{count / seconds:,.0f} events and their labels per CPU-second (target 20,000)")


def time_takeover(stream, worker, options):
    worker.kill()
    killed, scored = time.monotonic(), stream.committed()
    successor = stream.spawn(**options, state_dir=stream.folder / "empty")
    stream.send(stream.events, [(None, {"x0": 0})])
    wait_for(lambda: stream.committed() > scored, "the successor")
    print(f"scoring resumed {time.monotonic() - killed:.1f} s after a kill (target 20)", flush=True)
    stream.finish(successor)


def scrambled(number):
    """Ids in order would spare the store most of its work."""
    return number * 0x9E3779B97F4A7C15 % 2**64


def measured(port, name):
    with suppress(OSError):  # the worker is still starting
        return scrape(port).get(name, 0)
    return 0


def restarts(size):
    """A worker of each client, and a broker of their own that is stopped or killed, in turn."""
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalBroker(Path(folder), properties=QUICK_BROKER) as broker,
        BrokerStream(broker.address, "confluent", Path(folder), show_logs=False) as stream,
    ):
        stream.create(stream.events, 2)
        with stream.load() as events:
            workers = [stream.spawn(client=client) for client in CLIENTS]
            wait_for(lambda: stream.members() == 2, "two workers")
            for done in range(size or 30):
                broker.stop(kill=done % 2)
                broker.start()
                stream.reconnect()
                started = time.monotonic()
                stream.await_progress()
                wait_for(lambda: stream.members() == 2, "two workers")
                stream.await_progress()
                print(
                    f"restart {done + 1}: resumed in {time.monotonic() - started:.0f} s", flush=True
                )
        wait_for(lambda: stream.committed() == len(events), "the workers to finish")
        stream.finish(*workers)
        stream.assert_exactly_once(events)


def main():
    runs = {run.__name__: run for run in (latency, resume, kills, memory, restarts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--size", type=int, help="seconds, kills, events or restarts")
    options = parser.parse_args()
    if options.run in ("kills", "restarts"):  # these have brokers of their own
        runs[options.run](options.size)
        return
    with streams() as new_stream:
        runs[options.run](new_stream, options.size)


if __name__ == "__main__":
    main()
