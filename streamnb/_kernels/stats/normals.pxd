from streamnb._kernels.base.c cimport *
from streamnb._kernels.stats.moments cimport MEAN, MOMENT_SIZE, SQUARES, WEIGHT, add_moment

cdef enum:
    CENTRE, HALF_PRECISION, LOG_HEIGHT, NORMAL_SIZE

cdef double robust_scale(Doubles moments, Index classes, double unit, Doubles scratch) noexcept
cdef inline double _robust_scale(Doubles moments, Index classes, double unit, Doubles scratch) noexcept
cdef bint fit_spreads(
    Doubles normals, Doubles moments, Index classes, double var_prior, double unit, Doubles scratch
) noexcept
cdef void fit_heights(Doubles normals, Index classes) noexcept
cdef void fit_normals(
    Doubles normals, Doubles moments, Index classes, double var_prior, double unit, Doubles scratch
) noexcept
cdef bint fit_flag(Doubles normals, Doubles moments, Index classes, double smoothing) noexcept
cdef double log_density(Doubles normal, double value) noexcept nogil
cdef void add_class_densities(Doubles normals, Index classes, double value, Doubles scores) noexcept
cdef Vectorised add_log_densities(Doubles normal, Doubles values, Index count, Doubles out) noexcept nogil
cdef double _select(Doubles values, Index count, Index rank) noexcept
