cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.adaptive.expert cimport Example, Expert
from streamnb._kernels.grid cimport Grid, checked
from streamnb._kernels.adaptive.grower cimport Grower
from streamnb._kernels.adaptive.memory cimport Memory
from streamnb._kernels.adaptive.tree cimport MOST_WALKS, NODE_WIDTH, TEST, Tree, Walk, descend

@cython.final
cdef class Forest(Expert):
    cdef Memory memory
    cdef Grower grower
    cdef list trees
    cdef Grid mixes, sums
    cdef Walk walks[MOST_WALKS]
    cdef Index horizon, period, turn, grown

    cdef bint voted_for(self, Index klass) noexcept
    cdef void _replant(self, bint balanced)
