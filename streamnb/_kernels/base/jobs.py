"""Arithmetic over the rows of a batch, on a second core too where that pays.

The second thread lives only while the calling thread works beside it and holds the GIL. So no
other thread, signal handler or fork can meet it, or change what it reads.
"""

import os
from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Index

    WAIT_LOCK: Any = None  # these come from jobs.pxd
    PyThread_allocate_lock = PyThread_free_lock = PyThread_start_new_thread = WAIT_LOCK
    PyThread_acquire_lock = PyThread_release_lock = WAIT_LOCK

# Work is counted in steps of about a nanosecond. Starting a thread takes some 50,000.
_WORTH_A_THREAD = cython.declare(cython.int, 500_000)
_WORK_A_PAUSE = cython.declare(cython.int, 30_000_000)


def _may_share() -> bool:
    """Pools of workers set OMP_NUM_THREADS to keep their libraries on one core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) > 1 and os.environ.get("OMP_NUM_THREADS") != "1"


class Job:
    """A subclass supplies `run`. The rows are taken `step` at a time, in any order."""

    def __init__(self, step: Index, work_a_row: Index) -> None:
        self.step, self.work_a_row = step, max(work_a_row, 1)

    def run(self, start: Index, count: Index, thread: Index) -> None:
        """`thread` is 0 or 1, and says whose scratch memory to use."""

    def advance(self, start: Index, rows: Index) -> Index:
        """Do as many rows as an interrupt can wait for. Returns the first that is left."""
        stretch: Index = (_WORK_A_PAUSE // (self.work_a_row * self.step) + 2) * self.step
        self._next, self._stop = start, min(start + stretch, rows)
        if (self._stop - start) * self.work_a_row > _WORTH_A_THREAD and _may_share():
            self._share()
        self._work(0)
        return self._stop

    def _share(self) -> None:
        """This leaves the rows undone if the system has no thread or lock to give."""
        self._turn, self._done = PyThread_allocate_lock(), PyThread_allocate_lock()
        if self._turn and self._done:
            PyThread_acquire_lock(self._done, WAIT_LOCK)
            thread: cython.long = PyThread_start_new_thread(_help, cython.cast(cython.p_void, self))
            if thread != -1:
                self._work(0)
                PyThread_acquire_lock(self._done, WAIT_LOCK)
            PyThread_release_lock(self._done)
        if self._turn:
            PyThread_free_lock(self._turn)
        if self._done:
            PyThread_free_lock(self._done)
        self._turn = self._done = cython.NULL

    def _work(self, thread: Index) -> None:
        while True:
            if self._turn:
                PyThread_acquire_lock(self._turn, WAIT_LOCK)
            start: Index = self._next
            self._next += self.step
            if self._turn:
                PyThread_release_lock(self._turn)
            if start >= self._stop:
                return
            self.run(start, min(self.step, self._stop - start), thread)


def _help(job: cython.p_void) -> None:
    cython.cast(Job, job)._work(1)
    PyThread_release_lock(cython.cast(Job, job)._done)
