"""`record` and `transform` on a topic. What they give is kept, so a restore needs neither."""

import logging
import time
from contextlib import suppress

from streamnb.consumers.monitoring.observer import Cause
from streamnb.consumers.partition.messages import (
    DecodedBatch,
    decode_json,
    encode_json,
)
from streamnb.consumers.partition.outbox import Outbox
from streamnb.consumers.settings import Settings
from streamnb.scorer import flatten
from streamnb.scoring.errors import BadRecord
from streamnb.scoring.reshaping import Deletion, envelope_advice

# The first message may be the only bad one, so those after it get this long to come.
DOUBT_SECONDS = 5.0
_SET_ASIDE = "messages like this go to the dead letters"

log = logging.getLogger("streamnb")


class MessageReshaper:
    """For one assignment, which commits nothing while the function may have a bug."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._reshaper = settings, settings.reshaper
        # The last assignment's uncommitted failures will come again.
        self._reshaper.balance = max(0, self._reshaper.balance)
        self._doubt_ends: float | None = None
        self._warned: set[str] = set()

    def apply(self, batch: DecodedBatch, outbox: Outbox) -> DecodedBatch:
        """Raises TransformError, after which nothing may be committed."""
        topic = batch.tp[0]
        is_events = topic == self._settings.topic
        if not (self._reshaper.path or (is_events and self._reshaper)):
            batch.on_rejection = self._with_advice
            if batch.texts and (advice := self._advice(batch.texts[0])):
                self._warn_once(topic, advice)
            return batch
        kept, limit = batch.emptied(), outbox.topics.largest_event
        kept.on_rejection = self._with_blame if is_events else None
        for index, text in enumerate(batch.texts):
            cause: Cause = "invalid-event" if is_events else "invalid-label"
            try:
                message = decode_json(text)
                text = self._reshaper.json(message) if is_events else self._label(message, text)
                if len(text) > limit:
                    cause = "too-large"
                    raise ValueError(f"the record is over {limit} bytes")
            except Deletion as error:
                batch.reject(index, outbox, "tombstone", error)
            except (ValueError, TypeError, RecursionError) as error:
                if isinstance(error, BadRecord):
                    self._warn_once(topic, f"{_SET_ASIDE}: {error}")
                batch.reject(index, outbox, cause, error)
            else:
                message_of = batch.offsets[index], batch.timestamps[index], batch.originals[index]
                kept.append(batch.keys[index], text, *message_of)
        return kept

    def seconds_in_doubt(self) -> float:
        """How long the next commit should wait."""
        if self._reshaper.balance >= 0:
            self._doubt_ends = None
            return 0.0
        self._doubt_ends = self._doubt_ends or time.monotonic() + DOUBT_SECONDS
        return max(0.0, self._doubt_ends - time.monotonic())

    def _label(self, message: object, text: bytes) -> bytes:
        """Labels may come from another system than the events, with no envelope."""
        outermost = (self._reshaper.path or "").partition(".")[0]
        is_wrapped = isinstance(message, dict) and outermost in message
        return encode_json(self._reshaper.opened(message)) if is_wrapped else text

    def _advice(self, text: bytes) -> str | None:
        if b'"payload"' in text or b'"op"' in text:
            with suppress(ValueError, TypeError, RecursionError):
                return envelope_advice(flatten(decode_json(text)), self._settings.target)
        return None

    def _with_advice(self, text: bytes, error: Exception) -> Exception:
        advice = self._advice(text)
        if not advice and self._settings.has_outputs:  # a misspelt field would refuse every event
            self._warn_once(self._settings.topic, f"{_SET_ASIDE}: {error}")
        return ValueError(f"{advice} ({error})") if advice else error

    def _with_blame(self, text: bytes, error: Exception) -> Exception:
        self._reshaper.note_refusal(error)
        return error

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            log.warning("%s: %s", topic, message)
