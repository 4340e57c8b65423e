"""Everything that can be set on a connection and on a worker."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, runtime_checkable

from streamnb.consumers.connection import passthrough
from streamnb.consumers.connection.credentials import File
from streamnb.consumers.connection.security import Security
from streamnb.consumers.errors import Refusal
from streamnb.options import DURATION, Flag, RecordOptions, ScoringOptions, check_choice, duration

if TYPE_CHECKING:
    from streamnb.scoring.reshaping import Reshaper
    from streamnb.storage.codecs import Codec

ClientName = Literal["kafka-python", "confluent"]
Compression = Literal["gzip", "snappy", "lz4", "zstd"]
Change = Literal["partitions", "lost-input", "settings"]
Start = Literal["earliest", "latest"]
Topic = Annotated[str, Flag("The topic of the events.", "NAME")]
Group = Annotated[str, Flag("The consumer group, and the prefix of its own topics.", "NAME")]

LONGEST_COMMIT_INTERVAL = 10  # seconds. More is likely meant as milliseconds.
TRACE_HEADERS = "traceparent", "tracestate"  # W3C's, which go from an event to its outputs

# Turns a message's bytes into a record. ValueError sends the message to the dead letters;
# Outage makes the worker wait and try the same message again.
Decoder = Callable[[bytes], object]


@runtime_checkable
class HeaderDecoder(Protocol):
    """A decoder that needs a message's topic, and some of its headers."""

    headers: tuple[str, ...]

    def __call__(self, value: bytes, topic: str | None = None) -> object: ...

    def framed(self, value: bytes, headers: Mapping[str, bytes]) -> bytes:
        """The value, with what the headers say of it."""


@dataclass(frozen=True, kw_only=True)
class Connection(Security):
    """How to reach the cluster."""

    brokers: Annotated[str, Flag("One or more, joined with commas.", "HOST:PORT")]
    client: Annotated[ClientName, Flag("The Kafka library. confluent is faster, and an extra.")] = (
        "kafka-python"
    )
    compression: Annotated[Compression | None, Flag("For what is written. All four are read.")] = (
        None
    )
    client_config: Mapping[str, object] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "client_config", passthrough.checked(self.client_config))
        if self.compression is not None:
            check_choice("compression", self.compression, Compression, Refusal)
        check_choice("client", self.client, ClientName, Refusal)
        for address in self.brokers.split(","):
            if not re.fullmatch(r"\s*(\[[\w:.%]+\]|[\w.-]+)(:\d{1,5})?\s*", address):
                raise Refusal("brokers must be HOST:PORT, or several joined with commas")

    @property
    def instance_id(self) -> str | None:
        """The name of a static member."""
        return str(self.client_config.get(passthrough.INSTANCE_ID) or "") or None

    @property
    def common_config(self) -> dict[str, object]:
        """What all the clients get of `client_config`."""
        return {k: v for k, v in self.client_config.items() if k != passthrough.INSTANCE_ID}

    @property
    def header_names(self) -> tuple[str, ...]:
        """The headers to read. Without any, the clients spend nothing on headers."""
        return ()


@dataclass(frozen=True, kw_only=True)
class Settings(Connection, ScoringOptions, RecordOptions):
    """A worker's options. docs/kafka.md describes each."""

    topic: Topic
    target: Annotated[str, Flag("The field that holds the label.", "FIELD")]
    group: Group
    labels_topic: Annotated[
        str | None, Flag("A topic of labels that come apart from events.", "NAME")
    ] = None
    label_wait: Annotated[float, Flag("How long an event waits for its label.", DURATION)] = 86_400
    default_label: Annotated[
        str | float | None, Flag("The label of an event whose wait ends without one.", "CLASS")
    ] = None
    state_dir: Annotated[
        str | Path | None, Flag("Where waiting events are kept; by default in ~/.cache.", "FOLDER")
    ] = None
    join_megabytes: Annotated[
        float, Flag("Without a disk: memory for the waiting events of each partition.", "N")
    ] = 64
    start: Annotated[Start, Flag("Where a new group starts reading.")] = "earliest"
    until_idle: Annotated[
        float | None, Flag("Exit once the group has been idle so long.", DURATION)
    ] = None
    session_timeout: Annotated[
        float, Flag("A worker silent for so long is taken for dead.", DURATION)
    ] = 10
    commit_interval: Annotated[
        float | None, Flag("Commit no more often than this. By default every 0.05 s.", DURATION)
    ] = None
    history: Annotated[float, Flag("How far back export --as-of reaches.", DURATION)] = 3 * 86_400
    accept: Annotated[
        Collection[Change], Flag("Go on despite partitions, lost-input or settings.", "CHANGE")
    ] = ()
    kinds: Mapping[str, str] | None = None  # for another library's model, or for none
    codec: "Codec | None" = None  # stores a model that isn't one of streamnb's
    decoder: Decoder | None = None
    registry: Annotated[str | None, Flag("Read Avro, through this schema registry.", "URL")] = (
        field(default=None, repr=False)
    )
    registry_ca: Annotated[File | None, Flag("As `tls_ca`, for the registry.")] = None
    registry_username: Annotated[str | None, Flag("For basic authentication.", "NAME")] = None
    registry_password: str | None = field(default=None, repr=False)
    registry_password_file: Annotated[File | None, Flag("Or set STREAMNB_REGISTRY_PASSWORD.")] = (
        field(default=None, repr=False)
    )
    metrics: Annotated[
        str | int | None,
        Flag("Serve /metrics, /live and /ready; by default on loopback.", "[HOST:]PORT"),
    ] = None

    def __post_init__(self) -> None:
        Connection.__post_init__(self)
        try:
            ScoringOptions.__post_init__(self)
            _ = self.reshaper  # so that a wrong name is refused before anything is created
            for name in _DURATIONS:
                if getattr(self, name) is not None:
                    object.__setattr__(self, name, duration(name, getattr(self, name))[0])
        except ValueError as error:
            raise Refusal(str(error)) from None
        check_name("topic", self.topic)
        check_name("group", self.group)
        if self.labels_topic is not None:
            check_name("labels topic", self.labels_topic)
        if self.labels_topic == self.topic:
            raise Refusal("the labels topic must differ from the events topic")
        if self.default_label is not None and self.labels_topic is None:
            raise Refusal("`default_label` needs a `labels_topic`")
        if self.id == self.target:
            raise Refusal("the id field must differ from the target")
        if self.commit_interval is not None and self.commit_interval > LONGEST_COMMIT_INTERVAL:
            raise Refusal(
                f"`commit_interval` is in seconds, and at most {LONGEST_COMMIT_INTERVAL}, "
                f"not {self.commit_interval:g}"
            )
        if self.registry and self.decoder:
            raise Refusal("give a registry or a decoder, not both")
        check_choice("start", self.start, Start, Refusal)
        for change in self.accept:
            check_choice("accept", change, Change, Refusal)
        for name in ("label_wait", "join_megabytes", "session_timeout"):
            if not 0 < getattr(self, name) < float("inf"):
                raise Refusal(f"`{name}` must be above 0, not {getattr(self, name)}")

    @property
    def header_names(self) -> tuple[str, ...]:
        own = self.decoder.headers if isinstance(self.decoder, HeaderDecoder) else ()
        return *own, *TRACE_HEADERS

    @cached_property
    def reshaper(self) -> "Reshaper":
        from streamnb.scoring.reshaping import Reshaper

        return Reshaper(self)

    @property
    def scoring(self) -> dict[str, Any]:
        """The keywords that a `Scorer` takes."""
        names = *(option.name for option in fields(ScoringOptions)), "kinds"
        return {name: getattr(self, name) for name in names}

    @property
    def outcome(self) -> Literal["learned", "measured"]:
        """Of a label that has met its event."""
        return "measured" if self.no_learn or self.has_outputs else "learned"

    @property
    def transaction_timeout(self) -> float:
        """Leaves time for throttling. A dead worker's successor doesn't wait for it."""
        return max(30.0, self.session_timeout)


_DURATIONS = "label_wait", "until_idle", "session_timeout", "commit_interval", "history"


def check_name(what: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,230}", name):
        raise Refusal(f"the {what} {name!r} must be 1 to 230 letters, digits, '.', '_' or '-'")
