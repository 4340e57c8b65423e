cimport cython
from streamnb._kernels.values.block cimport NARROW, Block
from streamnb._kernels.base.c cimport *
from streamnb._kernels.values.event cimport NUMBER, Event
from streamnb._kernels.base.grid cimport Grid, checked

cdef enum:
    WEIGHT, MEAN, SQUARES, MOMENT_SIZE

cdef void add_moment(Doubles moment, double weight, double mean, double squares) noexcept
cdef inline void _add_one(
    Doubles moment, Index step, double before, double weight, double share, double value
) noexcept
cdef Vectorised add_row_moments(Block block, Integers codes, Doubles weights, Doubles sums) noexcept
cdef inline void _pool_rows(
    Block block, Integers codes, Doubles weights, Doubles sums, Index step
) noexcept
cdef inline void _pool(Doubles moment, Index step, double weight, double mean, double squares) noexcept
cdef dict describe_moment(Doubles moment, double unit)

@cython.final
cdef class Moments:
    cdef Grid grid
    cdef Index classes

    cdef Doubles at(self, Index row, Index klass) noexcept
    cdef Index add_numbers(self, Event event, Index klass, double weight) noexcept
    cdef void reserve(self, Index rows, Index classes)
    cdef void rescale(self, double factor)
    cdef void absorb(self, Moments other, object class_slots, object row_slots, double factor)
    cdef object dump(self)
    cdef void restore(self, object stored)
