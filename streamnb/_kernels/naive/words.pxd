cimport cython
from streamnb._kernels.naive.additive cimport Additive
from streamnb._kernels.naive.amounts cimport Amounts, SparseGrid
from streamnb._kernels.naive.block cimport Block
from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.naive.counts cimport Counts, entry_budget
from streamnb._kernels.event cimport Event
from streamnb._kernels.grid cimport integers
from streamnb._kernels.logs cimport log_share
from streamnb._kernels.reader cimport Reader
from streamnb._kernels.table cimport SparseRows, Table

cdef class MultinomialCore(Additive):
    cdef double alpha
    cdef Amounts amounts
    cdef SparseGrid sparse
    cdef Counts words
    cdef Index most_words

    cdef void add_word(self, Index slot, double times, Doubles scores) noexcept
    cdef void shed(self)
    cdef void _absorb_sparse(self, SparseGrid sums, Integers our_classes, double factor)

@cython.final
cdef class ComplementCore(MultinomialCore):
    pass
