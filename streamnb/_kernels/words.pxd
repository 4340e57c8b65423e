cimport cython
from streamnb._kernels.additive cimport Additive
from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.counts cimport Counts, entry_budget
from streamnb._kernels.event cimport Event
from streamnb._kernels.grid cimport doubles
from streamnb._kernels.logs cimport log_share
from streamnb._kernels.reader cimport Reader
from streamnb._kernels.table cimport SparseRows, Table, in_range

cdef inline double _amount(double count, double threshold, bint binary) noexcept
cdef double _dot(Doubles first, Doubles second, Index count) noexcept

cdef class MultinomialCore(Additive):
    cdef double alpha, threshold
    cdef bint binary
    cdef Counts words
    cdef Index most_words

    cdef void _to_amounts(self, Doubles values, Index count) noexcept
    cdef void add_word(self, Index slot, double times, Doubles scores) noexcept
    cdef void shed(self)
    cdef void _check_entries(self, SparseRows table, Doubles weights)

@cython.final
cdef class ComplementCore(MultinomialCore):
    pass
