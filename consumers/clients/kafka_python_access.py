"""kafka-python's form of the security and pass-through settings, and its first connection."""

from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from kafka.net.sasl.oauth import AbstractTokenProvider

from streamnb.consumers.clients.diagnosis import Diagnosis
from streamnb.consumers.connection.credentials import without_debug_logs
from streamnb.consumers.connection.tokens import Tokens
from streamnb.consumers.errors import Outage, Refusal
from streamnb.consumers.settings import Connection

_DEFAULTS = (
    KafkaAdminClient.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG
)
_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")


def access_config(connection: Connection, role: Any) -> dict[str, Any]:
    """The settings for one of the three client classes, which refuse each other's."""
    own = _security(connection)
    passed = {name.replace(".", "_"): value for name, value in connection.common_config.items()}
    for name in passed:
        if name not in _DEFAULTS:
            raise Refusal(f"kafka-python has no setting {name}")
        is_set = name in own or (name.startswith("ssl_") and connection.encrypted)
        if is_set and name != "security_protocol":
            raise Refusal(f"the client setting {name} clashes with the TLS and SASL options")
    config = {name: _typed(name, value) for name, value in passed.items()} | own
    if config.get("security_protocol", "PLAINTEXT") not in _PROTOCOLS:
        # The client would take any other spelling for PLAINTEXT.
        raise Refusal(f"security_protocol must be one of {', '.join(_PROTOCOLS)}")
    if config.get("sasl_mechanism"):
        # At the debug level these two log each request's bytes, the password among them.
        without_debug_logs("kafka.net.connection", "kafka.protocol.parser")
    config["compression_type"] = connection.compression
    return {name: value for name, value in config.items() if name in role.DEFAULT_CONFIG}


def _security(connection: Connection) -> dict[str, Any]:
    config: dict[str, Any] = {}
    if connection.encrypted:
        config["ssl_context"] = connection.tls_context()
    if connection.sasl:
        config["sasl_mechanism"] = connection.mechanism
    if tokens := connection.tokens:
        tokens.current()  # or the client would time out, and give no reason
        config["sasl_oauth_token_provider"] = _TokenProvider(tokens, connection.extensions())
    elif connection.sasl:
        user = connection.sasl_username or ""
        if connection.mechanism != "PLAIN":
            user = user.replace("=", "=3D").replace(",", "=2C")  # RFC 5802; the client doesn't
        config["sasl_plain_username"] = user
        config["sasl_plain_password"] = connection.login_password()
    if protocol := connection.protocol(connection.client_config):
        config["security_protocol"] = protocol
    return config


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, tokens: Tokens, extensions: dict[str, str]) -> None:
        self._tokens, self._extensions = tokens, extensions

    def token(self) -> str:
        try:
            return self._tokens.current().value
        except Outage as error:
            raise errors.KafkaConnectionError(str(error)) from None  # which the client retries

    def extensions(self) -> dict[str, str]:
        return self._extensions


def _typed(name: str, value: object) -> object:
    kind = int if name.endswith("_bytes") else type(_DEFAULTS[name])
    if not isinstance(value, str) or kind in (str, type(None)):
        return value
    if kind not in (int, bool):
        raise Refusal(f"the client setting {name} can be given only from Python")
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        wanted = "true or false" if kind is bool else "a whole number"
        raise Refusal(f"the client setting {name} must be {wanted}") from None


def _hearing_last_words(connection: Any, transport: Any) -> None:
    """The client drops an answer that comes together with the hang-up, as a failed login's does."""
    receive = transport._sock_recv

    def data_first() -> tuple[bytes, object]:
        data, error = receive()
        return data, None if data else error  # the next read meets the hang-up again

    transport._sock_recv = data_first
    type(connection).connection_made(connection, transport)


def open_admin(connection: Connection, config: dict[str, Any]) -> Any:
    """The client only logs why a connection fails, so this listens in on its connections."""
    diagnosis, made = Diagnosis(connection), []

    def listening(**settings: Any) -> Any:
        made.append(net := KafkaNetClient(**settings))
        get_connection = net._manager.get_connection

        def get_noting_failure(*arguments: Any, **keywords: Any) -> Any:
            diagnosis.check()
            found = get_connection(*arguments, **keywords)
            found.init_future.add_errback(diagnosis.note)
            found.connection_made = partial(_hearing_last_words, found)
            return found

        net._manager.get_connection = get_noting_failure
        return net

    try:
        admin = KafkaAdminClient(**config, kafka_client=listening)
        # This goes to an advertised address, which the certificate must fit as well.
        with suppress(errors.KafkaError):
            admin.describe_cluster()
        diagnosis.check()
        del made[0]._manager.get_connection
        return admin
    except (errors.KafkaError, Refusal) as error:
        diagnosis.note(error)
        for net in made:
            with suppress(errors.KafkaError):
                net.close()
    raise diagnosis.outage()
