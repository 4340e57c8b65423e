cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.limits cimport LARGEST_NUMBER
from streamnb._kernels.base.grid cimport doubles
from streamnb._kernels.values.table cimport BLOCK, Column

cdef enum:
    LINES = 3
    NARROW = 32

cdef Index cached_rows(Index width) noexcept
cdef Index _adjacent(list columns, Index first, Index most) except -1
cdef bint in_range(Doubles values, Index count, bint counts) noexcept nogil
cdef Vectorised _find_faults(Doubles values, Index count, int64_t signs, Integers faults) noexcept nogil

@cython.final
cdef class Block:
    cdef list columns
    cdef Doubles values
    cdef Index rows, width, height, step
    cdef Column _first
    cdef object _memory
    cdef Doubles _copy
    cdef bint _side_by_side

    cdef void load(self, Index start)
