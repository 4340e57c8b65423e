cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.arrays cimport checked_as
from streamnb._kernels.adaptive.example cimport Example
from streamnb._kernels.adaptive.hashing cimport Random
from streamnb._kernels.adaptive.opinions cimport Opinions, Record, Records
from streamnb._kernels.adaptive.stacking cimport Calibration, Stacker
from streamnb._kernels.base.grid cimport Grid, doubles
from streamnb._kernels.base.logmath cimport softmax

cdef struct Lesson:
    Record record
    float say
    int outcome
ctypedef Lesson* Lessons

@cython.final
cdef class Combiner:
    cdef Opinions opinions
    cdef Stacker quick, full
    cdef Calibration calibration
    cdef Grid stacked
    cdef list corrections
    cdef object lesson_array
    cdef Lessons lessons
    cdef int64_t lesson_count
    cdef Random random

    cdef void add_classes(self, Index classes)
    cdef Stacker stacker(self)
    cdef bint is_idle(self, Index expert) noexcept
    cdef void conclude(self)
    cdef void find_errors(self, Example example)
    cdef void learn(self, Index outcome, double say, bint is_changing)
    cdef void learn_late(self, Records record, Index outcome, double say, bint is_grouped)
