from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.event cimport Event
from streamnb._kernels.grid cimport Grid, doubles, integers
from streamnb._kernels.names cimport Names
from streamnb._kernels.table cimport Column, Columns, Table

cdef enum:
    BLOCK = 1024

cdef class Additive(Core):
    cdef Additive blank(self)
    cdef bint takes_numbers(self, object key) except -1
    cdef void check_numbers(self, object key, Doubles values, Index count)
    cdef void learn_numbers(self, object key, Doubles values, Doubles weights, Integers ends)
    cdef void score_numbers(self, object key, Doubles values, Index count, Doubles out, Index stride)

    cdef bint suits_columns(self, Table table) except -1
    cdef void learn_columns(self, Table table, Integers codes, Doubles weights)
    cdef void score_columns(self, Table table, Doubles out)
    cdef void learn_field(self, Index klass, double weight)
    cdef Doubles score_field(self) except NULL
    cdef tuple _split(self, Columns table)
    cdef void _learn_numeric(self, list columns, Index rows, Integers codes, Doubles weights)
    cdef void _learn_values(self, Column column, Integers codes, Doubles weights)
    cdef void _score_values(self, Column column, Doubles out)
