"""A prediction as it is written to a file or a topic."""

from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from streamnb._kernels.scoring.served import Served
from streamnb.options import ScoringOptions


class Reason(msgspec.Struct, gc=False):
    feature: str
    weight: float  # the log odds that it adds for the predicted class over the runner-up


class _Optional(msgspec.Struct, gc=False, kw_only=True, omit_defaults=True):
    flag: bool | UnsetType | None = UNSET
    id: Any = UNSET
    kept: Any = UNSET
    reasons: Any = UNSET


class Prediction(_Optional):
    """What files and topics share. Each adds where the event was."""

    prediction: Any
    probabilities: dict[Any, float]


class RowPrediction(Prediction):
    event: int
    line: int
    file: str | None = None  # where a run reads several


class MessagePrediction(Prediction):
    partition: int
    offset: int
    timestamp: int
    model_id: str
    model_version: int


def add_optional_fields(predictions: list[Any], options: ScoringOptions) -> None:
    """Copy in what the options ask for. Each one's `probabilities` must be its `Served`."""
    asked = {
        "flag": options.has_flags,
        "id": options.id is not None,
        "kept": options.keep,
        "reasons": options.reasons,
    }
    for name in filter(asked.get, asked):
        for prediction in predictions:
            served: Served = prediction.probabilities
            setattr(prediction, name, getattr(served, name))


def _plain(value: Any) -> Any:
    """A boolean as an object's key, a numpy value, or whatever else a kept field holds."""
    if isinstance(value, bool):
        return str(value).lower()
    return value.tolist() if hasattr(value, "tolist") else str(value)


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)
encode, encode_lines = _ENCODER.encode, _ENCODER.encode_lines
