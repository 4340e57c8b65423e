cimport cython
from streamnb._kernels.naive.absences cimport Absences
from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.event cimport Event
from streamnb._kernels.logs cimport log_share
from streamnb._kernels.naive.words cimport MultinomialCore

@cython.final
cdef class BernoulliCore(MultinomialCore):
    cdef list absences

    cdef double _smoothing(self, Index klass) noexcept
    cdef void _expire(self)
