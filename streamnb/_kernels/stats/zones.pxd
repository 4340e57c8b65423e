from streamnb._kernels.base.c cimport *
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.transforms cimport *
from streamnb._kernels.stats.moments cimport MOMENT_SIZE, WEIGHT
from streamnb._kernels.stats.normals cimport CENTRE, HALF_PRECISION, LOG_HEIGHT, NORMAL_SIZE

cdef enum:
    NO_ZONE = -1

cdef void wild_shares(Doubles shares, Doubles kept, Index classes, double unit) noexcept
cdef Index zone_of(Shape shape, double value) noexcept
cdef double shaped(Shape shape, double value) noexcept
cdef Index place(Shape shape, double value, Doubles point) noexcept
cdef void add_shaped_column(
    Shape shape, Doubles terms, Doubles normals, Index classes, Doubles values, Index count,
    Doubles out, Index stride, Doubles scratch
) noexcept nogil
cdef inline double _zone(Shape shape, Index kind, double value) noexcept nogil
cdef inline double _shaped(Shape shape, Index kind, double value) noexcept nogil
cdef Vectorised _place_all(Shape shape, Doubles values, Index count, Doubles zones, Doubles points) noexcept nogil
cdef inline void _place_as(
    Shape shape, Index kind, Doubles values, Index count, Doubles zones, Doubles points
) noexcept nogil
cdef Vectorised _add_placed(
    Doubles terms, Doubles normal, Doubles zones, Doubles points, Index count, Doubles out
) noexcept nogil
