from streamnb._kernels.base.c cimport *
from streamnb._kernels.model.core cimport Core
from streamnb._kernels.stats.counts cimport CountTable
from streamnb._kernels.values.event cimport NUMBER, Event
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.semi.joint cimport Joint, member_limit
from streamnb._kernels.base.logmath cimport log_share
from streamnb._kernels.stats.moments cimport WEIGHT
from streamnb._kernels.naive.robust cimport RobustCore
from streamnb._kernels.semi.views cimport EVERY_CLASS, LOGGED, NO_CLASS, PLAIN, Views
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.transforms cimport *
from streamnb._kernels.stats.normals cimport NORMAL_SIZE, fit_normals, log_density, robust_scale
from streamnb._kernels.values.reader cimport Reader
from streamnb._kernels.values.table cimport Table

cdef class DependentCore(RobustCore):
    cdef Grid fitted, points
    cdef Views views

    cdef void restart(self, Index field, Index klass)
    cdef void change_view(self, Index field, Index klass)
    cdef void place(self, Event event)
    cdef void take_points(self, Event event, Index klass, double weight)
    cdef bint is_read_by_words(self, Event event, Index cell) noexcept
    cdef void absorb_dependencies(self, Core other, object class_slots, object field_slots, double factor)
    cdef void renew(self)
    cdef void add_sign_share(self, Index field, double value, Doubles scores)
    cdef double scale_of(self, Index field) except -1
    cdef void add_number_given(self, Doubles moments, double value, Doubles scores) noexcept
    cdef void add_level_given(self, Doubles counts, Doubles totals, Index levels, Doubles scores) noexcept
    cdef void add_number_share(self, Index field, Doubles scores)
    cdef bint has_numbers(self, Index field) noexcept
    cdef void add_levels_share(self, Index field, Doubles weights, Index size, Doubles scores)

cdef class PairedCore(DependentCore):
    cdef Joint joint
    cdef Grid coded_weights

    cdef Joint new_joint(self, Index limit)
    cdef void add_unpaired(self, Event event, Doubles scores)
    cdef void add_member_share(self, Index member, Doubles scores)
    cdef object key_of(self, Index member)
