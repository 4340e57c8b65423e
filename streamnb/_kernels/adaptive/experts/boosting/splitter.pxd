cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.arrays cimport Floats, Octets
from streamnb._kernels.adaptive.experts.boosting.binning cimport BINS
from streamnb._kernels.adaptive.experts.boosting.history cimport PAIRS, History
from streamnb._kernels.adaptive.example cimport MAX_COLUMNS
from streamnb._kernels.adaptive.hashing cimport Random
from streamnb._kernels.base.grid cimport Grid, doubles

cdef enum:
    DEPTH = 6
    LEAVES = 64
    MOST_TRIED = 32
    CERTAIN = 1048576  # an event's chance to be drawn is a whole number, as those add up quickly

cdef struct Split:
    unsigned short column
    unsigned char first
    unsigned char count
ctypedef Split* Splits

cdef struct Sums:
    float slope
    float curve
ctypedef Sums* Histogram

cdef struct Row:
    Sums sums
    unsigned char bins[MOST_TRIED]
ctypedef Row* Rows
ctypedef int* Members

cdef Index goes_right(Splits split, unsigned char bin) noexcept

@cython.final
cdef class Splitter:
    cdef History history
    cdef Random random
    cdef Splits splits
    cdef Rows rows
    cdef Members members
    cdef Histogram histograms
    cdef Index tried, width
    cdef Index columns[MAX_COLUMNS + PAIRS]
    cdef Index starts[MOST_TRIED + 1]
    cdef Index shifts[MOST_TRIED]
    cdef Index offsets[MOST_TRIED]
    cdef Index count
    cdef double gain, noise

    cdef bint grow(self, History history, Floats slopes, Floats curves, Splits splits) except -1
    cdef void _choose_columns(self) noexcept
    cdef Vectorised _sample(self, Floats slopes, Floats curves, Members shares) noexcept
    cdef void _gather(self) noexcept
    cdef void _count(self, Members members, Index count, Histogram histogram) noexcept
    cdef void _branch(self, Index depth, Index leaf, Members members, Index count, Histogram histogram) noexcept
    cdef bint _try_column(self, Index nth, Histogram histogram, double slope, double curve, Splits split) noexcept
    cdef void _refine(self, Index nth, Splits split) noexcept
