cimport cython
from streamnb._kernels.c cimport *
from streamnb._kernels.adaptive.change cimport Change
from streamnb._kernels.core cimport Core
from streamnb._kernels.adaptive.effects cimport Effects
from streamnb._kernels.adaptive.encoder cimport HAS_TEXT, OPEN_COLUMNS, WIDTH, Encoder
from streamnb._kernels.event cimport NUMBER, Event
from streamnb._kernels.adaptive.expert cimport Example, Expert
from streamnb._kernels.adaptive.forest cimport Forest
from streamnb._kernels.adaptive.gaussians cimport Gaussians
from streamnb._kernels.grid cimport Grid, checked
from streamnb._kernels.adaptive.grower cimport Grower
from streamnb._kernels.logs cimport best_of
from streamnb._kernels.adaptive.memory cimport CAPACITY, Memory
from streamnb._kernels.naive.mixed cimport NaiveCore
from streamnb._kernels.adaptive.neighbours cimport Neighbours
from streamnb._kernels.adaptive.pool cimport Calibration, Opinions, Pool
from streamnb._kernels.reader cimport Reader
from streamnb._kernels.table cimport Table
from streamnb._kernels.adaptive.terms cimport Terms

cdef enum:
    PRIOR, NAIVE, FOREST, RECENT_FOREST, EFFECTS, NEIGHBOURS, COVARIANCE, VOICES

@cython.final
cdef class AdaptiveCore(NaiveCore):
    cdef Memory memory
    cdef Encoder encoder
    cdef Opinions opinions
    cdef Pool quick, full
    cdef Calibration calibration
    cdef Change change
    cdef bint was_heard, was_hard, hid_future
    cdef list experts
    cdef Forest forest
    cdef Example example, consulted
    cdef int64_t consulted_at
    cdef Grid pooled
    cdef double mean_weight, surprise
    cdef Index last_class, consulted_fields

    cdef void _consult(self, Event event)
    cdef bint _hear(self, Index voice, bint is_asked) except -1
    cdef bint _is_idle(self, Index voice) noexcept
    cdef Index _review(self, Index klass, double say) except -1
    cdef Index _choice(self, Index voice) noexcept
    cdef void _refit(self)
    cdef bint _hear_naive(self, Event event) except -1
    cdef Index _find_newcomer(self, Event event) except -2
    cdef void _back(self, Index newcomer) noexcept
    cdef void _find_prior(self, Example example)
    cdef void _weigh(self, Example example, double weight) noexcept
