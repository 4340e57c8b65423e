from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.example cimport Example

cdef class Expert:
    cdef bint is_costly, skip_if_idle, learns_by_judging, was_asked, is_idle

    cdef bint judge(self, Example example, Doubles scores) except -1
    cdef void learn(self, Example example)
