"""Noticing that `id` or `keep` names a field that no event has."""

import logging
from collections.abc import Sequence

from streamnb.consumers.settings import Settings
from streamnb.scoring.predictions import MessagePrediction

ENOUGH_EVENTS = 100

log = logging.getLogger("streamnb")


class AbsentFields:
    def __init__(self, settings: Settings) -> None:
        self._absent = {("keep", name) for name in settings.keep}
        if settings.id is not None:
            self._absent.add(("id", settings.id))
        self._events = 0

    def note(self, predictions: Sequence[MessagePrediction]) -> None:
        if not self._absent:
            return
        self._events += len(predictions)
        for option, name in sorted(self._absent):
            values = (made.id if option == "id" else made.kept[name] for made in predictions)
            if any(value is not None for value in values):
                self._absent.remove((option, name))
            elif self._events >= ENOUGH_EVENTS:
                self._absent.remove((option, name))
                log.warning(
                    "no event has had the field %r; check the spelling of `%s`", name, option
                )
