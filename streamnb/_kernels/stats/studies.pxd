from streamnb._kernels.base.c cimport *
from streamnb._kernels.stats.buckets cimport *
from streamnb._kernels.stats.guards cimport *
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.trimming cimport sum_sizes, sum_values, trim_sizes, trim_values

cdef Trimmed trimmed_for(Study study, Index kind) noexcept
cdef bint follow(Study study, Histogram histogram, Bucket pool, Index kind) noexcept
cdef void count_signs(Study study, Histogram histogram, Bucket pool) noexcept
cdef void trim(
    Study study, Histogram histogram, Bucket pool, double budget, double unit, bint with_values,
    Doubles parts
) noexcept
cdef double only_size(Study study, Histogram histogram, Bucket pool, Guard guard) noexcept
cdef inline bint _note_changes(Study study, Histogram histogram, Bucket pool) noexcept
cdef inline void _sum_signs(Study study, Bucket buckets, Index size) noexcept
cdef inline double _misfit(Study study, Index kind) noexcept
cdef inline bint _has_spread(Study study) noexcept
cdef void _set_gains(Study study, Guard guard) noexcept
cdef inline double _total_gain(Study study, double gain) noexcept
