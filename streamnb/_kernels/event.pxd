cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.grid cimport integers

cdef enum:
    NUMBER, CATEGORY, TEXT

@cython.final
cdef class Event:
    cdef Index size
    cdef list keys, values
    cdef Doubles numbers
    cdef Integers kinds, slots
    cdef object _memory

    cdef void add_number(self, object key, double number)
    cdef void add(self, object key, Index kind, object value)
    cdef void take(self, Event source, Index cell)
    cdef Index _append(self, object key, Index kind) except -1
    cdef void _grow(self)
