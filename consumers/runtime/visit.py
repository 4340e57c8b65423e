"""Opening a group's topics from outside the group, whether or not its workers are running."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from streamnb.consumers.clients import connect
from streamnb.consumers.clients.base import Client, TopicReader
from streamnb.consumers.errors import Damaged, Refusal
from streamnb.consumers.runtime import recovery
from streamnb.consumers.runtime.topics import Topics
from streamnb.consumers.settings import Connection, check_name
from streamnb.consumers.state.replica import Replica
from streamnb.consumers.state.schema import Snapshot
from streamnb.storage.codecs import Codec

# For a commit under way. A transaction open for longer is a dead worker's, and will be aborted.
PATIENCE_SECONDS = 3.0
ATTEMPTS = 3


class Unopened:
    """A codec that opens nothing, and the model that it gives: one that learns nothing."""

    def dumps(self, model: Any) -> bytes:
        raise TypeError("the model was not opened")

    def loads(self, data: bytes) -> "Unopened":
        return self

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        return {}

    def _ignore(self, *arguments: Any, **keywords: Any) -> None:
        pass

    learn_one = predict_one = forget = reset = _ignore


@dataclass
class Visit:
    client: Client
    reader: TopicReader
    topics: Topics

    def replica(
        self, codec: Codec | None, kind: type[Replica] = Replica, **options: Any
    ) -> Replica | None:
        """With all that is committed, or None before the first snapshot. See `recovery.restore`."""
        restore = partial(self._read, recovery.restore, partial(kind, codec=codec))
        # With the workers still writing, compaction can remove pieces from under a reader.
        for _ in range(ATTEMPTS - 1):
            with suppress(Damaged):
                restored = restore(**options | {"skip_damaged": False})
                break
        else:
            restored = restore(**options)
        return restored.replica if restored else None

    def snapshot(self) -> Snapshot | None:
        found = self._read(recovery.last_snapshot)
        return found[0] if found else None

    def no_state(self) -> Refusal:
        group = self.topics.group
        if self.topics.state not in self.topics.shapes:
            return Refusal(f"there is no group {group}: no worker has stored anything under it")
        return Refusal(
            f"group {group} has no state of this release: start one of its workers first"
        )

    def _read(self, read: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        topics = self.topics
        if not {topics.log[0], topics.snapshots[0]} <= topics.shapes.keys():
            return None
        common = self.client, self.reader, topics, lambda: None
        return read(*common, *arguments, patience=PATIENCE_SECONDS, **options)


@contextmanager
def visiting(group: str, connection: Mapping[str, Any]) -> Iterator[Visit]:
    """`connection` has the keywords of `Connection`."""
    check_name("group", group)
    topics = Topics(group)
    with (
        closing(connect(Connection(**connection))) as client,
        closing(client.reader(group)) as reader,
    ):
        own = [topics.state, topics.alerts, topics.log[0], topics.snapshots[0]]
        topics.shapes = client.shapes(own)
        yield Visit(client, reader, topics)
