from libc.math cimport nextafter
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.limits cimport LARGEST_NUMBER
from streamnb._kernels.stats.buckets cimport *
from streamnb._kernels.stats.guards cimport *
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.transforms cimport *
from streamnb._kernels.stats.moments cimport MEAN, SQUARES, WEIGHT

cdef enum:
    FAR = 8
    FIRST = 3
    PART_SIZE = 4

cdef void trim_values(
    Trimmed out, Histogram histogram, Bucket buckets, double unit, Doubles parts
) noexcept
cdef void sum_values(Trimmed out, Histogram histogram, Bucket buckets) noexcept
cdef void trim_sizes(
    Trimmed out, Index kind, Bucket buckets, Index size, double unit, Doubles parts
) noexcept
cdef void sum_sizes(Trimmed out, Index kind, Bucket buckets, Index size) noexcept
cdef inline Guard _guard_of(Trimmed trimmed) noexcept
cdef inline void _read(Bucket bucket, Doubles part) noexcept
cdef inline void _read_sizes(Bucket bucket, Index kind, Doubles part) noexcept
cdef inline void _read_logs(Bucket bucket, Doubles part) noexcept
cdef inline void _take_sums(Trimmed out, double origin, double weight, double total, double squares) noexcept
cdef inline Index _first_negative(Bucket buckets, Index size) noexcept
cdef double _trim(Trimmed out, Doubles parts, Index count, double unit) noexcept
cdef inline double _edge(double value, double side) noexcept
cdef inline void _add_part(Doubles sums, Doubles part, double origin, double scale) noexcept
cdef inline bint _is_far(Doubles sums, double value, double weight, double unit, Guard guard) noexcept
cdef bint _is_stray(Trimmed out, double value, double weight, double most, double unit) noexcept
cdef inline void _drop(Trimmed out, double value, double weight) noexcept
cdef void _try_bulk(Trimmed out, Histogram histogram, double most, double unit, double rounding) noexcept
cdef void _sum_bulk(Trimmed out, Histogram histogram) noexcept
cdef inline void _keep_near(Guard guard) noexcept
cdef inline void _tighten(Guard guard, Trimmed moment) noexcept
