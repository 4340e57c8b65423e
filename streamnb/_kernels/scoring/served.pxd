cimport cython
from streamnb._kernels.base.c cimport *

@cython.final
cdef class Served(dict):
    cdef object choice
    cdef readonly object label
    cdef double confidence, probability, share
    cdef double scores[2]
    cdef Index majority, previous, flagged, event
    cdef bint answered, is_held, is_chosen
    cdef bytes shares, chances, opinions
    cdef list classes
    cdef dict complete
    cdef public object id, kept, reasons

    cdef void answer(self, object probabilities, object prediction, list ranked)
    cdef void take(self, object probabilities)
    cdef void choose(self, object klass)
    cdef void look_up(self, list ranked)
