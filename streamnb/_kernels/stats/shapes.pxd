cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.stats.buckets cimport *
from streamnb._kernels.stats.choice cimport Chooser, is_widened
from streamnb._kernels.stats.guards cimport *
from streamnb._kernels.stats.histograms cimport Histograms
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.transforms cimport *
from streamnb._kernels.stats.likelihoods cimport BY_PRODUCT, HEADER, Likelihoods
from streamnb._kernels.stats.moments cimport MEAN, MOMENT_SIZE, SQUARES, WEIGHT, Moments
from streamnb._kernels.stats.normals cimport CENTRE, HALF_PRECISION, NORMAL_SIZE, fit_spreads
from streamnb._kernels.stats.studies cimport follow, trimmed_for
from streamnb._kernels.stats.trimming cimport FAR
from streamnb._kernels.stats.zones cimport place, wild_shares
from streamnb._kernels.values.event cimport NUMBER, Event

@cython.final
cdef class Shapes:
    cdef Moments moments
    cdef Histograms histograms
    cdef Chooser chooser
    cdef Grid grid, terms, guards, kept, zeros, scratch
    cdef Index classes, guarded
    cdef double alpha, var_prior

    cdef Shape at(self, Index field) noexcept
    cdef Doubles moments_of(self, Index field) noexcept
    cdef Trimmed trimmed(self, Index field, Index klass) noexcept
    cdef void reserve(self, Index fields, Index classes)
    cdef void note(self, Event event, Index klass, double weight) noexcept
    cdef void release(self, Shape shape) noexcept
    cdef void release_all(self) noexcept
    cdef Index fit(self, Index field, Doubles row, double unit) except -1
    cdef void impose(self, Shape shape, Index kind) noexcept
    cdef double weigh(self, Index field, double value, Likelihoods likelihoods, Doubles scores) noexcept
    cdef void weigh_zero(self, Index field, double unit, Likelihoods likelihoods, Doubles scores) noexcept
    cdef double add_zone(self, Index field, double value, Doubles scores) noexcept
    cdef void fit_terms(self, Index field) noexcept
    cdef inline Study _studies(self, Shape shape) noexcept
    cdef inline Doubles _moments(self, Index field) noexcept
    cdef inline Histogram _histograms(self, Index field) noexcept
    cdef inline bint _follow(self, Index field, Index first, Index stop) noexcept
    cdef Index _choose(self, Index field, double unit) except -1
    cdef inline void _keep(self, Index field, Index first, Index stop) noexcept
    cdef void _set_fences(self, Index field, Doubles normals) noexcept
    cdef void _add_terms(self, Index field, Index zone, Doubles scores, Index step) noexcept
    cdef inline void _multiply(self, Doubles shares, Likelihoods likelihoods, Doubles scores) noexcept
    cdef inline bint _is_evidence(self, Shape shape, Index zone) noexcept
    cdef Doubles _shares(self, Index field, Index zone, double unit) noexcept
    cdef inline double _sign_share(self, Index field, Index klass, Index zone, double unit) noexcept

cdef inline Index _signs_of(Shape shape) noexcept
