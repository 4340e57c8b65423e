cimport cython
from streamnb._kernels.additive cimport LINES, Additive
from streamnb._kernels.block cimport TILE, Block, in_range
from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.counts cimport Counts, entry_budget
from streamnb._kernels.event cimport Event
from streamnb._kernels.grid cimport doubles
from streamnb._kernels.logs cimport log_share
from streamnb._kernels.reader cimport Reader
from streamnb._kernels.table cimport SparseRows, Table

cdef inline double _amount(double count, double threshold, bint binary) noexcept
cdef Vectorised _sum_amounts(
    Block block, Integers codes, Doubles weights, Doubles sums, double threshold, bint binary
) noexcept
cdef bint _sum_entries(
    SparseRows sparse, Index row, double weight, Doubles sums, Index stride, char* occurs,
    double threshold, bint binary,
) noexcept
cdef Vectorised _add_amounts(
    Doubles values, Index count, double evidence, Doubles out, double threshold, bint binary
) noexcept

cdef class MultinomialCore(Additive):
    cdef double alpha, threshold
    cdef bint binary
    cdef Counts words
    cdef Index most_words

    cdef void add_word(self, Index slot, double times, Doubles scores) noexcept
    cdef void shed(self)

@cython.final
cdef class ComplementCore(MultinomialCore):
    pass
