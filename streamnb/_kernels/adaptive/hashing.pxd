cimport cython
from streamnb._kernels.base.c cimport *

cdef uint64_t scrambled(uint64_t bits) noexcept
cpdef double key_of(double owner, str text) except -1
cdef double key_of_pair(double first, double second) noexcept
cdef double key_of_number(double owner, double number) noexcept
cdef Index list_pieces(double owner, str word, Doubles keys) except -1

@cython.final
cdef class Random:
    cdef uint64_t state

    cdef int64_t bits(self) noexcept
    cdef double fraction(self) noexcept
    cdef Index below(self, Index bound) noexcept
