cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport checked

@cython.final
cdef class Change:
    cdef double error_rate, verdicts, evidence, age

    cdef Index note_verdict(self, bint is_right, Index classes, bint has_spells) noexcept
    cdef bint is_unsettled(self) noexcept
