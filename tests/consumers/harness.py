"""Topics, workers and checks for one test. It writes and reads with none of streamnb's code."""

import json
import random
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

from streamnb import NaiveBayes
from streamnb.consumers import KafkaScorer, Observer, export_model, group_status, replace_model

PATIENCE = 120


def wait_for(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return result


class Message(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]]
    timestamp: int  # in milliseconds


def encoded(messages):
    """Pairs of bytes from a dict, or pairs, of keys and values. Other values become JSON."""
    for key, value in messages.items() if isinstance(messages, dict) else messages:
        as_is = value is None or isinstance(value, bytes)
        key = key.encode() if isinstance(key, str) else key
        yield key, value if as_is else json.dumps(value).encode()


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


class Stream(ABC):
    """One test's group and topics: `MemoryStream` in memory, `BrokerStream` on a real broker."""

    def __init__(self, brokers, client, folder):
        self.brokers, self.client, self.folder = brokers, client, folder
        self.group = f"test-{uuid.uuid4().hex[:12]}"
        self.events, self.labels = f"{self.group}-events", f"{self.group}-labels"
        self.workers = []

    @abstractmethod
    def _create(self, topic, partitions, config): ...

    @abstractmethod
    def grow(self, topic, partitions): ...

    @abstractmethod
    def delete(self, topic): ...

    @abstractmethod
    def ends(self, topic):
        """By partition, the end of what is written. Empty if there is no such topic."""

    @abstractmethod
    def delete_before(self, topic, partition, offset):
        """Does what retention does."""

    @abstractmethod
    def send(self, topic, messages, partitioner="murmur2_random", **options):
        """Sends what `encoded` makes of the messages. The partitioners are librdkafka's.

        The options are `partition`, `timestamp` and `headers`.
        """

    @abstractmethod
    def send_transaction(self, topic, messages, commit):
        """Sends the messages in one transaction, and commits or aborts it."""

    @abstractmethod
    def read(self, suffix, isolation="read_committed"):
        """Every `Message` of one of the group's topics, once open transactions have ended."""

    @abstractmethod
    def offsets(self):
        """The group's offsets in the events topic."""

    @abstractmethod
    def rewind(self):
        """Sets those offsets to 0."""

    @abstractmethod
    def members(self):
        """How many workers have partitions, or 0 during a rebalance."""

    @abstractmethod
    def spawn(self, **options):
        """Starts a worker that takes signals as a `Popen` does."""

    def create(self, topic, partitions=1, **config):
        config = {name.replace("_", "."): str(value) for name, value in config.items()}
        self._create(topic, partitions, config)

    @contextmanager
    def load(self, late_labels=False):
        """Keeps sending events during the block. Gives the dict of those sent."""
        sent, done, failures = {}, threading.Event(), []

        def feed():
            try:
                # It slows as it goes, so that workers on a busy machine catch up.
                while not done.wait(0.05 + len(sent) / 200_000):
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

    def predictions(self):
        return [(m.key and m.key.decode(), json.loads(m.value)) for m in self.read("predictions")]

    def dead_letters(self):
        return [
            (m.key, m.value, {name: value.decode() for name, value in m.headers})
            for m in self.read("dead-letters")
        ]

    def committed(self):
        return sum(self.offsets().values())

    def await_progress(self):
        """Returns once every partition has committed an event that was sent after this call."""
        sent = self.ends(self.events)

        def caught_up():
            offsets = self.offsets()
            return all(offsets.get(partition, 0) > end for partition, end in sent.items())

        wait_for(caught_up, "the workers to catch up")

    def options(self, **options):
        usual = {"topic": self.events, "target": "y", "state_dir": self.folder}
        return self.names | usual | options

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
        return [
            f"--{k.replace('_', '-')}={v}"
            for k, v in self.options(**options).items()
            if v is not None
        ]

    def finish(self, *workers):
        for worker in workers:
            worker.terminate()
        assert [worker.wait(PATIENCE) for worker in workers] == [0] * len(workers)

    @property
    def names(self):
        return {"brokers": self.brokers, "client": self.client, "group": self.group}

    def export(self, **options):
        return export_model(**self.names, **options)

    def replace(self, model, **options):
        return replace_model(model, **self.names, **options)

    def status(self, **options):
        return group_status(**self.names, **options)

    def assert_exactly_once(self, events, labelled=None, warm_start=None):
        """One prediction for each event, and the statistics of one pass over the labelled ones."""
        predictions = self.predictions()
        assert Counter(key for key, _ in predictions) == Counter(list(events))
        assert len({(p["partition"], p["offset"]) for _, p in predictions}) == len(events)
        expected = learned_from(events if labelled is None else labelled, warm_start)
        assert_same_statistics(self.export(), expected)
