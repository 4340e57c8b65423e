"""The worker that users run."""

import logging
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

from streamnb.consumers.clients import connect
from streamnb.consumers.clients.base import Client
from streamnb.consumers.errors import Outage, Stall
from streamnb.consumers.labels.store import StoreFailure, open_store
from streamnb.consumers.monitoring.observer import Counts, Health, Observer, Report
from streamnb.consumers.monitoring.starvation import Starvation
from streamnb.consumers.runtime.assignment import CATCH_UP_LAG
from streamnb.consumers.runtime.budget import Budget
from streamnb.consumers.runtime.given import GivenModel
from streamnb.consumers.runtime.membership import GroupMembership
from streamnb.consumers.settings import Settings

FIRST_PAUSE_SECONDS = 0.2
LONGEST_PAUSE_SECONDS = 5.0

log = logging.getLogger("streamnb")


class KafkaScorer:
    """Predicts each event of a topic and learns each label, exactly once.

    `model` gives the settings and, if it has learned, the warm start of a new group. It is not
    changed: `export_model` gives what the group has learned. With `any_type`, a group that has a
    model of another type goes on with it. With None for a model, the events hold another model's
    outputs, which `probability` or `prediction` names. Any other river classifier or pipeline needs
    a `codec`, with `dumps` and `loads`. The other keywords are those of `Settings`.
    """

    def __init__(
        self,
        model: Any,
        *,
        any_type: bool = False,
        observers: Sequence[Observer] = (),
        **options: Any,
    ) -> None:
        self.settings = settings = Settings(**options)
        if settings.registry:
            from streamnb.consumers.avro.decoder import RegistryDecoder

            self.settings = replace(settings, registry=None, decoder=RegistryDecoder(settings))
        self._given = GivenModel(model, settings, any_type)  # before anything is created
        self._observers = _Observers(observers, Starvation(settings))
        self._stop = threading.Event()

    def run(self) -> Counts:
        """Works until `stop`, SIGTERM, Ctrl-C or `until_idle`. Returns what it has committed.

        Raises Outage if no broker answers at the start, and Refusal if it can't go on. A later
        outage is waited out.
        """
        with (
            _stopping_on_signals(self._stop),
            self._observers.serving(self.settings.metrics),
            closing(open_store(self.settings)) as store,
        ):
            client: Client | None = connect(self.settings)
            lasting = self._given, store, (budget := Budget()), self._observers, self._stop
            while not self._stop.is_set():
                try:
                    with closing(client or connect(self.settings)) as current:
                        client = None
                        membership = GroupMembership(current, self.settings, *lasting)
                        with closing(membership):
                            membership.run()
                except Outage as error:
                    log.warning("starting over from the last commit: %s", error)
                    self._observers.failed(error)
                    budget.note_failure()
                    pause = FIRST_PAUSE_SECONDS * 2 ** min(self._observers.failures - 1, 10)
                    self._stop.wait(min(pause, LONGEST_PAUSE_SECONDS))
        self._observers.starvation.conclude()
        return self._observers.totals

    def stop(self) -> None:
        """Makes `run` commit and return. Safe to call from any thread."""
        self._stop.set()


class _Observers(Observer):
    def __init__(self, observers: Sequence[Observer], starvation: Starvation) -> None:
        self.totals, self.starvation = Counts(), starvation
        self._behind = False
        self.failures = 0  # since the last commit
        self._observers = list(observers)

    @contextmanager
    def serving(self, address: str | int | None) -> Iterator[None]:
        with ExitStack() as stack:
            if address is not None:
                from streamnb.consumers.monitoring.endpoints import serving

                self._observers.append(stack.enter_context(serving(address)))
                stack.callback(self._observers.pop)
            yield

    def failed(self, error: Outage) -> None:
        self.failures += 1
        if isinstance(error, StoreFailure):
            self.starvation.note_disk_failure()
        for observer in self._observers if isinstance(error, Stall) else ():
            observer.stalled()
        self.alive()

    def assessed(self, health: Health) -> None:
        self.starvation.assess(health, self._behind)
        health = replace(health, starved=frozenset(self.starvation.causes))
        for observer in self._observers:
            observer.assessed(health)

    def surveyed(self, lag: Mapping[tuple[str, int], int]) -> None:
        self._behind = sum(lag.values()) > CATCH_UP_LAG
        for observer in self._observers:
            observer.surveyed(lag)

    def alive(self) -> None:
        for observer in self._observers:
            observer.alive()

    def unready(self) -> None:
        for observer in self._observers:
            observer.unready()

    def restored(self, report: Report) -> None:
        for observer in self._observers:
            observer.restored(report)

    def committed(self, report: Report) -> None:
        self.totals.add(report.counts)
        self.starvation.count(report.counts)
        self.failures = 0
        for observer in self._observers:
            observer.committed(report)


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """Takes the signals that the program doesn't handle itself. A second one ends it at once."""
    usual: dict[int, Any] = {
        signal.SIGTERM: signal.SIG_DFL,
        signal.SIGINT: signal.default_int_handler,
    }
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [n for n, handler in usual.items() if on_main_thread and signal.getsignal(n) == handler]

    def give_back() -> None:
        for number in taken:
            signal.signal(number, usual[number])

    def handle(*_: object) -> None:
        give_back()
        # The interrupted code may hold the event's lock.
        threading.Thread(target=stop.set).start()

    for number in taken:
        signal.signal(number, handle)
    try:
        yield
    finally:
        give_back()
