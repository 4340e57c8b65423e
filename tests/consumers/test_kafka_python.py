"""The traps of kafka-python that no run against a broker is sure to spring."""

import struct
import threading

import pytest
from kafka import TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.protocol.consumer import IsolationLevel
from kafka.record import MemoryRecords
from kafka.record.default_records import DefaultRecordBatchBuilder

from streamnb.consumers import Outage
from streamnb.consumers.clients import connect
from streamnb.consumers.clients.kafka_python import _within
from streamnb.consumers.clients.kafka_python_records import _PartitionRecords
from streamnb.consumers.settings import Connection
from tests.consumers.harness import wait_for


def batch(offset, values, codec=0, control=False):
    builder = DefaultRecordBatchBuilder(2, codec, True, 7, 0, 0, 1 << 20)
    for delta, value in enumerate(values):
        builder.append(delta, 1000 + delta, value and value[:1], value, [("h", b"v")])
    data = builder.build()
    struct.pack_into(">q", data, 0, offset)
    data[22] |= 0x20 * control
    return bytes(data)


def read(reader, data):
    fetched = reader(
        0,
        TopicPartition("t", 0),
        MemoryRecords(data),
        check_crcs=False,
        isolation_level=IsolationLevel.READ_COMMITTED,
    )
    return [(r.offset, r.timestamp, r.key, r.value) for r in fetched.take()]


@pytest.mark.parametrize("codec", range(5))
def test_the_mended_fetcher_reads_what_the_original_reads(codec):
    data = batch(0, [b"a" * 300, None, b""], codec) + batch(3, [b"b" * 70_000], codec)
    assert read(_PartitionRecords, data) == read(Fetcher.PartitionRecords, data)
    assert len(read(_PartitionRecords, data)) == 4


def test_an_empty_control_batch_is_skipped():
    data = batch(0, [], control=True) + batch(1, [b"a"])
    assert read(_PartitionRecords, data) == [(1, 1000, b"a", b"a")]
    with pytest.raises(RuntimeError):
        read(Fetcher.PartitionRecords, data)


def test_a_call_that_never_returns_is_an_outage():
    release = threading.Event()
    with pytest.raises(Outage, match="no answer"):
        _within(0.05, release.wait)
    release.set()


def test_a_member_that_has_left_its_group_can_not_commit(stream):
    stream.create(stream.events)
    client = connect(Connection(brokers=stream.brokers, client=stream.client))
    member = client.member(stream.group, [stream.events], 10, timestamps=False)
    wait_for(lambda: member.poll(0.1) or member.assignment, "an assignment")
    writer = client.writer(stream.group, 30)
    if stream.client == "kafka-python":
        member._consumer._coordinator.maybe_leave_group()  # as after max_poll_interval_ms
    credentials = member.credentials()
    member.close()
    writer.begin()
    with pytest.raises(Outage):
        writer.send_offsets({(stream.events, 0): 1}, credentials)
    writer.close()
    client.close()
