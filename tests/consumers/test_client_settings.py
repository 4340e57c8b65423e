"""Settings passed through to the clients, compression, and the form of the logs."""

import json

import pytest
from kafka import KafkaAdminClient

from streamnb.cli import main
from streamnb.consumers import Refusal, produce_records
from streamnb.consumers.clients import confluent, connect, kafka_python
from streamnb.consumers.settings import Connection
from tests.consumers.harness import make_events, wait_for
from tests.consumers.marks import MEMORY, on_broker, only_on

CODECS = ["gzip", "snappy", "lz4", "zstd"]


def stored_bytes(stream, topic):
    with KafkaAdminClient(bootstrap_servers=stream.brokers) as admin:
        folders = [
            folder for found in admin.describe_log_dirs(None) for folder in found["log_dirs"]
        ]
    return max(
        partition["partition_size"]
        for folder in folders
        for found in folder["topics"]
        if found["name"] == topic
        for partition in found["partitions"]
    )


@on_broker
def test_each_codec_is_written_and_read(stream):
    """Each client reads what the other has written."""
    writer = "confluent" if stream.client == "kafka-python" else "kafka-python"
    options = {"brokers": stream.brokers, "topic": stream.events, "client": writer}
    stream.create(stream.events)
    for number, codec in enumerate(CODECS, 1):
        records = [{"note": codec * 3000, "y": codec}] * 20
        produce_records([records], compression=codec, **options)
        assert stored_bytes(stream, stream.events) < number * 30_000
    assert stream.run(compression="zstd").events == 80
    assert stream.export().class_counts == dict.fromkeys(CODECS, 20)
    assert stored_bytes(stream, f"{stream.group}.state") < 60_000


@on_broker
def test_settings_reach_the_broker(stream, tmp_path):
    file = tmp_path / "client.properties"
    file.write_bytes(b"\xef\xbb\xbf# ours\r\nclient.id = from-file\r\n\r\nlinger.ms=5\r\n")
    stream.create(stream.events)
    stream.send(stream.events, events := make_events(20))
    worker = stream.spawn(client_config=file, client_setting="client.id=from-flag")
    wait_for(lambda: stream.committed() == 20, "the events")
    group = stream.admin.describe_consumer_groups([stream.group])[stream.group].result()
    assert [member.client_id for member in group.members] == ["from-flag"]
    stream.finish(worker)
    stream.assert_exactly_once(events)


@pytest.mark.parametrize("module", [confluent, kafka_python])
def test_no_setting_is_silently_overridden(module):
    """Each value that streamnb sets is either the user's to change, or refused."""
    plain = Connection(brokers="unused")
    for build in (module.consumer_config, module.producer_config):
        for name in build(plain):
            try:
                changed = Connection(brokers="unused", client_config={name: 12345})
            except Refusal:
                continue
            assert build(changed)[name] == 12345, name


@pytest.mark.parametrize(
    "name",
    [
        "acks",
        "topic.request.required.acks",
        "enable_idempotence",
        "isolation.level",
        "enable.auto.commit",
        "auto.commit.enable",
        "transactional.id",
        "group.protocol",
        "partition_assignment_strategy",
        "value_deserializer",
    ],
)
def test_what_would_break_exactly_once_is_refused(name):
    with pytest.raises(Refusal, match="exactly-once"):
        Connection(brokers="unused", client_config={name: "1"})


@pytest.mark.parametrize(
    ("client", "config", "cause"),
    [
        ("confluent", {"lingre.ms": "5"}, "lingre.ms"),
        ("kafka-python", {"lingre.ms": "5"}, "no setting lingre_ms"),
        ("confluent", {"linger.ms": "soon"}, "Invalid value"),
        ("kafka-python", {"linger.ms": "soon"}, "whole number"),
        ("kafka-python", {"security.protocol": "sasl_ssl"}, "must be one of"),
        ("confluent", {"sasl.jaas.config": "password=s3cret"}, "JAAS"),
    ],
)
@pytest.mark.integration
def test_a_bad_setting_is_named(brokers, client, config, cause):
    with pytest.raises(Refusal, match=cause) as caught:
        connect(Connection(brokers=brokers, client=client, client_config=config))
    assert "s3cret" not in str(caught.value)


@on_broker
def test_verification_is_not_turned_off_behind_the_tls_options(brokers, client):
    name = "enable.ssl.certificate.verification" if client == "confluent" else "ssl.check.hostname"
    with pytest.raises(Refusal, match="clashes"):
        connect(Connection(brokers=brokers, client=client, tls=True, client_config={name: "false"}))


@pytest.mark.parametrize(
    "flags",
    [
        ["--sasl-password=s3cret"],
        ["--sasl-password", "s3cret"],
        ["--client-setting=sasl.password=s3cret"],
        ["--client-setting=s3cret"],
        ["--client-config=s3cret"],
        ["--brokers=ann:s3cret@127.0.0.1"],
    ],
)
@only_on(MEMORY, "kafka-python")
def test_no_flag_takes_or_repeats_a_secret(stream, flags, capsys):
    names = [f"--brokers={stream.brokers}", "--topic=t", "--target=y", "--group=g"]
    assert main(["consume", *names, *flags]) != 0
    output = "".join(capsys.readouterr())
    assert "s3cret" not in output
    assert "there is no topic" not in output


@only_on("confluent")
def test_every_line_of_a_json_log_is_an_object(stream):
    def lines(worker):
        return list(map(json.loads, worker.log.read_text().splitlines()))

    failed = stream.spawn(log_format="json")
    assert failed.wait() == 1
    [line] = lines(failed)
    assert (line["level"], line["message"][:17]) == ("error", "there is no topic")

    stream.create(stream.events)
    stream.send(stream.events, make_events(20))
    worker = stream.spawn(log_format="json", metrics=0)
    wait_for(lambda: '"events"' in worker.log.read_text(), "a line of progress")
    stream.finish(worker)
    *logs, totals = lines(worker)
    assert all(line.keys() >= {"time", "level", "message"} for line in logs)
    assert any(line.get("events") and "lag" in line for line in logs)
    assert totals["events"] == 20
