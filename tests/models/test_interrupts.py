"""Real signals at random times, and forks, leave every model whole."""

import _thread
import _warnings
import asyncio
import contextlib
import multiprocessing
import random
import signal
import subprocess
import sys
import threading
import time
import traceback

import pandas as pd
import pytest

from streamnb import AdaptiveBayes, DriftMonitor, MultinomialNB, NaiveBayes, Scorer
from streamnb.storage import container
from streamnb.storage.model_files import dumps, loads
from tests.models.family import ALL, each, stream, taught
from tests.models.test_threads import Meddling

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs timers and fork")


@contextlib.contextmanager
def handling(handler, number=signal.SIGALRM):
    usual = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(number, usual)


def interrupt(work, after):
    with handling(signal.default_int_handler), contextlib.suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, after)
        work()
        for _ in range(5000):  # a signal that comes just before a sleep doesn't end it
            time.sleep(0.001)
        pytest.fail("the interrupt was lost")
    # In Python 3.14 an interrupt within pandas' catch_warnings can leave the warnings' lock held.
    with contextlib.suppress(AttributeError, RuntimeError):
        _warnings._release_lock()


def assert_interrupts_leave_whole_steps(make, steps, state, trials):
    """Wherever it is stopped, the state is the one before the step at hand, or the one after."""
    subject = make()
    states, took = [state(subject)], 0
    for step in steps:
        start = time.thread_time()
        step(subject)
        took += time.thread_time() - start
        states.append(state(subject))
    rng = random.Random(0)
    for _ in range(trials):
        subject, done = make(), []
        interrupt(
            lambda s=subject, d=done: [d.append(f(s)) for f in steps], rng.uniform(1e-6, took)
        )
        assert state(subject) in states[len(done) : len(done) + 2]


def learning(events):
    return [lambda model, event=event: model.learn_one(*event) for event in events]


def packed(subject):
    return container.pack("state", subject.dump())


def as_batch(events):
    return pd.DataFrame([x for x, _ in events]), [y for _, y in events]


@each(ALL)
def test_an_interrupted_loop_leaves_whole_events(kind):
    assert_interrupts_leave_whole_steps(kind, learning(stream(kind, 70)), dumps, trials=12)


@each(ALL)
def test_any_other_interrupted_method_happens_whole_or_not_at_all(kind):
    events = stream(kind, 40)
    other, (X, _) = taught(kind(), stream(kind, 40, seed=1)), as_batch(events)
    steps = [
        lambda model: model.mergeable and model.merge(other),
        lambda model: model.predict_proba_many(X),
        lambda model: model.explain_one(events[0][0]),
        lambda model: model.forget(20),
        lambda model: hasattr(model, "refit") and model.refit(),
        lambda model: setattr(model, "half_life", 50),
        *learning(events[:3]),
        lambda model: model.reset(),
    ]
    start = dumps(taught(kind(), events))
    assert_interrupts_leave_whole_steps(lambda: loads(start), steps, dumps, trials=12)


@each(ALL)
def test_an_interrupted_batch_leaves_its_first_rows(kind):
    X, y = as_batch(stream(kind, 300))
    start = time.thread_time()
    kind().learn_many(X, y)
    took, rng = time.thread_time() - start, random.Random(0)
    for _ in range(6):
        model, twin = kind(), kind()
        interrupt(lambda model=model: model.learn_many(X, y), rng.uniform(1e-6, took))
        rows = round(sum(model.class_counts.values()))
        twin.learn_many(X[:rows], y[:rows])
        assert dumps(loads(dumps(model))) == dumps(twin)


def test_an_interrupted_monitor_leaves_whole_events():
    steps = [
        lambda monitor, x=x, n=n: monitor.observe({**x, f"new{n // 6}": n}, {"a": 1.0})
        for n, (x, _) in enumerate(stream(NaiveBayes, 36))
    ]
    assert_interrupts_leave_whole_steps(DriftMonitor, steps, packed, trials=20)


def test_an_interrupted_scorer_keeps_its_model_metrics_and_monitor_in_step():
    def make():
        return Scorer(AdaptiveBayes(), target="y", monitor=DriftMonitor(), on_drift="forget")

    steps = []
    for x, y in stream(NaiveBayes, 30):
        steps.append(lambda scorer, record=x | {"y": y}: scorer.score(record))
        steps.append(lambda scorer, x=x, y=y: scorer.learn(x, y, {"a": 1.0}))
    steps.insert(40, Scorer.respond)
    assert_interrupts_leave_whole_steps(make, steps, packed, trials=40)


@pytest.mark.parametrize("kind", [AdaptiveBayes, NaiveBayes, MultinomialNB])
@pytest.mark.parametrize("learns", [True, False])
def test_a_long_batch_answers_within_a_few_rows(kind, learns):
    read = []

    def number(row):
        return Meddling(lambda: read.append(row) or (row == 9 and _thread.interrupt_main()))

    X = pd.DataFrame({"a": [number(row) for row in range(3000)]})
    model = taught(kind(), [({"a": 1}, "x")])
    with handling(signal.default_int_handler, signal.SIGINT), pytest.raises(KeyboardInterrupt):
        model.learn_many(X, ["x"] * len(X)) if learns else model.predict_many(X)
    assert max(read) < 300


def signalling(*numbers):
    return {"a": Meddling(lambda: [signal.raise_signal(number) for number in numbers])}


def test_handlers_wait_for_the_event_and_may_save_and_all_run_though_one_raises():
    model, saved = NaiveBayes(), []
    with (
        handling(lambda *_: sys.exit("stopped"), signal.SIGTERM),
        handling(lambda *_: saved.append(dumps(model))),
        pytest.raises(SystemExit, match="stopped"),
    ):
        model.learn_one(signalling(signal.SIGTERM, signal.SIGALRM), "x")
    assert saved == [dumps(taught(NaiveBayes(), [({"a": 1}, "x")]))]


def test_a_monitor_takes_the_event_before_a_handler_raises():
    monitor, twin = DriftMonitor(), DriftMonitor()
    with handling(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        monitor.observe(signalling(signal.SIGALRM))
    twin.observe({"a": 1})
    assert packed(monitor) == packed(twin)


def test_a_handler_may_save_but_not_teach_during_a_batch():
    model, saved = taught(AdaptiveBayes(), [({"a": 1}, "x")]), []
    X = pd.DataFrame([signalling(signal.SIGALRM)] + [{"a": 2}] * 99)
    with handling(lambda *_: saved.append(dumps(model))):
        model.learn_many(X, ["x"] * len(X))
    assert 1 < loads(saved[-1]).class_counts["x"] < model.class_counts["x"]
    with (
        handling(lambda *_: model.learn_one({"a": 3}, "new")),
        pytest.raises(RuntimeError, match="signal handler changed the model"),
    ):
        model.predict_many(X)


def test_a_program_sees_only_its_own_handlers():
    def handler(number, frame):
        raise TimeoutError

    with handling(handler):
        assert signal.getsignal(signal.SIGALRM) is handler
        assert signal.signal(signal.SIGALRM, handler) is handler
        with pytest.raises(TimeoutError) as caught:
            signal.raise_signal(signal.SIGALRM)
    assert {frame.filename for frame in traceback.extract_tb(caught.tb)} == {__file__}


def test_asyncio_hears_a_deferred_signal_once():
    async def main():
        heard = []
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, heard.append, 1)
        NaiveBayes().learn_one(signalling(signal.SIGUSR1), "x")
        for _ in range(5):
            await asyncio.sleep(0)
        return heard

    assert asyncio.run(main()) == [1]


def test_handlers_from_before_an_import_on_another_thread_wait_too():
    program = """
import faulthandler, fractions, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
faulthandler.register(signal.SIGINT, chain=True)
thread = threading.Thread(target=exec, args=("from streamnb import GaussianNB", globals()))
thread.start(), thread.join()
class One(fractions.Fraction):
    def __float__(self):
        return signal.raise_signal(signal.SIGINT) or 1.0
model = GaussianNB()
try:
    model.learn_one({"a": One(1)}, "x")
except KeyboardInterrupt:
    print(model.classes_)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "['x']\n"
    assert "most recent call first" in run.stderr  # faulthandler's own C handler is still there


@contextlib.contextmanager
def in_the_middle(call, seconds):
    """Another thread calls this over and over, and sleeps within each call."""
    inside, stop = threading.Event(), threading.Event()
    x = {"a": Meddling(lambda: inside.set() or stop.wait(seconds))}

    def work():
        while not stop.is_set():
            call(x)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        assert inside.wait(10)
        yield
    finally:
        stop.set()
        thread.join()


def test_another_threads_call_delays_no_handler_and_waiting_for_it_can_be_interrupted():
    model = NaiveBayes()
    with in_the_middle(lambda x: model.learn_one(x, "x"), 30):
        interrupt(lambda: model.learn_one({"a": 1}, "waited"), 0.01)
    assert model.classes_ == ["x"]


def exit_code_of_fork(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(20)
    child.kill()
    return child.exitcode


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
class TestFork:
    def test_the_child_gets_a_whole_model(self):
        model = AdaptiveBayes()

        def check():
            events = [({"a": 1}, "x")] * round(model.class_counts["x"])
            assert events
            assert dumps(model) == dumps(taught(AdaptiveBayes(), events))

        with in_the_middle(lambda x: model.learn_one(x, "x"), 0.02):
            assert exit_code_of_fork(check) == 0

    def test_the_child_gets_a_whole_monitor(self):
        monitor = DriftMonitor()
        with in_the_middle(monitor.observe, 0.02):
            assert exit_code_of_fork(lambda: DriftMonitor().restore(monitor.dump())) == 0

    def test_a_fork_from_within_a_call_hangs_neither_side(self):
        model, codes = NaiveBayes(), []

        def check():
            with pytest.raises(RuntimeError, match="forked while another thread"):
                model.predict_one({})

        with in_the_middle(lambda x: model.learn_one(x, "x"), 30):
            NaiveBayes().predict_one(
                {"a": Meddling(lambda: codes.append(exit_code_of_fork(check)))}
            )
        assert codes == [0]
