"""The workers' options as a snapshot holds them, for commands that are given only the group."""

from dataclasses import fields
from typing import Any

import msgspec

from streamnb.consumers.settings import Settings
from streamnb.consumers.state import schema
from streamnb.consumers.state.schema import Options
from streamnb.options import ScoringOptions, duration

_SCORING = {"kinds", *(option.name for option in fields(ScoringOptions))}


def options_of(settings: Settings) -> Options:
    scoring = settings.scoring
    if settings.period is not None:
        length, is_seconds = duration("period", settings.period)
        scoring["period"] = f"{length}{'s' * is_seconds}"
    if settings.kinds is not None:
        scoring["kinds"] = dict(settings.kinds)
    options = Options(scoring, settings.labels_topic, settings.codec is not None)
    return msgspec.msgpack.decode(schema.encode(options), type=Options)


def scoring_in(options: Options | None) -> dict[str, Any]:
    """Stored state is untrusted, and other keywords of a `Scorer` would import a module."""
    return {k: v for k, v in options.scoring.items() if k in _SCORING} if options else {}
