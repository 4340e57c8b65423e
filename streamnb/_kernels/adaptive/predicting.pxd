cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.change cimport Change
from streamnb._kernels.adaptive.rows cimport RowReader
from streamnb._kernels.adaptive.encoder cimport HAS_TEXT, OPEN_COLUMNS, WIDTH, Encoder, is_counter, is_unique
from streamnb._kernels.values.event cimport CATEGORY, NUMBER, Event
from streamnb._kernels.adaptive.example cimport Example
from streamnb._kernels.adaptive.experts.base cimport Expert
from streamnb._kernels.adaptive.experts.forest cimport Forest
from streamnb._kernels.adaptive.experts.ngrams cimport Ngrams
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.base.logmath cimport best_of
from streamnb._kernels.adaptive.window cimport CAPACITY, Window
from streamnb._kernels.naive.mixed cimport NaiveCore
from streamnb._kernels.adaptive.combiner cimport Combiner
from streamnb._kernels.adaptive.opinions cimport Opinions
from streamnb._kernels.adaptive.stacking cimport soften
from streamnb._kernels.adaptive.waiting cimport Waiting
from streamnb._kernels.values.reader cimport Reader
from streamnb._kernels.values.table cimport Columns, Table
from streamnb._kernels.adaptive.terms cimport Terms

cdef enum:
    YOUTH = 512  # while the window has no more events, every expert is asked
    AUDIT = 8  # an idle expert is tried on one event in so many

cdef class PredictingCore(NaiveCore):
    cdef Window window
    cdef Encoder encoder
    cdef Opinions opinions
    cdef Combiner combiner
    cdef Waiting waiting
    cdef Change change
    cdef bint was_heard, hid_future, is_awaited
    cdef list experts
    cdef Forest forest
    cdef Ngrams ngrams
    cdef Event lasting
    cdef Example example, consulted
    cdef int64_t consulted_at, prepared_at
    cdef Index skipped
    cdef Index consulted_fields
    cdef Grid stacked

    cdef Event _lasting(self, Event event)
    cdef bint _read(self, Event event) except -1
    cdef void _take_example(self)
    cdef void _place(self)
    cdef void _add_verdict(self, Doubles scores) noexcept
    cdef bint _needs_events(self) noexcept
    cdef void _consult(self, Event event)
    cdef void _doubt(self) noexcept
    cdef bint _hear(self, Index slot, bint is_asked) except -1
    cdef bint _is_idle(self, Index slot) noexcept
    cdef bint _audit(self) except -1
    cdef bint _hear_naive(self, Event event) except -1
    cdef Index _find_newcomer(self, Event event) except -2
    cdef void _back(self, Index newcomer) noexcept
