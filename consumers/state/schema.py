"""What a group keeps in its topics.

A change to these types is a change of the format, and needs a migration.
"""

from typing import Any, Self

import msgspec
from msgspec import Struct

from streamnb.consumers.errors import Refusal
from streamnb.consumers.settings import Settings
from streamnb.consumers.state.changelog import Count, Head
from streamnb.options import OnDrift
from streamnb.scorer import label_of

Class = str | int | float | bool
Probabilities = dict[Class, float]
# The writer's metrics' labels, by which the baselines in a `context` are numbered.
Numbering = list[Class] | None


class Event(Struct, array_like=True, gc=False, tag=0):
    """A scored event. One that held its own label has only its id: it waits for nothing."""

    id: bytes
    text: bytes = b""
    probabilities: Probabilities = {}
    context: bytes = b""  # the rest of what was served


class Label(Struct, array_like=True, gc=False, tag=1):
    id: bytes
    value: Class
    partition: Count  # of the labels topic
    offset: Count


class Chunk(Struct, array_like=True):
    """A message of the join topic."""

    time: float  # when the wait of its entries began
    numbering: Numbering
    default_label: Class | None
    entries: list[Event | Label]
    model: Count = 1  # the number of the model that served its events


# What a chunk's entries found in the join, where that is unusual. By index: the label that was
# waiting for an event, or None for a label that began to wait.
Verdict = dict[int, Label | None]


class Example(Struct, array_like=True, gc=False):
    text: bytes
    label: Class
    probabilities: Probabilities
    context: bytes
    held: bool = False  # its class is new and doubtful, so it is learned when that comes again


class Setup(Struct, array_like=True, frozen=True):
    """The options that decide what is learned from an example."""

    topic: str
    target: str
    id: str | None
    on_drift: OnDrift
    no_learn: bool

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(*(getattr(settings, name) for name in cls.__struct_fields__))


class Position(Struct, array_like=True, gc=False):
    """How far a partition has been handled. The last three are about one of the join topic."""

    offset: Count
    topic_id: int = 0  # or 0 if unknown
    first: Count = 0  # the offset of the oldest chunk whose wait goes on
    events: Count = 0  # that are waiting
    labels: Count = 0


Positions = dict[str, dict[Count, Position]]


class Incident(Struct, array_like=True, gc=False):
    number: Count
    start: float  # on the stream's clock: when the change began, and when it was first noticed
    end: float


class Commit(Struct, array_like=True, tag=0):
    """A message of the log. A large transaction writes several, with the positions in the last."""

    setup: Setup
    time: float  # on the stream's clock, or NaN
    numbering: Numbering
    examples: list[bytes]  # each a list of them, which the writer needn't decode when it reads this
    positions: Positions = {}
    events: Count = 0  # scored
    alerted: int = -1  # the `at` of an error alert that was published
    incidents: list[Incident] = []  # that it opened
    written: float = 0.0  # in Unix seconds, or 0 in format 2
    model: Count = 1  # the number of the writer's model
    counts: dict[str, Count] = {}  # as `Counts.flat` gives them
    reached: int | None = None  # the timestamp of the writer's first message that waits, if any
    bursty: bool = False  # whether the writer's classes come in bursts


class Piece(Struct, array_like=True, tag=1):
    """A message of the log with part of a packed scorer. The last makes that the group's."""

    written: float  # the same for all its pieces
    index: Count
    count: Count
    data: bytes


class Span(Struct, array_like=True, gc=False):
    """Consecutive keys of one writer."""

    start: Count
    stop: Count


class Checkpoint(Struct, array_like=True):
    """A snapshot that is kept for the group's history."""

    time: float
    offset: Count  # its pieces come after this one
    head: Head
    number: Count = 0


class Options(Struct):
    """Of the worker that wrote a snapshot."""

    scoring: dict[str, Any]
    labels_topic: str | None
    has_codec: bool


class Snapshot(Struct):
    """The group's state once the log has been read up to `offset`."""

    identity: bytes  # tells the group from an earlier one of its name
    setup: Setup
    false_alarms: float
    exact_labels: bool
    scorer: bytes
    log_id: int = 0  # that of the log's topic
    offset: Count = 0
    ahead: set[bytes] = set()  # the keys of later messages whose examples it holds already
    positions: Positions = {}
    events: Count = 0
    alerted: int = -1
    held: list[Example] = []
    covered: list[tuple[float, dict[bytes, Span]]] = []  # what each checkpoint made needless
    incidents: list[Incident] = []  # the latest
    outputs: str = ""  # the fields of another model's outputs, if the group watches those
    # Format 2 ends here.
    time: float = 0.0  # when it was made
    stored_at: Count = 0  # its pieces come after this offset
    options: Options | None = None
    model: Count = 1  # the model's number, which each replacement raises
    model_since: float = 0.0
    incoming: list[Piece] = []
    counts: dict[str, Count] = {}
    checkpoints: list[Checkpoint] = []
    uncovered: dict[bytes, Span] = {}  # the keys read since the last checkpoint
    obsolete_log: list[dict[bytes, Span]] = []  # to be deleted once it is committed
    obsolete_checkpoints: list[Checkpoint] = []


encode = msgspec.msgpack.Encoder(enc_hook=lambda numpy_scalar: numpy_scalar.item()).encode
decode_probabilities = msgspec.msgpack.Decoder(Probabilities).decode
decode_chunk = msgspec.msgpack.Decoder(Chunk).decode
decode_verdict = msgspec.msgpack.Decoder(Verdict).decode
decode_examples = msgspec.msgpack.Decoder(list[Example]).decode
decode_logged = msgspec.msgpack.Decoder(Commit | Piece).decode
decode_snapshot = msgspec.msgpack.Decoder(Snapshot).decode


def check_class(name: Any) -> None:
    try:
        decode_probabilities(encode({name: 0.0}))
        label_of(name)
    except (ValueError, TypeError, OverflowError):
        raise Refusal(f"the model has a class that no message can name: {name!r:.80}") from None
