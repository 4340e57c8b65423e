cimport cython
from streamnb._kernels.additive cimport Additive
from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.counts cimport Counts, entry_budget
from streamnb._kernels.event cimport Event
from streamnb._kernels.grid cimport doubles, integers
from streamnb._kernels.logs cimport log_share
from streamnb._kernels.reader cimport Reader
from streamnb._kernels.table cimport SparseRows, Table

cdef class MultinomialCore(Additive):
    cdef double alpha, threshold
    cdef bint binary
    cdef Counts words

    cdef double amount(self, double count) noexcept
    cdef void add_word(self, Index slot, double times, Doubles scores) noexcept
    cdef void shed(self)
    cdef void _check_entries(self, SparseRows table, Index row)

@cython.final
cdef class ComplementCore(MultinomialCore):
    pass
