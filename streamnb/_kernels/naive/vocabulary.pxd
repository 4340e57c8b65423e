cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid, checked
from streamnb._kernels.stats.counts cimport CountTable

cdef enum:
    WORD_WEIGHT, WORD_PURITY
    AT_ONCE = 32

cdef void add_pooled_shares(
    Doubles counts, Index step, Doubles totals, Index classes, double pull, Doubles scores, Index stride
) noexcept

@cython.final
cdef class Vocabulary:
    cdef CountTable table
    cdef Index sheddings
    cdef int64_t slots[AT_ONCE]
    cdef Grid margins
    cdef double purity, freedom

    cdef bint add(self, object word, Index klass, double weight) except -1
    cdef void absorb(self, CountTable other, object class_slots, double factor)
    cdef double weight(self) noexcept
    cdef list add_evidence(
        self, list tokens, Doubles events, double alpha, double unit, bint decays, Doubles work,
        Doubles scores
    )
    cdef void rescale(self, double factor)
    cdef dict dump(self)
    cdef void restore(self, object stored)
    cdef Index _fetch(self, list tokens, Index first) except -1
    cdef void _add_at(self, Index slot, Index klass, double weight) noexcept
    cdef double _mixing(self, double total) noexcept
    cdef double _dispersion(self, double total, double mixing) noexcept
    cdef Index _follow(self) except -1
    cdef void _recount(self)
