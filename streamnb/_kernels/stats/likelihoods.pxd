cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.stats.buckets cimport exponent_of, mantissa_of
from streamnb._kernels.stats.normals cimport *

cdef enum:
    BY_PRODUCT = 1
    HEADER = 2
    MOST_POINTS = 64

@cython.final
cdef class Likelihoods:
    cdef Index classes
    cdef bint has_shares
    cdef Grid shares, sums, logs
    cdef Doubles rows[MOST_POINTS]
    cdef double points[MOST_POINTS]

    cdef void reserve(self, Index classes)
    cdef void start(self) noexcept
    cdef void add_to(self, Doubles scores, Index listed) noexcept

cdef inline double _log(double value, Doubles last) noexcept
cdef Vectorised _sum_all(Likelihoods listed, Index count) noexcept
cdef inline void _sum_classes(Likelihoods listed, Index count, Index first, Index width) noexcept
