cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.hashing cimport Random
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.base.logmath cimport best_of
from streamnb._kernels.adaptive.window cimport (
    CAPACITY, CLASS, COLUMN_WIDTH, IS_LEVEL, ROW_WIDTH, STRIDE, WEIGHT, Window,
)
from streamnb._kernels.adaptive.experts.tree cimport Tree

cdef enum:
    SAMPLE = 48
    MAX_DEPTH = 32

cdef Index _goes_right(double value, double threshold, bint is_level) noexcept

@cython.final
cdef class Grower:
    cdef Window window
    cdef Random random
    cdef Grid shares, local_slots
    cdef int64_t rows[CAPACITY]
    cdef short classes[CAPACITY]
    cdef short sample[SAMPLE]
    cdef short ends[SAMPLE + 1]
    cdef double n_log_n[SAMPLE + 1]
    cdef Index sample_kinds, column
    cdef double threshold, total
    cdef bint is_level

    cdef bint grow(self, Tree tree) except -1
    cdef void _branch(self, Tree tree, Index node, Integers rows, Index count, Index depth)
    cdef bint _is_mixed(self, Integers rows, Index count) noexcept
    cdef void _estimate(self, Integers rows, Index count, Index step, Index depth) noexcept
    cdef void _make_leaf(self, Tree tree, Index node, Index depth)
    cdef bint _choose_split(self, Integers rows, Index count) noexcept
    cdef bint _draw_split(self, Index row, Index rival) noexcept
    cdef void _draw_sample(self, Integers rows, Index count) noexcept
    cdef double _gain(self) noexcept
    cdef Index _partition(self, Integers rows, Index count) noexcept
