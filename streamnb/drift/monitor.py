"""The drift monitor that users hold."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import msgspec

from streamnb._kernels.drift.monitor import Monitor
from streamnb.drift import state as stored
from streamnb.drift.alert import Alert
from streamnb.migrations import FORMAT_VERSION, NewerFormat, upgrade
from streamnb.options import FALSE_ALARMS

SAME_CHANGE = 1000  # events after an incident's first alert in which its other signals may give way
# Errors follow a change at once, but one that comes within a young reference is dated late.
SAME_ERRORS = 256


class DriftMonitor(Monitor):
    """Watches a stream beside any classifier, and says what changed.

    Parameters
    ----------
    false_alarms_per_million
        How often an alert may be raised on a stream that does not change: once for the errors,
        and once for all features and the predictions together. Higher notices changes sooner.
    error_detector
        A river drift detector to judge the errors, in place of the built-in test.
    kinds
        How to read some fields, as for the models: `{"zip": "category", "id": "ignore"}`.
    reference
        A loaded model. The stream is compared with what its monitor had seen when it was saved.

    Examples
    --------
    >>> import random
    >>> random.seed(1)
    >>> monitor = DriftMonitor()
    >>> for event in range(4000):
    ...     x = {"price": random.gauss(20 if event < 3000 else 25, 5), "age": random.gauss(40, 9)}
    ...     for alert in monitor.observe(x):
    ...         print(alert.feature, alert.change, round(alert.before))
    price location 20
    """

    def __init__(
        self,
        false_alarms_per_million: float = 1.0,
        *,
        error_detector: Any = None,
        kinds: Mapping[Any, str] | None = None,
        reference: Any = None,
    ) -> None:
        least, most = FALSE_ALARMS
        if not isinstance(false_alarms_per_million, Real) or not (
            least <= float(false_alarms_per_million) <= most
        ):
            raise ValueError(
                f"false_alarms_per_million must be a number from {least:g} to {most:g}, "
                f"not {false_alarms_per_million!r}"
            )
        if error_detector is not None and not (
            hasattr(error_detector, "update") and hasattr(error_detector, "drift_detected")
        ):
            raise TypeError("error_detector must be a river drift detector, such as ADWIN()")
        super().__init__(false_alarms_per_million, error_detector, kinds)
        self.detector_counts_successes = _counts_successes(error_detector)
        self.false_alarms_per_million: float = false_alarms_per_million
        self.kinds: Mapping[Any, str] | None = kinds
        if reference is not None:
            if getattr(reference, "_reference", None) is None:
                raise ValueError(
                    "`reference` must be a model loaded from a file that was saved with a monitor"
                )
            self.restore(reference._reference)

    def alert(self, **fields: Any) -> Alert:
        """An alert with these fields, in the incident that it belongs to, which may be a new one.

        A check of your own can raise its alerts here, to have them grouped with the monitor's.
        """
        alert = Alert.of(**fields)
        # A signal that is muted has not stopped changing since its last alert.
        is_second = alert.subject == self.incident_subject and not alert.muted
        grace = 0 if is_second else SAME_CHANGE
        if alert.kind == "error":
            # The slower a rise is to show, the vaguer its onset. It also waits for the labels.
            doubt = 2 * (alert.at - alert.since) + max(self.events - self.labels, 0)
            grace = min(grace, SAME_ERRORS + doubt)
        if not self.incidents or alert.since > self.incident_at + grace:
            self.incidents += 1
            self.incident_at, self.incident_subject = alert.at, alert.subject
        return msgspec.structs.replace(alert, incident=self.incidents)

    def dump(self) -> dict[str, Any]:
        """What the monitor has seen, as plain data. Settings and `error_detector` are not in it."""
        with self.lock:
            return {"version": FORMAT_VERSION, "monitor": stored.dump(self)}

    def restore(self, state: Any) -> None:
        """Carry on from a dump exactly, or raise ValueError and change nothing."""
        if not isinstance(state, dict) or state.keys() != {"version", "monitor"}:
            raise ValueError("this is not a drift monitor's state")
        try:
            current = upgrade("monitor", state, state["version"])
            restored = stored.restore(Monitor(1.0, None, None), current["monitor"])
        except NewerFormat:
            raise
        except (ValueError, TypeError, KeyError, OverflowError, msgspec.MsgspecError) as error:
            raise ValueError(f"the drift monitor's state is damaged: {error}") from None
        with self.lock:
            for name in self.STATE:
                setattr(self, name, getattr(restored, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), (self.__dict__, self.error_detector, self.dump())

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        settings, error_detector, seen = state
        budget, kinds = settings["false_alarms_per_million"], settings["kinds"]
        DriftMonitor.__init__(self, budget, error_detector=error_detector, kinds=kinds)
        self.__dict__.update(settings)
        self.restore(seen)

    def __repr__(self) -> str:
        return f"DriftMonitor(false_alarms_per_million={self.false_alarms_per_million})"


def _counts_successes(detector: Any) -> bool:
    """river's FHDDM says that 1 is an error, but looks for a fall. Ask it, in case that changes."""
    if type(detector).__name__ != "FHDDM":
        return False
    probe = type(detector)()
    return not any(probe.update(event >= 200) or probe.drift_detected for event in range(400))
