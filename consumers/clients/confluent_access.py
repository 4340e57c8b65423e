"""confluent-kafka's form of the security and pass-through settings, and its first connection."""

import os
import ssl
from collections.abc import Callable
from typing import Any, TypeVar

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from streamnb.consumers.clients import base
from streamnb.consumers.clients.diagnosis import Diagnosis
from streamnb.consumers.errors import Outage, Refusal
from streamnb.consumers.settings import Connection

CONNECT_ATTEMPTS = 4  # they outlast the time that a cluster takes to notice a dead broker

Role = TypeVar("Role")


def access_config(connection: Connection) -> dict[str, Any]:
    own = _security(connection)
    for name in connection.client_config:
        is_set = name.replace("sasl.mechanisms", "sasl.mechanism") in own
        is_set |= name.startswith("sasl.oauthbearer.") and "oauth_cb" in own
        if is_set and name != "security.protocol":
            raise Refusal(f"the client setting {name} clashes with the TLS and SASL options")
    return {**connection.common_config, **own}


def _security(connection: Connection) -> dict[str, Any]:
    config: dict[str, Any] = {}
    if connection.encrypted:
        connection.tls_context()  # for its messages about the files
        files = {
            # Left alone, librdkafka looks elsewhere than Python does for the system's CAs.
            "ssl.ca.location": connection.tls_ca or ssl.get_default_verify_paths().cafile,
            "ssl.certificate.location": connection.tls_cert,
            "ssl.key.location": connection.tls_key or connection.tls_cert,
        }
        config = {name: os.fspath(file) for name, file in files.items() if file}
        config["enable.ssl.certificate.verification"] = True
        config["ssl.endpoint.identification.algorithm"] = (
            "none" if connection.tls_any_host else "https"
        )
        if key_password := connection.key_password():
            config["ssl.key.password"] = key_password
    if connection.sasl:
        config["sasl.mechanism"] = connection.mechanism
    if tokens := connection.tokens:
        tokens.current()  # or the client would wait for one, and give no reason
        extensions = connection.extensions()
        # librdkafka wants a principal's name, but doesn't send it.
        config["oauth_cb"] = lambda _: (*tokens.current(), "streamnb", extensions)
    elif connection.sasl:
        config["sasl.username"] = connection.sasl_username
        config["sasl.password"] = connection.login_password()
    if protocol := connection.protocol(connection.client_config):
        config["security.protocol"] = protocol
    return config


def opened(role: Callable[[dict[str, Any]], Role], config: dict[str, Any]) -> Role:
    """Opening connects to nothing yet, so only a setting or the token can be at fault."""
    try:
        return role(config)
    except KafkaException as error:
        reason = error.args[0].str().strip()
        if "OAuth token not set" in reason:
            raise Outage(reason) from None
        raise Refusal(f"confluent refuses a client setting: {reason}") from None


def open_admin(connection: Connection, config: dict[str, Any]) -> AdminClient:
    """The first question goes to one broker, at its advertised address. That one may be down."""
    diagnosis = Diagnosis(connection)
    config["error_cb"] = lambda error: diagnosis.note(error.str())
    for _ in range(CONNECT_ATTEMPTS):
        admin = opened(AdminClient, config)
        answer = admin.describe_cluster(request_timeout=base.CONNECT_SECONDS)
        while not answer.done():
            admin.poll(0.01)
            diagnosis.check()
        if not answer.exception():
            return admin
        if not _has_several_brokers(admin):
            break
    raise diagnosis.outage()


def _has_several_brokers(admin: AdminClient) -> bool:
    try:
        return len(admin.list_topics(timeout=1).brokers) > 1
    except KafkaException:
        return False
