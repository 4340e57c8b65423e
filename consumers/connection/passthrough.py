"""The user's own settings for a Kafka client, under Kafka's dotted names."""

import re
from collections.abc import Iterable, Mapping

from streamnb.consumers.connection.credentials import Secret
from streamnb.consumers.errors import Refusal

# Patterns for the names of both clients, with librdkafka's aliases.
_REFUSED = {
    r"bootstrap\.servers|metadata\.broker\.list": "use `brokers`",
    r"group\.id": "use `group`",
    r"session\.timeout\.ms|heartbeat\.interval\.ms": "use `session_timeout`",
    r"auto\.offset\.reset": "use `start`",
    r"compression\.(type|codec)": "use `compression`",
    r"oauth\.cb": "use `sasl_token`",
    "|".join(
        [
            r"(request\.required\.)?acks",
            r"(message\.send\.max\.)?retries",
            r"max\.in\.flight.*",
            r"enable\.idempotence",
            r"transaction.*",
            r"isolation\.level",
            r".*auto\.(commit|offset).*",
            r"offset\.store\..*",
            r"enable\.partition\.eof",
            r"group\.(protocol|remote).*",
            r"partition\.assignment\.strategy",
            r"partitioner",
            r"delivery\.report\.only\.error",
            r"message\.max\.bytes|max\.request\.size",
            r"queue\.buffering\.max\.(messages|kbytes)",
            r"allow\.auto\.create\.topics",
            r"api\.version(\.request)?|broker\.version\.fallback",
            r".*serializer|.*\.cb|on\.(commit|delivery)|logger|kafka\.client",
            r"default\.topic\.config|test\.mock\..*",
        ]
    ): "exactly-once depends on streamnb's value",
}
INSTANCE_ID = "group.instance.id"  # only for the consumer that joins the group
_SECRET = re.compile(r"password|passphrase|secret|jaas|key\.pem|oauthbearer\.config|proxy")


def parse(lines: Iterable[str], source: str) -> dict[str, str]:
    """NAME=VALUE lines, with comments. No message repeats a line: it may hold a secret."""
    settings = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if match := re.fullmatch(r"([a-z][a-z0-9._]*)\s*=\s*(.*)", line):
            settings[match[1]] = match[2]
        elif line and not line.startswith(("#", "!")):
            raise Refusal(f"{source} {number} is not NAME=VALUE")
    return settings


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(_dotted(name)))


def checked(settings: Mapping[str, object]) -> dict[str, object]:
    passed = {}
    for name, value in settings.items():
        for pattern, reason in _REFUSED.items():
            if re.fullmatch(rf"(topic\.)?({pattern})", _dotted(name)):
                raise Refusal(f"the client setting {name} is refused: {reason}")
        hide = isinstance(value, str) and is_secret(name)
        passed[_dotted(name)] = Secret(value) if hide else value
    return passed


def _dotted(name: str) -> str:
    return name.replace("_", ".")
