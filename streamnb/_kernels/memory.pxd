cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.expert cimport MAX_COLUMNS, Example
from streamnb._kernels.grid cimport Grid, checked, doubles

cdef enum:
    CAPACITY = 4096
    # Not a power of two, or all of an event's values would compete for one set of the cache.
    STRIDE = 4096 + 40
    ONE = 2000
cdef enum:
    CLASS, WEIGHT, BIRTH, ORDINAL, ROW_WIDTH
cdef enum:
    IS_LEVEL, CENTRE, PRECISION, COLUMN_WIDTH

cpdef object whole(object array)
cdef double squashed(double deviations) noexcept
cdef short _code(double value, Doubles column) noexcept

@cython.final
cdef class Memory:
    cdef Grid rows, columns, values, seen, latest
    cdef Index size, classes, cursor, reach
    cdef int64_t clock, start
    cdef Index live[MAX_COLUMNS]
    cdef Index live_count
    cdef Shorts codes
    cdef Index _earlier[CAPACITY]
    cdef object _owner

    cdef Index add_column(self, bint is_level) except -1
    cdef void add_classes(self, Index classes)
    cdef bint is_due(self, Index period, Index times) noexcept
    cdef bint is_recoding_due(self) noexcept
    cdef void list_present(self, Example example) noexcept
    cdef void standardise(self, Example example) noexcept
    cdef Index add(self, Example example) noexcept
    cdef Index select(self, Index horizon, Index places, Integers out) noexcept
    cdef void recode(self)
    cdef void _relink(self)
    cdef Index _evict(self, Index places) noexcept
