"""What the Kafka commands share."""

import dataclasses
import logging
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Option

from streamnb.cli.terminal import warn

Topic = Annotated[str, Option(metavar="NAME", help="The topic of the events.")]
Group = Annotated[
    str, Option(metavar="NAME", help="The consumer group, and the prefix of its own topics.")
]


@dataclass(frozen=True)
class ConnectionFlags:
    brokers: Annotated[str, Option(metavar="HOST:PORT", help="One or more, joined with commas.")]
    client: Annotated[
        Literal["kafka-python", "confluent"],
        Option(help="The Kafka library. confluent is faster, and an extra."),
    ] = "kafka-python"

    def keywords(self) -> dict[str, Any]:
        """Those of `streamnb.consumers.settings.Connection`."""
        return dataclasses.asdict(self)


class _ToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def show_logs() -> None:
    log = logging.getLogger("streamnb")
    log.handlers = [_ToTerminal()]
    log.setLevel(logging.INFO)
