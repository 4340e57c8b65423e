"""Which snapshots are kept for `export --as-of`, and what of the log may be deleted. No I/O."""

from collections.abc import Iterator

from streamnb.consumers.state.changelog import Head
from streamnb.consumers.state.keys import key_of
from streamnb.consumers.state.schema import Checkpoint, Snapshot

# Nothing is deleted sooner, for those who are still reading from an older snapshot.
GRACE_SECONDS = 3600.0
MOST_CHECKPOINTS = 72  # one an hour, by default. An export learns the log after one of them.
_MARK = "-"  # ends the letter of a checkpoint's pieces


def next_letter(state: Snapshot, now: float, history: float) -> str | None:
    """That of a new checkpoint, if one is due. Its pieces are never written over."""
    if not state.checkpoints:
        return f"0{_MARK}"
    if now < state.checkpoints[-1].time + max(history, GRACE_SECONDS) / MOST_CHECKPOINTS:
        return None
    return f"{state.checkpoints[-1].number + 1}{_MARK}"


def cover(state: Snapshot) -> None:
    """Before a checkpoint is written: the log so far is deleted with the checkpoint before."""
    state.covered.append((state.time, state.uncovered))
    state.uncovered = {}


def note_stored(state: Snapshot, head: Head) -> None:
    """A checkpoint can't hold its own checksum, so it is listed once it is written, or read."""
    if head.letter.endswith(_MARK):
        number = int(head.letter.removesuffix(_MARK))
        state.checkpoints.append(Checkpoint(state.time, state.stored_at, head, number))


def has_expired(state: Snapshot, now: float, history: float) -> bool:
    return _checkpoint_expired(state, now, history) or _log_expired(state, now)


def expire(state: Snapshot, now: float, history: float) -> None:
    """Before a snapshot is written. What it gives up is deleted only once it is committed."""
    state.obsolete_log, state.obsolete_checkpoints = [], []
    while _checkpoint_expired(state, now, history):
        state.obsolete_checkpoints.append(state.checkpoints.pop(0))
    while _log_expired(state, now):
        state.obsolete_log.append(state.covered.pop(0)[1])


def obsolete_pieces(state: Snapshot) -> Iterator[bytes]:
    for checkpoint in state.obsolete_checkpoints:
        yield from checkpoint.head.keys()


def obsolete_messages(state: Snapshot) -> Iterator[bytes]:
    for spans in state.obsolete_log:
        for writer, span in spans.items():
            yield from (key_of(writer, count) for count in range(span.start, span.stop))


def _checkpoint_expired(state: Snapshot, now: float, history: float) -> bool:
    """The oldest is needed until the history begins after the next."""
    limit = now - max(history, GRACE_SECONDS)
    return len(state.checkpoints) > 1 and state.checkpoints[1].time <= limit


def _log_expired(state: Snapshot, now: float) -> bool:
    if not (state.covered and state.checkpoints):
        return False
    return state.covered[0][0] <= min(state.checkpoints[0].time, now - GRACE_SECONDS)
