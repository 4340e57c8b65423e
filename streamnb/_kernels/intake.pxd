cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.dates cimport is_date
from streamnb._kernels.event cimport Event
from streamnb._kernels.grid cimport integers
from streamnb._kernels.reader cimport AS_FOUND, Reader
from streamnb._kernels.table cimport Column

cdef enum:
    UNREAD = -2
    LEFT_OUT = -1
    MOST_DATED = 100

cdef void put_value(object key, object value, Reader reader, Event event, dict dated)

@cython.final
cdef class Feed:
    cdef Column column
    cdef Reader reader
    cdef dict dated
    cdef Event known
    cdef Integers cells
    cdef object _cells

    cdef Index put(self, Index row, Event event) except -1
