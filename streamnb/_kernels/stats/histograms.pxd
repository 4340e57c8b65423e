cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid, checked, doubles
from streamnb._kernels.base.limits cimport LARGEST_NUMBER
from streamnb._kernels.stats.buckets cimport *
from streamnb._kernels.stats.moments cimport MEAN, SQUARES, WEIGHT
from streamnb._kernels.values.event cimport NUMBER

cdef inline Index _hint_of(Index key) noexcept
cdef inline void _add_value(Bucket bucket, double value, double weight) noexcept
cdef inline void _add_sums(Bucket bucket, Bucket source, double factor) noexcept
cdef inline void _rescale(Bucket bucket, double factor) noexcept
cdef inline Bucket _bulk_of(Histogram histogram, double value) noexcept
cdef inline void _add_between(Histogram histogram, double value, double weight) noexcept
cdef inline void _add_to_range(Histogram histogram, double value, double weight) noexcept

@cython.final
cdef class Histograms:
    cdef Grid grid, pool
    cdef Index classes, count
    cdef bint is_full
    cdef int64_t unused[16]

    cdef Histogram at(self, Index field, Index klass) noexcept
    cdef Bucket buckets(self, Histogram histogram) noexcept
    cdef void reserve(self, Index fields, Index classes)
    cdef void add_row(
        self, Index klass, Integers fields, Integers kinds, Doubles values, Index count, double weight
    )
    cdef void add_normal(self, Histogram histogram, Doubles moment)
    cdef Bucket _find(self, Histogram histogram, double value) except NULL
    cdef void _enlarge(self, Histogram histogram)
    cdef void _take(self, Histogram ours, Histogram theirs, Bucket buckets, double factor)
    cdef void rescale(self, double factor)
    cdef void absorb(self, Histograms other, object class_slots, object field_slots, double factor)
    cdef dict dump(self)
    cdef void restore(self, object stored)
