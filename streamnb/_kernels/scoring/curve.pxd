cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.scoring.score_counts cimport BINS, CELLS, HALF_BINS, STEP_BITS
from streamnb._kernels.stats.ldl cimport add_outer

cdef enum:
    CONSTANT, SQUASHED, LOG_ODDS, CHOSEN, TERMS

cdef enum:
    WIDTH = 5  # the terms, and what they are fitted to
    GROUP_BITS = 3  # eight neighbouring cells are fitted as one, which is quicker
    GROUPS = CELLS >> GROUP_BITS

ctypedef double Row[WIDTH]
ctypedef double Factor[WIDTH * WIDTH]

# The terms are sums over the labels until `fit` makes them means.
cdef struct GroupFields:
    double terms[WIDTH]
    double labels
    double positives
ctypedef GroupFields* Group

@cython.final
cdef class Curve:
    cdef GroupFields groups[GROUPS]
    cdef double weights[WIDTH]

    cdef void clear(self) noexcept
    cdef void add(self, Index cell, double labels, double positives) noexcept
    cdef void trust(self, Index cell, double labels) noexcept
    cdef void fit(self) noexcept
    cdef double chance(self, Index cell) noexcept
    cdef double _chance_of(self, Doubles terms) noexcept
    cdef double _improve(self, Index groups, bint is_first) noexcept
