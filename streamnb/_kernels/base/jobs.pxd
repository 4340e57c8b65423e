from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_start_new_thread, PyThread_type_lock,
)
from streamnb._kernels.base.c cimport *

cdef class Job:
    cdef Index step, work_a_row
    cdef Index _next, _stop
    cdef PyThread_type_lock _turn, _done

    cdef void run(self, Index start, Index count, Index thread) noexcept nogil
    cdef Index advance(self, Index start, Index rows) except -1
    cdef void _share(self) noexcept
    cdef void _work(self, Index thread) noexcept nogil

cdef void _help(void* job) noexcept nogil
