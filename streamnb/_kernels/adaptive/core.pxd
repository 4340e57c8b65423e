cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.example cimport Example
from streamnb._kernels.adaptive.experts.base cimport Expert
from streamnb._kernels.adaptive.opinions cimport Record, read_record
from streamnb._kernels.adaptive.predicting cimport AUDIT, PredictingCore
from streamnb._kernels.adaptive.window cimport CAPACITY
from streamnb._kernels.base.grid cimport checked
from streamnb._kernels.base.logmath cimport best_of
from streamnb._kernels.model.core cimport Core
from streamnb._kernels.naive.mixed cimport NaiveCore
from streamnb._kernels.values.event cimport Event
from streamnb._kernels.values.reader cimport Reader
from streamnb._kernels.values.table cimport Table

@cython.final
cdef class AdaptiveCore(PredictingCore):
    cdef Record record
    cdef bint is_late
    cdef double mean_weight, surprise
    cdef Index last_class

    cdef Index _review(self, Example example, bint is_repeat) except -1
    cdef bint _recall(self, bytes served) noexcept
    cdef void _prepare_late(self)
    cdef void _refit(self)
    cdef void _weigh(self, Example example, double weight) noexcept
