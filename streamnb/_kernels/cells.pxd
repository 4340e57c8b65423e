cimport cython
from libc.math cimport NAN
from libc.string cimport memcmp

ctypedef Py_ssize_t Index
ctypedef const unsigned char* Bytes
ctypedef unsigned long long Unsigned
ctypedef long double Wide

cdef Wide POWERS[28]
cdef bint IS_WIDE
cdef Unsigned SEED, MULTIPLIER

@cython.final
cdef class Cells:
    cdef const unsigned char[::1] data
    cdef const int[::1] offsets
    cdef unsigned char[::1] filled
    cdef double[::1] number_of
    cdef int[::1] code_of, slots
    cdef int[:, ::1] spans
    cdef Index mark, size, distinct
    cdef readonly object numbers, codes

    cdef void scan(self) noexcept nogil
    cdef Index code(self, Bytes text, Index start, Index end) noexcept nogil

@cython.locals(addresses='size_t[::1]')
cpdef void scan_all(list columns)
cdef double number_in(Bytes text, Index size, Index mark) noexcept nogil
cdef Index exponent_in(Bytes text, Index size) noexcept nogil
cdef double scaled(Unsigned mantissa, Index exponent) noexcept nogil
