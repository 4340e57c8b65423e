from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core, check_weight
from streamnb._kernels.logs cimport best_of, softmax

cdef class EventCalls:
    cdef public Core _core

    cdef Core held(self)
    cdef dict _scores(self, object x, bint normalise)
