cimport cython
from streamnb._kernels.values.block cimport LINES, Block, cached_rows, in_range
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.jobs cimport Job
from streamnb._kernels.base.limits cimport LARGEST_NUMBER
from streamnb._kernels.model.core cimport Core
from streamnb._kernels.values.event cimport Event
from streamnb._kernels.base.grid cimport Grid, doubles, integers
from streamnb._kernels.base.names cimport Names
from streamnb._kernels.values.table cimport BLOCK, Column, Columns, Table

cdef class ColumnBatchCore(Core):
    cdef ColumnBatchCore blank(self)
    cdef bint takes_numbers(self, object key) except -1
    cdef void sum_block(self, Block block, Integers codes, Doubles weights, Doubles sums)
    cdef void learn_sums(self, object key, Index klass, Doubles sums, Index step)
    cdef void follow_columns(self, Table table, Doubles weights)
    cdef void fit_numbers(self, object key, Doubles terms)
    cdef void score_numbers(
        self, Doubles terms, Doubles values, Index count, Doubles out, Index stride
    ) noexcept nogil

    cdef bint suits_columns(self, Table table) except -1
    cdef void learn_columns(self, Table table, Integers codes, Doubles weights)
    cdef void score_columns(self, Table table, Doubles out)
    cdef tuple _split(self, Columns table)
    cdef void _learn_numbers(self, Block block, Index rows, Integers codes, Doubles weights)
    cdef void _score_numbers(self, list columns, Index rows, Doubles out)
    cdef void _score_others(self, list columns, Index rows, Doubles out)
    cdef Index _scratch_width(self) noexcept
    cdef void _check(self, object key, double number)
    cdef void _learn_cell(self, Index klass, double weight)
    cdef Doubles _score_cell(self) except NULL
    cdef void _tally(self, Column column, Index start, Integers codes, Doubles weights, Grid sums)
    cdef void _look_up(self, Column column, Index start, Grid evidence, Doubles sums)

@cython.final
cdef class NumbersJob(Job):
    cdef ColumnBatchCore core
    cdef list columns
    cdef Borrowed* items
    cdef Grid terms, values
    cdef Doubles out, matrix
    cdef Index rows
    cdef bint are_counts, has_faults

cdef Index _add_known(
    Integers codes, Index first, Index count, Doubles evidence, Index width, Doubles sums
) noexcept
