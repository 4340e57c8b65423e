cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.limits cimport LARGEST_NUMBER
from streamnb._kernels.base.grid cimport Grid, checked
from streamnb._kernels.adaptive.window cimport IS_LEVEL, Window, whole

cdef enum:
    MOST_WALKS = 16

cdef struct Node:
    double amount
    int link
    short test
    short is_level
ctypedef Node* Nodes

cdef struct Walk:
    Nodes nodes
    Index at
ctypedef Walk* Walks
ctypedef Walks Walking[MOST_WALKS]

cdef void descend(Walks walks, Index count, Doubles values) noexcept
cdef Index _side(Nodes split, double value) noexcept

@cython.final
cdef class Tree:
    cdef Window window
    cdef Grid memory, shares
    cdef Nodes nodes
    cdef Index size

    cdef void vote(self, Doubles values, Index at, double say, Doubles votes) noexcept
    cdef void tally(self, Index at, Index klass, double weight)
    cdef Index split(
        self, Index at, Index column, double threshold, bint is_level, double share
    ) except -1
    cdef Index add_nodes(self, Index count) except -1
