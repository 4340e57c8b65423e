cimport cython
from streamnb._kernels.values.block cimport LINES, Block, in_range
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.jobs cimport Job
from streamnb._kernels.base.limits cimport LARGEST_NUMBER
from streamnb._kernels.values.event cimport Event
from streamnb._kernels.base.grid cimport doubles
from streamnb._kernels.values.reader cimport Reader
from streamnb._kernels.values.table cimport BLOCK, SparseRows

@cython.final
cdef class SparseGrid:
    cdef SparseRows table
    cdef Index classes
    cdef Doubles cells
    cdef char* marks
    cdef object _memory, _marks

    cdef Doubles row(self, Index column) noexcept
    cdef void mark_all(self, Reader reader)
    cdef object used(self)

@cython.final
cdef class Amounts:
    cdef double threshold
    cdef bint binary

    cdef double of(self, double count) noexcept
    cdef void sum_block(self, Block block, Integers codes, Doubles weights, Doubles sums) noexcept
    cdef void score_column(self, Doubles values, Index count, double evidence, Doubles out) noexcept nogil
    cdef double sum_sparse(
        self, SparseGrid sums, Integers codes, Doubles weights, Reader reader
    ) except? -1

@cython.final
cdef class SparseJob(Job):
    cdef Amounts rule
    cdef SparseGrid evidence
    cdef Doubles out

cdef inline double _amount(double count, double threshold, bint binary) noexcept nogil
cdef Vectorised _sum_block(
    Amounts rule, Block block, Integers codes, Doubles weights, Doubles sums
) noexcept
cdef Vectorised _score_column(
    Amounts rule, Doubles values, Index count, double evidence, Doubles out
) noexcept nogil
cdef Index _sum_entries(Amounts rule, SparseGrid sums, Index row, Index klass, double weight) noexcept
cdef Vectorised _score_sparse(SparseJob job, Index start, Index stop) noexcept nogil
cdef inline void _score_lanes(
    SparseJob job, Index start, Index stop, Index klass, bint are_eight
) noexcept nogil
