cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.adagrad cimport Weights, adagrad_step
from streamnb._kernels.adaptive.example cimport MAX_COLUMNS, Example
from streamnb._kernels.adaptive.experts.base cimport Expert
from streamnb._kernels.base.grid cimport Grid, checked
from streamnb._kernels.adaptive.window cimport BIRTH, CAPACITY, CLASS, COLUMN_WIDTH, IS_LEVEL, ONE, ROW_WIDTH, STRIDE, WEIGHT, Window

cdef enum:
    NEAREST = 16
    MOST_FOUND = 64
    GROUPS = 256
    FAR = 32767
    FALL = 5  # in nats, of a neighbour's pull from the closest to the edge

cdef struct Axis:
    Shorts codes
    short code
    unsigned short share
    bint is_level
    Weights relevance
    double slope
ctypedef Axis* Axes

cdef unsigned short _gap(short first, short second) noexcept
cdef unsigned short _along(Axis axis, Index row) noexcept
cdef double _eighth_power(double value) noexcept

@cython.final
cdef class Neighbours(Expert):
    cdef Window window
    cdef Grid metric
    cdef Weights relevances
    cdef short distances[CAPACITY]
    cdef short minima[GROUPS]
    cdef int64_t rows[CAPACITY]
    cdef Axis axes[MAX_COLUMNS + 1]
    cdef Axis numbers[MAX_COLUMNS + 4]
    cdef short births[CAPACITY]
    cdef int64_t dated_at
    cdef Index nearest[2 * MOST_FOUND]  # with room for one more group
    cdef double pulls[MOST_FOUND]
    cdef Index size, found, closest, width
    cdef double mass

    cdef void _list_axes(self, Example example) noexcept
    cdef void _date(self, Index row) noexcept
    cdef Vectorised _measure(self) noexcept
    cdef void _hide(self, Index events) noexcept
    cdef Vectorised _find_nearest(self) noexcept
    cdef double _find_slope(self, Axes axis) noexcept
