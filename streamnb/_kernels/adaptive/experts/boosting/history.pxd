cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.arrays cimport Floats, Octets, checked_as
from streamnb._kernels.adaptive.example cimport MAX_COLUMNS, Example
from streamnb._kernels.adaptive.experts.boosting.binning cimport (
    BINS, MOST_EDGES, best_edges, find_bins, renumber, wanted_edges,
)
from streamnb._kernels.adaptive.window cimport (
    BIRTH, CAPACITY, CLASS, IS_LEVEL, SPREAD, WEIGHT, Window, whole,
)
from streamnb._kernels.base.grid cimport Grid, checked, doubles

cdef enum:
    PAIRS = 8
    MOST_CLASSES = 16
cdef enum:
    FIRST, SECOND, RATIO, PAIR_WIDTH

@cython.final
cdef class History:
    cdef Window window
    cdef Index size, stride, columns, lanes, most_rows
    cdef Grid edges, edge_counts, pairs, places
    cdef object bin_array, class_array, weight_array, score_array
    cdef Octets bins, classes
    cdef Floats weights, scores
    cdef unsigned char are_levels[MAX_COLUMNS + PAIRS]
    cdef double values[PAIRS]
    cdef Index most_edges
    cdef double totals[MOST_CLASSES]

    cdef bint is_live(self, Index column) noexcept
    cdef void bin_example(self, Example example, Octets bins) noexcept
    cdef void make_room(self, Index lanes)
    cdef void add(self, Example example, Octets bins, Floats scores) noexcept
    cdef object wanted(self, Index column)
    cdef void recut(self, Index column, object wanted, object is_pinned, Octets table)
    cdef Index edge_count(self, Index column) noexcept
    cdef object _recent(self, Index column)
    cdef void _add_up_weights(self) noexcept
    cdef void _reserve(self, Index rows, Index lanes)
    cdef void _drop_oldest(self)
