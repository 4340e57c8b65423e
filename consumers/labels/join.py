"""Matches events and labels by id, whichever comes first, in one partition of the join topic.

The topic is also the store's changelog. What an entry does depends on those before it, which may
have been deleted by the time of a replay. So the unusual outcomes are written down, as verdicts.
"""

from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec import Struct

from streamnb.consumers.labels.store import ENTRY_BYTES, Store
from streamnb.consumers.monitoring.observer import Counts
from streamnb.consumers.state import schema
from streamnb.consumers.state.schema import Chunk, Class, Event, Label, Numbering, Position, Verdict

VERDICT = b"!"  # ends the key of a chunk's verdict
# The first byte of a key in the store.
_SLOT, _CHUNK, _VERDICT, _CURSOR = b"i", b"c", b"v", b"@"


class Slot(Struct, array_like=True, gc=False):
    """What is known of an id. With neither event nor label it is settled: a label is a duplicate.

    It has both while an event with a default label waits in case a later label corrects this one.
    """

    origin: int  # the offset of the chunk with which its wait ends
    event: Event | None = None
    label: Label | None = None
    numbering: Numbering = None
    default_label: Class | None = None
    model: int = 1


class _Listing(Struct, array_like=True):
    """A chunk whose wait goes on."""

    offset: int
    time: float
    keys: list[bytes]  # its own in the topic, and its verdict's
    slots: list[bytes]


class _Cursor(Struct, array_like=True):
    identity: bytes
    offset: int = 0  # the store holds the chunks before it
    head: int = 0  # the numbers of the oldest listing, and of the next to come
    tail: int = 0


@dataclass
class Outcomes:
    counts: Counts = field(default_factory=Counts)
    # Each event to learn, with its label or else None for its default label.
    matches: list[tuple[Slot, Label | None]] = field(default_factory=list)


_Ending = Literal["due", "early", "repeated"]
_decode_slot = msgspec.msgpack.Decoder(Slot).decode
_decode_listing = msgspec.msgpack.Decoder(_Listing).decode


class Join:
    """Its changes reach the store only at `flush`, once they are committed."""

    def __init__(self, store: Store, partition: int, identity: bytes, position: Position) -> None:
        """Unless `offset` is the position's, `replay` must bring it there."""
        self._store, self._partition = store, partition
        self.events, self.labels = position.events, position.labels  # that are waiting
        self._changes: dict[bytes, Slot | _Listing | None] = {}
        self._freed = 0
        (stored,) = store.get(partition, [_CURSOR])
        cursor = msgspec.msgpack.decode(stored, type=_Cursor) if stored else _Cursor(b"", -1)
        if cursor.identity != identity or not position.first <= cursor.offset <= position.offset:
            store.clear([partition])
            cursor = _Cursor(identity, position.first)
        self._cursor = cursor
        self.oldest = self._listing(cursor.head)

    @property
    def offset(self) -> int:
        return self._cursor.offset

    @property
    def changes(self) -> int:
        return len(self._changes)

    @property
    def overfull(self) -> bool:
        return self.oldest is not None and self._store.excess(self._partition) > self._freed

    def position(self, offset: int) -> Position:
        first = self.oldest.offset if self.oldest else offset
        # The counts begin anew if part of the topic is lost.
        return Position(offset, 0, first, max(self.events, 0), max(self.labels, 0))

    def add(self, offset: int, key: bytes, chunk: Chunk, outcomes: Outcomes) -> Verdict:
        """The verdict, unless it is empty, must be committed with the outcomes."""
        verdict: Verdict = {}
        self._add(offset, key, chunk, verdict, outcomes)
        return verdict

    def note_verdict(self, key: bytes, verdict: bytes) -> None:
        """For `replay`, before the verdict's chunk."""
        self._store.write(self._partition, {_VERDICT + key: verdict})

    def replay(self, offset: int, key: bytes, chunk: Chunk) -> None:
        """As `add`, of a chunk whose outcomes have been committed."""
        waiting, verdict_key = (self.events, self.labels), _VERDICT + key + VERDICT
        (stored,) = self._store.get(self._partition, [verdict_key])
        self._add(offset, key, chunk, schema.decode_verdict(stored) if stored else {}, None)
        if stored:
            self._changes[verdict_key] = None
        self.events, self.labels = waiting

    def replay_expiry(self) -> None:
        waiting = self.events, self.labels
        self.expire(Outcomes())
        self.events, self.labels = waiting

    def _add(
        self, offset: int, key: bytes, chunk: Chunk, verdict: Verdict, outcomes: Outcomes | None
    ) -> None:
        replaying, outcomes = outcomes is None, outcomes or Outcomes()
        names = [_SLOT + entry.id for entry in chunk.entries]
        self._load(names)
        slots, begun, counts = self._slots, [], outcomes.counts
        of_chunk = chunk.numbering, chunk.default_label, chunk.model
        for index, (name, entry) in enumerate(zip(names, chunk.entries, strict=True)):
            old, label = slots[name], None
            early = old.label if old and not old.event else None
            if isinstance(entry, Event):
                if replaying:
                    early = verdict.get(index)
                elif early:
                    verdict[index] = early
                if old and old.event:
                    self._end_wait(old, outcomes, "repeated")
                self.events += bool(entry.text)
                self.labels -= bool(early)
                new, label = Slot(offset), early
                if entry.text:
                    new = Slot(offset, entry, None, *of_chunk)
                begun.append(name)
            elif old is None or (early and chunk.default_label is not None):
                if replaying and index not in verdict:
                    continue  # its event's wait has ended since
                verdict[index], new = None, Slot(offset, None, entry)
                counts.labels["duplicate"] += bool(early)
                self.labels += not early
                begun.append(name)
            else:
                new, label = old, entry
            slots[name] = self._changes[name] = self._meet(new, label, outcomes) if label else new
        listing = _Listing(offset, chunk.time, [key, key + VERDICT] if verdict else [key], begun)
        self._changes[_CHUNK + b"%d" % self._cursor.tail] = listing
        self._cursor.tail += 1
        self.oldest = self.oldest or listing

    def _meet(self, slot: Slot, label: Label, outcomes: Outcomes) -> Slot:
        if slot.event is None:
            outcomes.counts.labels["duplicate"] += 1
        elif slot.default_label is None:
            outcomes.matches.append((slot, label))
            self.events -= 1
            return Slot(slot.origin)
        else:
            # Learned at once, positives would come a whole wait before their negatives.
            outcomes.counts.labels["duplicate"] += bool(slot.label)
            self.labels += not slot.label
            slot.label = label
        return slot

    def expire(self, outcomes: Outcomes, early: bool = False) -> list[bytes]:
        """Ends the wait of the `oldest` chunk, and gives the keys to delete from the topic."""
        listing = self.oldest
        assert listing
        self._freed += self._load(listing.slots)
        for name in listing.slots:
            slot = self._slots[name]
            if slot and slot.origin == listing.offset:
                self._slots[name] = self._changes[name] = None
                if slot.event:
                    self._end_wait(slot, outcomes, "early" if early else "due")
                elif slot.label:
                    outcomes.counts.labels["expired"] += 1
                    self.labels -= 1
        self._changes[_CHUNK + b"%d" % self._cursor.head] = None
        self._cursor.head += 1
        self.oldest = self._listing(self._cursor.head)
        return listing.keys

    def _end_wait(self, slot: Slot, outcomes: Outcomes, why: _Ending) -> None:
        self.events -= 1
        self.labels -= bool(slot.label)
        if slot.label or (why == "due" and slot.default_label is not None):
            outcomes.matches.append((slot, slot.label))
        elif why == "repeated":
            outcomes.counts.replaced += 1
        elif why == "early":
            outcomes.counts.dropped += 1
        else:
            outcomes.counts.unlabelled += 1

    def flush(self, offset: int) -> None:
        self._cursor.offset = offset
        encode = schema.encode
        changes = {key: encode(value) if value else None for key, value in self._changes.items()}
        self._changes, self._freed = {}, 0
        self._store.write(self._partition, changes | {_CURSOR: encode(self._cursor)})

    def _load(self, names: list[bytes]) -> int:
        """Fills `_slots`, and says what those take in the store."""
        changes = self._changes
        unread = [name for name in names if name not in changes]
        stored = self._store.get(self._partition, unread)
        self._slots: dict[bytes, Slot | None] = {
            name: _decode_slot(data) if data else None
            for name, data in zip(unread, stored, strict=True)
        }
        if len(unread) < len(names):
            self._slots |= {name: changes[name] for name in names if name in changes}  # type: ignore[misc]
        return sum(map(len, filter(None, stored))) + ENTRY_BYTES * len(unread)

    def _listing(self, number: int) -> _Listing | None:
        if number == self._cursor.tail:
            return None
        key = _CHUNK + b"%d" % number
        if isinstance(listing := self._changes.get(key), _Listing):
            return listing
        return _decode_listing(self._store.get(self._partition, [key])[0] or b"")
