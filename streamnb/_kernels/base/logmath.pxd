from streamnb._kernels.base.c cimport *

cdef double log_share(double count, double total, double smoothing, double size) noexcept
cdef Index best_of(Doubles scores, Index classes, Index stride) noexcept
cdef void softmax(Doubles scores, Index classes, Index stride) noexcept
cdef Vectorised softmax_block(
    Doubles scores, Index classes, Index stride, Index rows, Doubles scratch
) noexcept nogil
cdef inline void _softmax(
    Doubles scores, Index classes, Index stride, Index rows, Doubles scratch
) noexcept nogil
cdef inline double _odds(double score, double top) noexcept nogil
