"""confluent-kafka's form of the security and pass-through settings, and its first connection."""

import os
import ssl
from typing import Any

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from streamnb.consumers.clients import base
from streamnb.consumers.clients.diagnosis import Diagnosis
from streamnb.consumers.errors import Refusal
from streamnb.consumers.settings import Connection


def access_config(connection: Connection) -> dict[str, Any]:
    own = _security(connection)
    for name in connection.client_config:
        if name.replace("sasl.mechanisms", "sasl.mechanism") in own:
            raise Refusal(f"the client setting {name} clashes with the TLS and SASL options")
    return {**connection.client_config, **own}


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
        config["sasl.mechanism"] = connection.sasl.upper()
        config["sasl.username"] = connection.sasl_username
        config["sasl.password"] = connection.login_password()
    return config | {"security.protocol": connection.protocol} if config else {}


def open_admin(connection: Connection, config: dict[str, Any]) -> AdminClient:
    diagnosis = Diagnosis(connection)
    config["error_cb"] = lambda error: diagnosis.note(error.str())
    try:
        admin = AdminClient(config)
    except KafkaException as error:
        reason = error.args[0].str().strip()
        raise Refusal(f"confluent refuses a client setting: {reason}") from None
    answer = admin.describe_cluster(request_timeout=base.CONNECT_SECONDS)
    while not answer.done():
        admin.poll(0.01)
        diagnosis.check()
    if answer.exception():
        raise diagnosis.outage()
    return admin
