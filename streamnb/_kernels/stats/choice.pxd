cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.stats.buckets cimport *
from streamnb._kernels.stats.guards cimport *
from streamnb._kernels.stats.histograms cimport Histograms
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.moments cimport MEAN, MOMENT_SIZE, SQUARES, WEIGHT, Moments
from streamnb._kernels.stats.studies cimport count_signs, only_size, trim, trimmed_for
from streamnb._kernels.stats.trimming cimport PART_SIZE

cdef double normal_reach(double log_count) noexcept
cdef bint is_skewed(Doubles moment, double low, double high, Guard guard) noexcept
cdef bint is_ordinary(Doubles moment, double low, double high, double reach, Guard guard) noexcept
cdef bint is_widened(Study study, Doubles moment, double unit) noexcept

@cython.final
cdef class Chooser:
    cdef Moments all_moments
    cdef Histograms all_histograms
    cdef Grid studies, parts
    cdef Index classes
    cdef double unit
    cdef Shape shape
    cdef Doubles moments
    cdef Histogram histograms
    cdef Bucket pool
    cdef Study own
    cdef GuardFields shared
    cdef Guard guard

    cdef void reserve(self, Index classes)
    cdef Index choose(self, Index field, Shape shape, Guard guards, double unit) except -1
    cdef Index _choose(self) except -1
    cdef bint _is_sparse(self, double zeros, double total) noexcept
    cdef bint _is_two_valued(self, double total) noexcept
    cdef Index _study(self, double total) except -1
    cdef Index _best_kind(self, double known, bint is_dense) noexcept
    cdef bint _is_ahead(self, double lead, double weight) noexcept
    cdef bint _has_enough(self, double known, double total) noexcept
    cdef double _only_size(self) noexcept
    cdef Index _find_zones(self, Index kind) noexcept
    cdef void _set_guard(self, Index klass, Guard guard) noexcept
