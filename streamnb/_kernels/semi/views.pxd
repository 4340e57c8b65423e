cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid, checked
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.transforms cimport *
from streamnb._kernels.stats.moments cimport MOMENT_SIZE, SQUARES, WEIGHT, Moments, add_moment
from streamnb._kernels.stats.shapes cimport Shapes
from streamnb._kernels.stats.trimming cimport FAR
from streamnb._kernels.stats.zones cimport shaped

cdef enum:
    TRANSFORM, WAITED, WIDTH
cdef enum:
    PLAIN, LOGGED, ROOTED
cdef enum:
    EVERY_CLASS = -1
    NO_CLASS = -2

@cython.final
cdef class Views:
    cdef Shapes shapes
    cdef Grid grid
    cdef Moments taken

    cdef void reserve(self, Index fields, Index classes)
    cdef double transform(self, Index field) noexcept
    cdef bint is_current(self, Index field) noexcept
    cdef double asked(self, Index field, double value) noexcept
    cdef double take(self, Index field, Index klass, double value, double weight) noexcept
    cdef Index review(self, Index field, double unit) noexcept
    cdef void restart(self, Index field, Index klass) noexcept
    cdef void switch(self, Index field) noexcept
    cdef list absorb(self, Views other, object class_slots, object field_slots, double factor)
    cdef dict dump(self)
    cdef void restore(self, object stored)
    cdef inline double _wanted(self, Index field) noexcept
    cdef double _weight(self, Index field) noexcept
