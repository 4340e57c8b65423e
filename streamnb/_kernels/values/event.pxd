cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.limits cimport LARGEST_NUMBER

cdef enum:
    NUMBER, CATEGORY, TEXT

@cython.final
cdef class Event:
    cdef Index size
    cdef list keys, values, wholes
    cdef Doubles numbers
    cdef Integers kinds, slots, parts
    cdef bint has_had_parts
    cdef object _memory

    cdef Index add_number(self, object key, double number) except -1
    cdef bint add_floats(self, object x, Positions position, double lowest, Pair other) except -1
    cdef Index add(self, object key, Index kind, object value) except -1
    cdef void group(self, object key, Index first)
    cdef void take(self, Event source, Index cell)
    cdef inline Index _append(self, object key, Index kind) except -1
    cdef void _grow(self)
