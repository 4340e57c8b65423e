cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.scoring.curve cimport Curve
from streamnb._kernels.scoring.score_counts cimport BINS, CELLS

@cython.final
cdef class Chances:
    cdef Curve curve
    cdef Index size, first_chosen
    cdef Index bins[CELLS]
    cdef double events[CELLS]
    cdef double chance[CELLS]
    cdef double spread[CELLS]
    # The blocks of the isotonic regression.
    cdef Index ends[BINS]
    cdef double labels[BINS]
    cdef double positives[BINS]
    cdef double sizes[BINS]

    cdef void observe(self, Doubles counts) noexcept
    cdef void calibrate(self, Doubles known, double total) noexcept
    cdef void _take(self, Doubles counts) noexcept
    cdef void _fit(self, Doubles known, bint is_chosen, double total, double count) noexcept
