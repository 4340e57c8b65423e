cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.arrays cimport Counts, Floats, checked_as
from streamnb._kernels.adaptive.example cimport CELL_WIDTH, FIELD, KIND, VALUE, Example
from streamnb._kernels.adaptive.experts.base cimport Expert
from streamnb._kernels.adaptive.experts.replay_buffer cimport ReplayBuffer
from streamnb._kernels.adaptive.hashing cimport Random, key_of_pair
from streamnb._kernels.adaptive.window cimport Window
from streamnb._kernels.base.grid cimport Grid, checked, doubles
from streamnb._kernels.base.logmath cimport best_of, softmax
from streamnb._kernels.values.event cimport TEXT

cdef enum:
    SLOTS = 1048576
    LISTED = 32768

cdef struct Gram:
    Index slot
    double amount
ctypedef Gram* Grams

@cython.final
cdef class Ngrams(Expert):
    cdef Window window
    cdef ReplayBuffer replay_buffer
    cdef Example recalled
    cdef Random random
    cdef object weight_array, count_array
    cdef Floats weights
    cdef Counts counts
    cdef Grid listed, errors, logs
    cdef Grams grams
    cdef Index size
    cdef bint knows_a_word
    cdef double texts, usual_strangeness

    cdef double doubt(self, Index klass) noexcept
    cdef void _replay(self, Example example)
    cdef void _allocate(self)
    cdef void _list(self, Example example, bint with_pieces)
    cdef Index _note(self, double key, double amount) noexcept
    cdef Vectorised _add_weights(self, Doubles scores) noexcept
    cdef double _unexplained(self, Index klass) noexcept
    cdef void _step(self, Index klass, double weight) noexcept
