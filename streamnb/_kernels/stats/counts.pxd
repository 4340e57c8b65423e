cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid, checked, doubles, integers
from streamnb._kernels.base.logmath cimport log_share
from streamnb._kernels.base.names cimport Names, checked_names

cdef Index entry_budget(Index classes) except -1

@cython.final
cdef class CountTable:
    cdef readonly Names names
    cdef Grid counts, totals
    cdef Index limit, sheddings
    cdef object _column_slots

    cdef void widen(self, Index classes)
    cdef Index slot_of(self, object name) except -1
    cdef void add(self, Index slot, Index klass, double weight) noexcept
    cdef void add_row(
        self, Index slot, Doubles weights, Integers classes, Index count, double factor
    ) noexcept
    cdef object slots_of_columns(self, object keys, object columns, bint add)
    cdef void add_log_shares(self, Index slot, double times, double smoothing, Doubles scores) noexcept
    cdef double count(self, object name, Index klass) except? -1
    cdef double share(self, object name, Index klass, double smoothing) except? -1
    cdef void shed(self)
    cdef inline double _weight_at(self, Index slot) noexcept
    cdef void rescale(self, double factor)
    cdef void absorb(self, CountTable other, object class_slots, double factor)
    cdef dict of_class(self, Index klass, double unit)
    cdef dict dump(self)
    cdef void restore(self, object stored)
