from streamnb._kernels.base.c cimport *
from streamnb._kernels.stats.buckets cimport exponent_of, mantissa_of
from streamnb._kernels.stats.moments cimport MEAN, MOMENT_SIZE, SQUARES, WEIGHT, add_moment
from streamnb._kernels.semi.pairs cimport PAIR_SIZE, PAIR_WEIGHT, Pairs

cdef enum:
    INFORMATION, FREEDOM, EVENTS
    AT_ONCE = 32
ctypedef double ByClass[AT_ONCE]

cdef double information_of_numbers(
    Pairs pairs, Index first, Index second, Doubles correlations, double unit
) noexcept
cdef double information_of_levels(Pairs pairs, Index first, Index second, double unit) noexcept
cdef double information_of_number_by_level(Pairs pairs, Index number, Index parent, double unit) except? -1
cdef double _beyond_chance(double information, double freedom, double events) noexcept
cdef Vectorised _add_classes(Pairs pairs, Index first, Index second, Index start, Doubles sums) noexcept
cdef inline double _log(double value) noexcept
