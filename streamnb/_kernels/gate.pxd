cimport cython
from streamnb._kernels.c cimport *
@cython.final
cdef class Gate:
    cdef public Index last_change, pace, unrest
    cdef public str trend
    cdef public dict held

    cdef dict admit(self, dict finding)
    cdef dict release(self, Index now)
    cdef bint _has_settled(self, double calm) noexcept
