cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.drift.change_test cimport BLOCK, ChangeTest
from streamnb._kernels.drift.watch cimport Watch

cdef enum:
    FEW = 4  # labels in a block: a rare class has few to give
    LONGEST_FALL = 192  # such blocks in the longest window
    RIVALS = 32  # the latest scores of other classes' events, among which a score is ranked

cdef class MeanWatch(Watch):
    cdef public ChangeTest test
    cdef public double total, squares

    cdef bint count(self, double score, Index now) noexcept
    cdef void restart(self) noexcept
    cdef void rewind(self, Index elapsed)
    cdef dict conclude(self, str change, Index window, Index now)

cdef class FallWatch(MeanWatch):
    cdef dict review(self, str change, double share, double least, Index now, double rarity)

cdef class RankWatch(FallWatch):
    cdef public double rivals[RIVALS]
    cdef public Index others, ranked_at

    cdef bint add(self, double score, bint is_its, Index now) noexcept

cdef class ScoreWatch(MeanWatch):
    cdef public double lowest, highest

    cdef bint add(self, double score, Index now) noexcept
    cdef dict review(self, Index predicted, Index now, double rarity)

@cython.final
cdef class ClassWatch:
    cdef public str name
    cdef public Index labels, hits
    cdef public FallWatch recall
    cdef public RankWatch ranking
    cdef public ScoreWatch scores
