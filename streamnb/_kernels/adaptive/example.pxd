cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.hashing cimport scrambled
from streamnb._kernels.base.grid cimport Grid

cdef enum:
    MAX_COLUMNS = 320
cdef enum:
    FIELD, KIND, VALUE, CELL_WIDTH

@cython.final
cdef class Example:
    cdef Grid cells, terms, prior, pieces, errors
    cdef Index size, piece_count
    cdef bint is_whole, has_words
    cdef double values[MAX_COLUMNS]
    cdef short codes[MAX_COLUMNS]
    cdef Index present[MAX_COLUMNS]
    cdef Index present_count
    cdef Index klass
    cdef double weight, rarity
    cdef bint in_run, is_grouped, has_errors
    cdef int64_t served_at

    cdef void reserve(self, Index size)
    cdef void add(self, Index field, Index kind, double value)
    cdef double step_weight(self) noexcept
    cdef double key(self) noexcept
    cdef bint equals(self, Example other) noexcept
