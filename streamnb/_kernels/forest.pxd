cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.expert cimport Example, Expert
from streamnb._kernels.grid cimport Grid, checked
from streamnb._kernels.grower cimport Grower
from streamnb._kernels.memory cimport Memory
from streamnb._kernels.tree cimport Tree

@cython.final
cdef class Forest(Expert):
    cdef Memory memory
    cdef Grower grower
    cdef list trees
    cdef Grid mixes, sums
    cdef Index horizon, period, turn

    cdef void _replant(self, bint balanced)
