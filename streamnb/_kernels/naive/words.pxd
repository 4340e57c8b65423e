cimport cython
from streamnb._kernels.model.column_batches cimport ColumnBatchCore
from streamnb._kernels.naive.amounts cimport Amounts, SparseGrid, SparseJob
from streamnb._kernels.values.block cimport Block
from streamnb._kernels.base.c cimport *
from streamnb._kernels.model.core cimport Core
from streamnb._kernels.stats.counts cimport CountTable, entry_budget
from streamnb._kernels.values.event cimport Event
from streamnb._kernels.base.grid cimport checked, integers
from streamnb._kernels.base.logmath cimport log_share
from streamnb._kernels.values.reader cimport Reader
from streamnb._kernels.values.table cimport SparseRows, Table

cdef class MultinomialCore(ColumnBatchCore):
    cdef double alpha, amount, occurrences
    cdef bint scales_alpha
    cdef Amounts amounts
    cdef SparseGrid sparse, evidence
    cdef tuple evidence_for
    cdef CountTable words
    cdef Index most_words

    cdef void add_word(self, Index slot, double times, Doubles scores) noexcept
    cdef void _tally_amounts(self, double amount, double occurrences) noexcept
    cdef void shed(self)
    cdef void _absorb_sparse(self, SparseGrid sums, Integers our_classes, double factor)

@cython.final
cdef class ComplementCore(MultinomialCore):
    pass
