"""The protocols of `clients.base`, on a cluster in memory.

Only `send` and `poll` have any freedom: messages are stored as late as they may be, at `flush`, and
each poll gives some of one partition, in turn.
"""

import time
from contextlib import suppress
from functools import wraps

from streamnb.consumers import Outage
from streamnb.consumers.clients.base import POLL_MESSAGES, MessageBatch, Shape, headers_named
from tests.consumers.harness import Message
from tests.consumers.memory.log import Transaction

FETCH_WAIT_SECONDS = 0.01  # an empty poll returns after this long at most


def request(method):
    """Runs a method as one step of the cluster, once its host is running."""

    @wraps(method)
    def call(self, *arguments, **keywords):
        with self.host.request(method.__name__):
            return method(self, *arguments, **keywords)

    return call


def milliseconds():
    return int(time.time() * 1000)


class MemoryClient:
    def __init__(self, host, header_names=()):
        self._header_names = header_names
        with host.request("connect") as cluster:
            self.host, self._cluster = host, cluster

    @request
    def shapes(self, topics):
        known = self._cluster.topics
        return {
            name: Shape(len(known[name].logs), 1, known[name].id) for name in known.keys() & topics
        }

    @request
    def config(self, topic):
        return dict(self._cluster.topic(topic).config)

    @request
    def create(self, topic, shape, config):
        self._cluster.create(topic, 1 if shape.partitions == -1 else shape.partitions, config)

    @request
    def grow(self, topic, partitions):
        self._cluster.grow(topic, partitions)

    @request
    def offsets(self, tps, edge):
        return {tp: getattr(self._cluster.log(*tp), edge) for tp in tps}

    @request
    def committed(self, group, tps):
        offsets = self._cluster.group(group).offsets
        return {tp: offsets[tp] for tp in tps if tp in offsets}

    @request
    def members(self, group):
        return [member.host.address for member in self._cluster.group(group).assignments]

    def reader(self, group):
        return MemoryReader(self.host)

    @request
    def member(self, group, topics, session_timeout):
        group = self._cluster.group(group)
        member = MemoryMember(self.host, group, topics, session_timeout)
        member.header_names = self._header_names
        return member

    @request
    def writer(self, transactional_id, timeout):
        writer = MemoryWriter(self.host, transactional_id, timeout)
        if transactional_id:
            self._cluster.fence(transactional_id)
            self._cluster.producers[transactional_id] = writer
        return writer

    def close(self):
        pass


class MemoryReader:
    header_names = ()

    def __init__(self, host):
        self.host = host
        self._positions, self._paused = {}, set()

    def read_from(self, offsets):
        self._positions, self._paused = dict(offsets), set()

    def poll(self, timeout):
        with self.host.request("poll"):
            batches = self._fetch()
        if timeout and not batches:
            time.sleep(min(timeout, FETCH_WAIT_SECONDS))
        return batches

    def _fetch(self):
        for tp in [tp for tp in self._positions if tp not in self._paused]:
            log, start = self.host.cluster.log(*tp), self._positions[tp]
            if not log.first <= start <= log.written:
                raise Outage(f"offset {start} of {tp} is out of range")
            records, position = log.fetch(start, POLL_MESSAGES)
            if position > start:
                del self._positions[tp]  # to the back of the queue
                self._positions[tp] = position
                keys = [record.message.key for record in records]
                values = [record.message.value for record in records]
                offsets = [record.offset for record in records]
                times = [record.message.timestamp for record in records]
                headers = {
                    record.offset: headers_named(self.header_names, record.message.headers)
                    for record in records
                    if record.message.headers
                }
                return [MessageBatch(tp, keys, values, offsets, times, position, headers)]
        return []

    def close(self):
        pass


class MemoryMember(MemoryReader):
    def __init__(self, host, group, topics, session_timeout):
        super().__init__(host)
        self.topics, self.session_timeout = topics, session_timeout
        self.assignment, self.changes = None, 0
        self._group, self._generation = group, None

    def _fetch(self):
        group = self._group
        if self.assignment is None:
            group.join(self)
            if group.stable:
                self._generation = group.generation
                self._assign(group.assignments[self])
        elif not (group.stable and group.accepts(self, self._generation)):
            self._assign(None)
        return super()._fetch()

    def _assign(self, assignment):
        self.assignment = assignment
        self.changes += 1
        self.read_from({})

    def pause(self, tp):
        self._paused.add(tp)

    def resume(self, tp):
        self._paused.discard(tp)

    def credentials(self):
        if self.assignment is None:
            raise Outage("no longer a member of the group")
        return self._group, self, self._generation

    def close(self):
        with suppress(Outage), self.host.request("leave"):
            self._group.leave(self)


class MemoryWriter:
    """Closing it leaves its transaction open, as the real clients do."""

    def __init__(self, host, transactional_id, timeout):
        self.host, self._id, self._timeout = host, transactional_id, timeout
        self.transaction = None
        self._unsent = []

    @request
    def begin(self):
        assert self._id, "a writer without a transactional id has no transactions"
        assert not self.transaction, "a transaction is open already"
        self.transaction = Transaction(time.monotonic() + self._timeout)

    def send(self, topic, partition, keys, values, headers=None):
        assert self.transaction or not self._id, "no transaction is open"
        now, headers = milliseconds(), [[]] * len(keys) if headers is None else headers
        for key, value, extra in zip(keys, values, headers, strict=True):
            self._unsent.append((topic, partition, Message(key, value, extra, now)))

    @request
    def flush(self):
        self._store()

    @request
    def send_offsets(self, offsets, credentials):
        self._check_epoch()
        group, member, generation = credentials
        if not group.accepts(member, generation):
            raise Outage("the group has moved on to another generation")
        self.transaction.offsets.setdefault(group, {}).update(offsets)

    @request
    def commit(self):
        self._store()
        self.transaction.end(commit=True)
        self.transaction = None

    def close(self):
        self._unsent = None  # so that any further use fails

    def _store(self):
        self._check_epoch()
        unsent, self._unsent = self._unsent, []
        for topic, partition, message in unsent:
            self.host.cluster.append(topic, partition, message, self.transaction)

    def _check_epoch(self):
        if self._id and self.host.cluster.producers.get(self._id) is not self:
            raise Outage(f"the producer {self._id} is fenced")
