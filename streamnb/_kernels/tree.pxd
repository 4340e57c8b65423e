cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.grid cimport Grid, checked
from streamnb._kernels.memory cimport COLUMN_WIDTH, IS_LEVEL, Memory, whole

cdef enum:
    TEST, LINK, AMOUNT, SHARE, NODE_WIDTH
cdef enum:
    WITNESS = SHARE

@cython.final
cdef class Tree:
    cdef Memory memory
    cdef Grid nodes
    cdef Index size, leaf, depth

    cdef void vote(self, Doubles values, Index at, double say, Doubles votes) noexcept
    cdef double weight_of(self, Index at, Index klass) noexcept
    cdef void tally(self, Index at, Index klass, double weight)
    cdef Index split(self, Index at, Index column, double threshold, double share) except -1
    cdef void move_leaf(self, Doubles head, Index target)
    cdef Index add_nodes(self, Index count) except -1
