cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.values.event cimport Event
from streamnb._kernels.base.grid cimport doubles, integers
from streamnb._kernels.base.names cimport Names
from streamnb._kernels.values.reader cimport Reader, is_missing, shown

cdef enum:
    BLOCK = 256

@cython.final
cdef class Column:
    cdef readonly object key, array
    cdef readonly list values
    cdef readonly Index rows
    cdef Doubles floats
    cdef Integers codes
    cdef Index stride
    cdef bint plain
    cdef object _block

    cpdef object value(self, Index row)
    cdef Index put(self, Index row, Reader reader, Event event) except -1
    cdef Column coded(self)
    cdef Index span(self) except -1
    cdef object decoded(self, Index code)
    cdef Integers block_codes(self, Index start, Index span) except NULL
    cdef tuple as_labels(self, Doubles weights)
    cdef void gather(self, Index start, Index count, Doubles out, Index step) noexcept nogil

cdef class Table:
    cdef readonly Index rows, positions

    cdef void fill(self, Index row, Reader reader, Event event)

@cython.final
cdef class Columns(Table):
    cdef readonly list columns

@cython.final
cdef class SparseRows(Table):
    cdef readonly object keys
    cdef readonly Index width
    cdef Integers starts
    cdef int* indices
    cdef bint holds_bools
    cdef Doubles numbers
    cdef tuple _arrays
