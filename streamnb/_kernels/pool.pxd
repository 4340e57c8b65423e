cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.grid cimport Grid, checked
from streamnb._kernels.logs cimport best_of, softmax

cdef enum:
    TRUST, SQUARES

@cython.final
cdef class Opinions:
    cdef Grid scores, spoke

    cdef void hear(self, Index expert, bint spoke) noexcept

@cython.final
cdef class Pool:
    cdef Opinions opinions
    cdef Grid records, verdict
    cdef tuple first_trust

    cdef double combine(self) noexcept
    cdef void learn(self, Index klass, double weight) noexcept
