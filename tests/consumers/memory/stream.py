"""A test's topics in memory, with workers as threads."""

import math
import signal
import threading
from contextlib import ExitStack
from unittest.mock import patch

from streamnb.consumers.clients import kafka_python
from streamnb.consumers.runtime import joins, membership
from tests.consumers.harness import PATIENCE, Message, Stream, encoded, wait_for
from tests.consumers.memory.client import MemoryClient, milliseconds
from tests.consumers.memory.cluster import Cluster, Host
from tests.consumers.memory.log import Transaction

SESSION_SECONDS = 0.2  # a busy machine can't make a member miss it: only a signal can
IDLE_CHECK_SECONDS = 0.01  # asking costs nothing here, and most tests wait for the answer


class ThreadWorker:
    """Behaves as the `Popen` of a worker does, as far as the cluster can tell.

    A frozen one stops at its next request. A killed one reaches the cluster no more, though its
    thread unwinds and so closes its files.
    """

    def __init__(self, scorer, host):
        self._scorer, self._host, self._error = scorer, host, None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self):
        self._thread.start()

    def _run(self):
        try:
            self._scorer.run()
        except BaseException as error:
            self._error = None if self._host.killed else error

    def send_signal(self, number):
        actions = {
            signal.SIGSTOP: self._host.freeze,
            signal.SIGCONT: self._host.thaw,
            signal.SIGTERM: self.terminate,
            signal.SIGKILL: self.kill,
        }
        actions[number]()

    def signal_after(self, request, number):
        """Sends the signal just after the next request of that name. Gives an event for that."""
        sent = threading.Event()
        self._host.hooks[request] = lambda: (self.send_signal(number), sent.set())
        return sent

    def terminate(self):
        self._scorer.stop()

    def kill(self):
        if self._thread.is_alive():
            self._host.kill()
            self._scorer.stop()

    def poll(self):
        """The exit status, or None. What the worker has raised is raised here."""
        if self._thread.is_alive():
            return None
        if self._error:
            raise self._error
        return -signal.SIGKILL if self._host.killed else 0

    def wait(self, timeout=PATIENCE):
        self._thread.join(timeout)
        assert not self._thread.is_alive(), "the worker is still running"
        return self.poll()


class MemoryStream(Stream):
    """While it is open, the default client of this process is the one in memory."""

    def __init__(self, folder):
        self._cluster, self._hosts = Cluster(), {}
        self._host = self._add_host()
        super().__init__(self._host.address, "kafka-python", folder)

    def _add_host(self):
        """The address that a client is given tells which host it runs on."""
        address = f"host-{len(self._hosts)}.invalid:9092"
        self._hosts[address] = Host(self._cluster, address)
        return self._hosts[address]

    def __enter__(self):
        def connect(connection):
            return MemoryClient(self._hosts[connection.brokers], connection.header_names)

        self._exits = ExitStack()
        self._exits.enter_context(patch.object(kafka_python, "KafkaPythonClient", connect))
        self._exits.enter_context(
            patch.object(membership, "IDLE_CHECK_SECONDS", IDLE_CHECK_SECONDS)
        )
        self._exits.enter_context(patch.object(joins, "WATERMARK_SECONDS", IDLE_CHECK_SECONDS))
        return self

    def __exit__(self, *_):
        with self._exits:
            for worker in self.workers:
                self._exits.callback(worker.wait)
                worker.kill()

    def _create(self, topic, partitions, config):
        with self._host.request() as cluster:
            cluster.create(topic, partitions, config)

    def grow(self, topic, partitions):
        with self._host.request() as cluster:
            cluster.grow(topic, partitions)

    def delete(self, topic):
        with self._host.request() as cluster:
            del cluster.topics[topic]

    def ends(self, topic):
        with self._host.request() as cluster:
            logs = cluster.topics[topic].logs if topic in cluster.topics else []
            return {partition: log.written for partition, log in enumerate(logs)}

    def delete_before(self, topic, partition, offset):
        with self._host.request() as cluster:
            cluster.log(topic, partition).delete_before(offset)

    def paused(self):
        """No worker sees part of what is done inside."""
        return self._host.request()

    def compact(self, topic):
        with self._host.request() as cluster:
            for log in cluster.topic(topic).logs:
                log.compact()

    def load_topic(self, topic, id, config, partitions):
        """Makes it as it was elsewhere: each partition's end, and its messages with offsets."""
        with self._host.request() as cluster:
            cluster.create(topic, len(partitions), config)
            cluster.topics[topic] = cluster.topics[topic]._replace(id=id)
            for log, (end, messages) in zip(cluster.topic(topic).logs, partitions, strict=True):
                for log.written, key, value in messages:
                    log.append(Message(key, value, [], milliseconds()))
                log.written = end

    def send(
        self,
        topic,
        messages,
        partitioner="murmur2_random",
        partition=None,
        timestamp=None,
        headers=(),
    ):
        for key, value in encoded(messages):
            message = Message(key, value, [*headers], timestamp or milliseconds())
            with self._host.request() as cluster:
                cluster.append(topic, partition, message, partitioner=partitioner)

    def send_transaction(self, topic, messages, commit):
        with self._host.request() as cluster:
            transaction = Transaction(deadline=math.inf)
            for key, value in encoded(messages):
                cluster.append(topic, None, Message(key, value, [], milliseconds()), transaction)
            transaction.end(commit)

    def read(self, suffix, isolation="read_committed"):
        topic, committed = f"{self.group}.{suffix}", isolation == "read_committed"
        ends = self.ends(topic)

        def settled():
            with self._host.request() as cluster:
                return all(cluster.log(topic, p).stable >= end for p, end in ends.items())

        wait_for(lambda: not committed or settled(), f"the transactions in {suffix} to end")
        with self._host.request() as cluster:
            return [m for p in ends for m in cluster.log(topic, p).messages(committed)]

    def offsets(self):
        with self._host.request() as cluster:
            offsets = cluster.group(self.group).offsets
            return {p: offset for (topic, p), offset in offsets.items() if topic == self.events}

    def rewind(self):
        with self._host.request() as cluster:
            cluster.group(self.group).offsets |= {(self.events, p): 0 for p in self.offsets()}

    def members(self):
        with self._host.request() as cluster:
            group = cluster.group(self.group)
            return sum(map(bool, group.assignments.values())) if group.stable else 0

    def spawn(self, start_with=None, **options):
        """`start_with` has the arguments of `signal_after`."""
        host = self._add_host()
        own = {"brokers": host.address, "session_timeout": SESSION_SECONDS}
        self.workers.append(worker := ThreadWorker(self.scorer(**own | options), host))
        if start_with:
            worker.signal_after(*start_with)
        worker.start()
        return worker
