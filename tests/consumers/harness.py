"""Topics, workers and checks for one test. It writes and reads with none of streamnb's code."""

import json
import random
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter
from contextlib import contextmanager, suppress

import confluent_kafka as kafka
from confluent_kafka import admin

from streamnb import NaiveBayes
from streamnb.consumers import KafkaScorer, Observer, export_model

QUICK_BROKER = {
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.backoff.ms": "200",
    "auto.create.topics.enable": "false",
}
PATIENCE = 120


def wait_for(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return result


def retried(call):
    """For admin calls, which fail while a leader or a coordinator is still being chosen."""

    def attempt(*arguments):
        for _ in range(200):
            with suppress(kafka.KafkaException):
                return call(*arguments)
            time.sleep(0.1)
        return call(*arguments)

    return attempt


def make_events(count, seed=0, start=0):
    """By key, records whose label `y` follows from their features."""
    rng = random.Random(seed)
    events = {}
    for number in range(start, start + count):
        y = rng.choice("aab")
        colour = rng.choice(["red", "red", "blue"] if y == "a" else ["blue", "green"])
        events[f"k{number}"] = {"x": rng.gauss(3 * (y == "a"), 1), "colour": colour, "y": y}
    return events


def flipped(events):
    return {key: event | {"y": "b" if event["y"] == "a" else "a"} for key, event in events.items()}


def split_labels(events):
    features = {key: {k: v for k, v in event.items() if k != "y"} for key, event in events.items()}
    return features, {key: event["y"] for key, event in events.items()}


def learned_from(events, model=None):
    model = NaiveBayes() if model is None else model
    features, labels = split_labels(events)
    for key in events:
        model.learn_one(features[key], labels[key])
    return model


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return {path: tree}
    return {at: leaf for key in tree for at, leaf in leaves(tree[key], (*path, key)).items()}


def assert_same_statistics(found, expected):
    assert found.class_counts == expected.class_counts
    found, expected = leaves(found.summary()), leaves(expected.summary())
    assert found.keys() == expected.keys()
    for path, value in expected.items():
        assert found[path] == value or abs(found[path] - value) <= 1e-9 * max(1, abs(value)), path


class Recorder(Observer):
    def __init__(self):
        self.restores, self.commits = [], []

    def restored(self, report):
        self.restores.append(report)

    def committed(self, report):
        self.commits.append(report)


class Stream:
    def __init__(self, brokers, client, folder, show_logs=True):
        self.show_logs = show_logs
        self.brokers, self.client, self.folder = brokers, client, folder
        self.group = f"test-{uuid.uuid4().hex[:12]}"
        self.events, self.labels = f"{self.group}-events", f"{self.group}-labels"
        self.config = {"bootstrap.servers": brokers, "log_level": 0}
        self.workers = []
        self._producers = {}
        self.reconnect()

    def reconnect(self):
        """An admin client that has seen its broker restart never finds the group again."""
        self.admin = admin.AdminClient(self.config)

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        for number, worker in enumerate(self.workers):
            worker.kill()
            worker.wait()
            if self.show_logs or error:
                print(f"worker {number}:\n{worker.log.read_text()[-3000:]}")
        with suppress(kafka.KafkaException):
            if ours := [t for t in self.admin.list_topics(timeout=5).topics if self.group in t]:
                for future in self.admin.delete_topics(ours, request_timeout=5).values():
                    future.result()

    def create(self, topic, partitions=1, **config):
        config = {name.replace("_", "."): str(value) for name, value in config.items()}
        self.admin.create_topics([admin.NewTopic(topic, partitions, config=config)])[topic].result()
        wait_for(lambda: self.places(topic), topic)

    @retried
    def places(self, topic):
        found = self.admin.list_topics(timeout=30).topics.get(topic)
        return [kafka.TopicPartition(topic, p, 0) for p in (found.partitions if found else ())]

    @retried
    def ends(self, topic):
        futures = self.admin.list_offsets(
            {place: admin.OffsetSpec.latest() for place in self.places(topic)}
        )
        return {place.partition: future.result().offset for place, future in futures.items()}

    def send(self, topic, messages, partitioner="murmur2_random", **options):
        """Sends a dict, or pairs, of keys and values. All but bytes and None become JSON."""
        if partitioner not in self._producers:
            config = {"partitioner": partitioner, "enable.idempotence": True}
            self._producers[partitioner] = kafka.Producer(
                self.config
                | config
                | {
                    "message.max.bytes": 8 << 20,
                    "batch.size": 100_000,
                    "sticky.partitioning.linger.ms": 0,
                    "queue.buffering.max.messages": 0,
                }
            )
        producer, errors = self._producers[partitioner], []
        for key, value in messages.items() if isinstance(messages, dict) else messages:
            value = value if value is None or isinstance(value, bytes) else json.dumps(value)
            producer.produce(
                topic, value, key, on_delivery=lambda e, _: errors.append(e), **options
            )
        assert producer.flush(PATIENCE) == 0
        assert not any(errors)

    @contextmanager
    def load(self, late_labels=False):
        """Keeps sending events during the block. Gives the dict of those sent."""
        sent, done, failures = {}, threading.Event(), []

        def feed():
            try:
                while not done.wait(0.05):
                    events = make_events(40, seed=len(sent), start=len(sent))
                    if late_labels:
                        features, labels = split_labels(events)
                        self.send(self.events, features)
                        self.send(self.labels, labels)
                    else:
                        self.send(self.events, events)
                    sent.update(events)
            except Exception as error:
                failures.append(error)

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            yield sent
        finally:
            done.set()
            feeder.join()
        assert not failures

    def read(self, suffix, isolation="read_committed"):
        """Every message of one of the group's topics."""
        places = self.places(f"{self.group}.{suffix}")
        options = {"group.id": "checker", "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        consumer = kafka.Consumer(
            self.config | options | {"isolation.level": isolation, "enable.auto.commit": False}
        )
        # A commit's markers reach the partitions a moment after it returns.
        ends, messages = self.ends(f"{self.group}.{suffix}"), []
        consumer.assign(places)
        deadline = time.monotonic() + PATIENCE
        while ends:
            assert time.monotonic() < deadline, f"a transaction is still open in {suffix}"
            for message in consumer.consume(10_000, 0.05):
                if not message.error():
                    messages.append(message)
                elif message.offset() >= ends.get(message.partition(), float("inf")):
                    del ends[message.partition()]
        consumer.close()
        return messages

    def predictions(self):
        return [
            (m.key() and m.key().decode(), json.loads(m.value())) for m in self.read("predictions")
        ]

    def dead_letters(self):
        return [
            (m.key(), m.value(), {name: value.decode() for name, value in m.headers()})
            for m in self.read("dead-letters")
        ]

    def offsets(self):
        """The group's offsets in the events topic."""
        request = kafka.ConsumerGroupTopicPartitions(self.group)
        with suppress(kafka.KafkaException):
            found = self.admin.list_consumer_group_offsets([request])[self.group].result()
            return {p.partition: p.offset for p in found.topic_partitions if p.topic == self.events}
        return {}

    def committed(self):
        return sum(self.offsets().values())

    def await_progress(self):
        """Returns once every partition has committed an event that was sent after this call."""
        sent = self.ends(self.events)

        def caught_up():
            offsets = self.offsets()
            return all(offsets.get(partition, 0) > end for partition, end in sent.items())

        wait_for(caught_up, "the workers to catch up")

    @retried
    def members(self):
        """How many workers have partitions, or 0 during a rebalance."""
        group = self.admin.describe_consumer_groups([self.group])[self.group].result()
        stable = group.state == kafka.ConsumerGroupState.STABLE
        return sum(bool(m.assignment.topic_partitions) for m in group.members) if stable else 0

    def options(self, **options):
        names = {"brokers": self.brokers, "client": self.client, "group": self.group}
        return names | {"topic": self.events, "target": "y"} | options

    def scorer(self, model=None, **options):
        return KafkaScorer(NaiveBayes() if model is None else model, **self.options(**options))

    def run(self, model=None, **options):
        """Runs a worker in this process until the group is idle, and returns its totals."""
        scorer = self.scorer(model, **{"until_idle": 0} | options)
        watchdog = threading.Timer(PATIENCE, scorer.stop)
        watchdog.start()
        try:
            totals = scorer.run()
            assert watchdog.is_alive(), "the worker never became idle"
            return totals
        finally:
            watchdog.cancel()

    def flags(self, **options):
        return [f"--{k.replace('_', '-')}={v}" for k, v in self.options(**options).items()]

    def spawn(self, program=("-m", "streamnb"), **options):
        """Starts `streamnb consume` as a process."""
        log = self.folder / f"worker-{len(self.workers)}.log"
        flags = self.flags(**{"session_timeout": self.session_timeout} | options)
        with log.open("w") as output:
            worker = subprocess.Popen(
                [sys.executable, *program, "consume", *flags], stdout=output, stderr=output
            )
        worker.log = log
        self.workers.append(worker)
        return worker

    @property
    def session_timeout(self):
        """The shortest that the broker allows, within reason."""
        node = str(next(iter(self.admin.list_topics(timeout=30).brokers)))
        resource = admin.ConfigResource("broker", node)
        config = self.admin.describe_configs([resource])[resource].result()
        return max(2, int(config["group.min.session.timeout.ms"].value) / 1000)

    def finish(self, *workers):
        for worker in workers:
            worker.terminate()
        assert [worker.wait(PATIENCE) for worker in workers] == [0] * len(workers)

    def export(self, **options):
        return export_model(brokers=self.brokers, client=self.client, group=self.group, **options)

    def assert_exactly_once(self, events, labelled=None, warm_start=None):
        """One prediction for each event, and the statistics of one pass over the labelled ones."""
        predictions = self.predictions()
        assert Counter(key for key, _ in predictions) == Counter(list(events))
        assert len({(p["partition"], p["offset"]) for _, p in predictions}) == len(events)
        expected = learned_from(events if labelled is None else labelled, warm_start)
        assert_same_statistics(self.export(), expected)
