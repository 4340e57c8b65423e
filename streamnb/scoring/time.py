"""The stream's clock: when labels come, and how times are written."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from streamnb._kernels.scoring.clock import Clock
from streamnb._kernels.scoring.late_labels import LateLabels
from streamnb.models.base import BayesClassifier
from streamnb.options import ReplayOptions, duration

MAX_DELAY_ROWS = 10_000_000
# Half of a shuffled file's rows are stragglers, and all of one that has its newest row first.
MOST_STRAGGLERS = 0.25
FEWEST_TO_JUDGE = 1000  # rows, while more may come: the first few span too little time
FEWEST_TO_JUDGE_AT_THE_END = 20
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def late_labels(options: ReplayOptions, time: str | None) -> LateLabels:
    """An empty queue that holds each label back as the options say."""
    amount, is_seconds = duration("delay", options.delay)
    if options.label_time is not None and amount:
        raise ValueError("give `delay` or `label_time`, not both")
    if time is None and (is_seconds or options.label_time is not None):
        needing = "a `delay` in time" if is_seconds else "`label_time`"
        raise ValueError(f"{needing} needs `time`, the field that says when each event happened")
    if options.label_time is not None:
        if options.label_time == time:
            raise ValueError("`label_time` must differ from `time`")
        return LateLabels(own_time=True)
    if is_seconds:
        return LateLabels(seconds=amount)
    if amount > MAX_DELAY_ROWS or not amount.is_integer():
        raise ValueError(f"a `delay` in rows must be a whole number up to {MAX_DELAY_ROWS:,}")
    return LateLabels(rows=int(amount))


def check_order(clock: Clock, time: str, least_rows: int) -> None:
    """Refuse a stream that can't be replayed, as its times are not even roughly in order."""
    if clock.label_times >= least_rows and 2 * clock.early_labels > clock.label_times:
        raise ValueError(
            f"most labels are dated before their events' {time!r}: check that `time` and "
            "`label_time` are not swapped, and that both have the time of day and one time zone"
        )
    if clock.ticks >= least_rows and clock.stragglers > MOST_STRAGGLERS * clock.ticks:
        raise ValueError(
            f"the rows are not in order of {time!r}, so they can't be replayed as they "
            "came: sort them, oldest first"
        )


def declare_times(model: Any, time: str | None, label_time: str | None) -> None:
    """Make a model read Unix times in `time` as dates, and ignore `label_time` wherever it is used
    later, as that gives the label away. A field that it already reads somehow stays as it is."""
    declare_kinds(model, {time: "time", label_time: "ignore"})


def declare_kinds(model: Any, wanted: Mapping[Any, str]) -> None:
    if isinstance(model, BayesClassifier) and hasattr(model, "kinds"):
        for field, kind in wanted.items():
            kinds = dict(model.kinds or {})
            if field is not None and field not in kinds and field not in model.features_:
                model.kinds = kinds | {field: kind}


def as_datetime(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=round(seconds))


def iso_time(seconds: float | None) -> str | None:
    """To the second, in UTC."""
    return None if seconds is None else as_datetime(seconds).isoformat().replace("+00:00", "Z")
