cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.example cimport Example
from streamnb._kernels.adaptive.experts.base cimport Expert
from streamnb._kernels.base.grid cimport Grid, checked
from streamnb._kernels.adaptive.experts.grower cimport Grower
from streamnb._kernels.adaptive.window cimport Window
from streamnb._kernels.adaptive.experts.tree cimport MOST_WALKS, Tree, Walk, descend

@cython.final
cdef class Forest(Expert):
    cdef Window window
    cdef Grower grower
    cdef list trees
    cdef Grid mixes, sums
    cdef Walk walks[MOST_WALKS]
    cdef Index turn, grown
    cdef double due

    cdef bint voted_for(self, Index klass) noexcept
    cdef void _grow(self)
    cdef void _replant(self)
