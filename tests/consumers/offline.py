"""A worker's parts driven by hand, for tests of what needs no broker."""

import json
from collections import defaultdict

from streamnb import NaiveBayes, Scorer
from streamnb.consumers.clients.base import MessageBatch, Shape
from streamnb.consumers.labels import chunks
from streamnb.consumers.labels.join import Join, Outcomes
from streamnb.consumers.labels.store import MemoryStore
from streamnb.consumers.monitoring.observer import Counts
from streamnb.consumers.partition.labels import learn_matches, send_to_join
from streamnb.consumers.partition.messages import decode_batch
from streamnb.consumers.partition.outbox import Outbox
from streamnb.consumers.partition.task import PartitionTask
from streamnb.consumers.runtime.topics import Topics
from streamnb.consumers.settings import Settings
from streamnb.consumers.state import schema
from streamnb.consumers.state.keys import Keys
from streamnb.consumers.state.replica import Replica, first_snapshot, numbering_of
from streamnb.consumers.state.schema import Commit, Position, Setup

OWN = ["predictions", "alerts", "dead-letters", "state", "join", "examples", "snapshots"]
TOPICS = Topics(
    "g",
    "events",
    "labels",
    {f"g.{name}": Shape(1, 1) for name in OWN},
    {f"g.{name}": 2 << 20 for name in OWN},
)


class Bench:
    """One worker. `written` has, by the end of a topic's name, the keys and values it has sent."""

    def __init__(self, model=None, snapshot=None, stored=None, **options):
        names = {"brokers": "none", "topic": "events", "labels_topic": "labels", "group": "g"}
        self.settings = settings = Settings(target="y", **names, **options)
        scorer = Scorer(NaiveBayes() if model is None else model, target="y", **settings.scoring)
        self.first = snapshot or schema.encode(first_snapshot(scorer, Setup.of(settings)))
        self.replica = Replica(schema.decode_snapshot(self.first), settings.scoring)
        self.task = PartitionTask(0, self.replica, settings, stored)
        self.join = Join(MemoryStore(1e9), 0, b"", Position(0))
        self.out, self.counts, self.written = Outbox(TOPICS), Counts(), defaultdict(list)
        self._keys, self._offset = Keys(), 0

    def decoded(self, topic, messages):
        keys = [key for key, _ in messages]
        values = [
            v if v is None or isinstance(v, bytes) else json.dumps(v).encode() for _, v in messages
        ]
        offsets = list(range(self._offset, self._offset + len(keys)))
        self._offset += len(keys)
        batch = MessageBatch((topic, 0), keys, values, offsets, [0] * len(keys), self._offset)
        return decode_batch(batch, None, self.out)

    def events(self, messages, joiner=None):
        self.task.score(self.decoded("events", messages), self.out)
        (joiner or self).take(self.commit())

    def labels(self, messages, joiner=None):
        send_to_join(self.decoded("labels", messages), self.replica, self.settings, self.out)
        (joiner or self).take(self.commit())

    def take(self, messages):
        """Joins these messages of the join topic."""
        for key, value in messages:
            self._offset += 1
            self.join.add(self._offset, key, chunks.unpack(value), outcomes := Outcomes())
            learn_matches(outcomes, self.replica, self.settings, self.out)
        self.commit()

    def commit(self):
        """Gives what it has sent to the join topic."""
        numbering, before = numbering_of(self.replica.scorer), len(self.written["join"])
        commit = Commit(Setup.of(self.settings), 0.0, numbering, [], written=1.0)
        self.out.pack_entries(self._keys, commit, None)
        self.replica.state.ahead.update(self.out.pack_examples(self._keys, commit))
        logged = len(self.written["examples"])
        self.out.send(self)
        self.read(
            m for m in self.written["examples"][logged:] if m[0] not in self.replica.state.ahead
        )
        self.counts.add(self.out.counts)
        self.out = Outbox(TOPICS)
        return self.written["join"][before:]

    def send(self, topic, partition, keys, values, headers):
        self.written[topic.removeprefix("g.")] += zip(keys, values, strict=True)

    def read(self, log):
        for offset, (key, value) in enumerate(log):
            self.replica.read(offset, key, schema.decode_logged(value))
        return self.replica.scorer
