cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.base.logmath cimport best_of

cdef enum:
    NAMED = 3
    OUTCOMES = 4
    MOST_EXPERTS = 14
    HEADER_SIZE = 20

cdef struct Record:
    int64_t clock
    unsigned short spoke
    unsigned short outcomes
    unsigned short classes[NAMED]
    short rest
    short scores[MOST_EXPERTS * NAMED]
ctypedef Record* Records

cdef Index size_of(Records record) noexcept
cdef bint read_record(bytes packed, Records record) noexcept

@cython.final
cdef class Opinions:
    cdef Grid scores, spoke
    cdef Index size
    cdef bint is_hard, has_rest
    cdef double rest
    cdef Index named[NAMED]
    cdef Index experts[MOST_EXPERTS]

    cdef void begin(self) noexcept
    cdef void hear(self, Index expert, bint spoke) noexcept
    cdef Index outcome_of(self, Index klass) noexcept
    cdef Index choice(self, Index expert) noexcept
    cdef bytes pack(self, Doubles probabilities, int64_t clock)
    cdef void unpack(self, Records record) noexcept
    cdef void _name_likeliest(self, Doubles probabilities, Records record) noexcept
    cdef bint fits(self, Records record) noexcept
