cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.adagrad cimport Weights, adagrad_step
from streamnb._kernels.adaptive.opinions cimport MOST_EXPERTS, Opinions
from streamnb._kernels.base.grid cimport Grid, checked
from streamnb._kernels.base.logmath cimport best_of, softmax

cdef enum:
    BANDS = 8

cdef double _slope(Doubles scores, Doubles probabilities, Index classes, Index klass) noexcept
cdef void soften(Doubles scores, Doubles prior, Index classes, double doubt) noexcept

@cython.final
cdef class Stacker:
    cdef Opinions opinions
    cdef Grid weights, spreads, verdict
    cdef Doubles trusts
    cdef dict first_trust
    cdef double confidence
    cdef double slopes[MOST_EXPERTS]
    cdef double gains[MOST_EXPERTS]

    cdef void combine(self) noexcept
    cdef bint is_idle(self, Index expert) noexcept
    cdef void learn(self, Index outcome, double weight, bint is_changing) noexcept
    cdef void _lift(self, Index expert) noexcept
    cdef Vectorised _filter(self, double weight, double curvature, double drift) noexcept

@cython.final
cdef class Calibration:
    cdef Grid weights, scratch
    cdef Weights factors
    cdef Index band, size
    cdef double upper

    cdef void adjust(self, Doubles scores, Index size, double confidence) noexcept
    cdef void learn(self, Index klass, double weight) noexcept
