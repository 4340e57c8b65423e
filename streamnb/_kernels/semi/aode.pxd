cimport cython
from streamnb._kernels.semi.bins cimport EDGES, Bins
from streamnb._kernels.c cimport *
from streamnb._kernels.core cimport Core
from streamnb._kernels.semi.dependent cimport PairedCore
from streamnb._kernels.event cimport NUMBER, Event
from streamnb._kernels.grid cimport Grid
from streamnb._kernels.semi.joint cimport MAX_MEMBERS, Joint
from streamnb._kernels.naive.moments cimport WEIGHT
from streamnb._kernels.naive.mixed cimport NaiveCore
from streamnb._kernels.naive.normals cimport NORMAL_SIZE, log_density
from streamnb._kernels.reader cimport shown

@cython.final
cdef class AodeCore(PairedCore):
    cdef Index bins
    cdef double min_count
    cdef Grid shares, estimates, products
    cdef int64_t used[MAX_MEMBERS]
    cdef double pulls[MAX_MEMBERS]
    cdef int64_t parents[MAX_MEMBERS]

    cdef bint _is_common(self, Index member) noexcept
    cdef bint _suits_a_rare_class(self, Index field, double value) noexcept
    cdef void _find_share(self, Index member) noexcept
    cdef void _estimate(self, Index parent, Index size, Doubles out) noexcept
    cdef void _add_mean(self, Index parents, Doubles scores) noexcept
