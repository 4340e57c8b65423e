cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.limits cimport LARGEST_NUMBER
from streamnb._kernels.adaptive.encoder cimport Encoder, is_counter
from streamnb._kernels.adaptive.example cimport CELL_WIDTH, FIELD, KIND, VALUE, Example
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.naive.mixed cimport NaiveCore
from streamnb._kernels.values.event cimport CATEGORY, NUMBER, Event
from streamnb._kernels.values.table cimport BLOCK, Column, Columns

cdef enum:
    UNREAD, NOTHING, ONE_CELL, OTHER
cdef enum:
    FOUND = CELL_WIDTH

@cython.final
cdef class RowReader:
    cdef NaiveCore core
    cdef Encoder encoder
    cdef Event event
    cdef Example example
    cdef list columns
    cdef Grid cells, sizes, numbers

    cdef bint read(self, Index row, Example example) except -1
    cdef void _read_block(self, Index start, Index count)
    cdef void _read_numbers(self, Column column, Index field, Index start, Index count) noexcept
    cdef void _read_values(self, Column column, Grid known, Index start, Index count)
    cdef void _read_value(self, Column column, Index row, Doubles found)
    cdef void _add(self, Index row, Index field, Index kind, double value) noexcept
