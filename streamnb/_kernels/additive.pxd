from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.event cimport Event
from streamnb._kernels.grid cimport Grid, doubles, integers
from streamnb._kernels.names cimport Names
from streamnb._kernels.table cimport BLOCK, Column, Columns, Table, in_range

cdef class Additive(Core):
    cdef Additive blank(self)
    cdef bint takes_numbers(self, object key) except -1
    cdef void learn_numbers(self, object key, Doubles values, Doubles weights, Integers ends)
    cdef void score_numbers(self, object key, Doubles values, Index count, Doubles out, Index stride)

    cdef bint suits_columns(self, Table table) except -1
    cdef void learn_columns(self, Table table, Integers codes, Doubles weights)
    cdef void score_columns(self, Table table, Doubles out)
    cdef tuple _split(self, Columns table)
    cdef void _check(self, object key, Doubles values, Index count)
    cdef void _learn_cell(self, Index klass, double weight)
    cdef Doubles _score_cell(self) except NULL
    cdef void _tally(self, Column column, Index start, Integers codes, Doubles weights, Grid sums)
    cdef void _look_up(self, Column column, Index start, Doubles out, Grid evidence)

cdef void _sort_by_class(
    Integers codes, Doubles weights, Index count, Index classes, Integers order, Integers ends
) noexcept
