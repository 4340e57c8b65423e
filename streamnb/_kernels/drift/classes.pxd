cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.drift.change_test cimport BLOCK
from streamnb._kernels.drift.watch cimport Watch
from streamnb._kernels.drift.watch_classes cimport ClassWatch, RankWatch, ScoreWatch
from streamnb._kernels.drift.watch_levels cimport LONGEST_NAME

cdef enum:
    CLASSES = 256  # the most whose recall is watched
    SCORED = 8  # the most whose scores and ranking are

cdef object key_of(object label)

@cython.final
cdef class Classes:
    cdef public list watches
    cdef public Index labels, scored, guesses_until
    cdef dict index, keys
    cdef object first, second
    cdef ClassWatch first_watch, second_watch

    cdef object key(self, object label)
    cdef ClassWatch find(self, object label)
    cdef ClassWatch _look_up(self, object label)
    cdef ClassWatch _find_scored(self, object klass)
    cdef dict add_score(self, object klass, double score, bint is_paired, Index predicted, Index now, double rarity)
    cdef dict add_rank(self, object klass, double score, bint is_its, Index now, double rarity)
    cdef dict add_outcome(self, object label, bint wrong, Index now, double rarity)
    cdef bint _is_learning(self, ClassWatch watch, double before, double after)
    cdef bint _guesses(self)
    cdef void restart_scores(self)
    cdef void restart_falls(self)
    cdef void rewind(self, Index elapsed)
