cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport doubles
from streamnb._kernels.scoring.calibration cimport Chances
from streamnb._kernels.scoring.score_counts cimport BINS, ScoreCounts

cdef enum:
    WEIGHT, VALUE, LABEL_VARIANCE, EVENT_VARIANCE, EXCESS, FIGURE

cdef enum:
    ROC_AUC = 0
    PRECISION = 5
    RECALL = 10
    METRICS = 3
    VIEW = 15

ctypedef double View[VIEW]
ctypedef double Figure[FIGURE]

cdef void _assess(Chances cells, double total, Doubles view) noexcept
cdef void _rank(Chances cells, double positives, double negatives, Doubles figure) noexcept
cdef void _put(Doubles figure, Doubles out) noexcept
