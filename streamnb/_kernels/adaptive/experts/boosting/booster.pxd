cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.arrays cimport Floats, Octets, checked_as
from streamnb._kernels.adaptive.example cimport MAX_COLUMNS, Example
from streamnb._kernels.adaptive.experts.base cimport Expert
from streamnb._kernels.adaptive.experts.boosting.binning cimport BINS
from streamnb._kernels.adaptive.experts.boosting.history cimport MOST_CLASSES, PAIRS, History
from streamnb._kernels.adaptive.experts.boosting.splitter cimport DEPTH, LEAVES, Splits, Splitter, Sums
from streamnb._kernels.adaptive.window cimport Window
from streamnb._kernels.base.grid cimport checked, doubles

cdef enum:
    TREES = 64
    BLOCK = 2048
    BANKS = 4
    ABREAST = 4

ctypedef Sums ByLeaf[BANKS * LEAVES]
ctypedef Index Reached[ABREAST]
ctypedef unsigned char ByBin[BINS]

cdef Index _lane(Index klass) noexcept
cdef float _exp(float power) noexcept

@cython.final
cdef class Booster(Expert):
    cdef Window window
    cdef History history
    cdef Splitter splitter
    cdef object split_array, leaf_array
    cdef Splits splits
    cdef Floats leaves
    cdef Index most_rows, lanes, grown, turn, sweep, events, probation
    cdef double wait
    cdef bint is_judged
    cdef unsigned char bins[MAX_COLUMNS + PAIRS]
    cdef unsigned char judged_bins[MAX_COLUMNS + PAIRS]
    cdef float sums[MOST_CLASSES]

    cdef void _clear(self)
    cdef void _restart(self)
    cdef void _begin_sweep(self)
    cdef void _widen(self)
    cdef void _add_up(self, Example example) noexcept
    cdef void _recut(self, Index column)
    cdef void _regrow(self)
    cdef Vectorised _find_leaves(self, Index tree, Octets found) noexcept
    cdef Vectorised _apply(self, Index tree, Octets found, float sign) noexcept
    cdef Vectorised _find_chances(self, Floats chances, Floats totals) noexcept
    cdef Vectorised _find_slopes(self, Floats chances, Index chosen, Floats slopes, Floats curves) noexcept
    cdef void _fit_leaves(self, Index lane, Floats slopes, Floats curves, Octets found) noexcept
