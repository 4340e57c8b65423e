cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.arrays cimport Octets
from streamnb._kernels.base.grid cimport doubles

cdef enum:
    BINS = 256
    MOST_EDGES = 254
    OTHER = 255

cdef void find_bins(
    Doubles edges, Index stride, Index most, Doubles values, Octets are_levels, Index size, Octets bins
) noexcept
cdef Index bin_of(Doubles edges, Index count, double value, bint is_level) noexcept
cdef object wanted_edges(Doubles edges, Index count, object values, bint is_level)
cdef Index _new_levels(
    Doubles edges, Index count, Doubles ordered, Index size, Doubles found
) noexcept
cdef Index _new_edges(Doubles edges, Doubles ordered, Index size, Doubles found) noexcept
cdef Index _end_of_run(Doubles ordered, Index start, Index size) noexcept
cdef object best_edges(object old, object wanted, object counts, object is_pinned, bint is_level)
cdef void renumber(object old, Doubles edges, Index count, bint is_level, Octets table)
