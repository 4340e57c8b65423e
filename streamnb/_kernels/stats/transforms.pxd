# What makes the sizes of skewed amounts about normal: the logarithm for a heavy tail, and the fourth
# root for a lighter one, such as a gamma's. It is a header alone, so that hot loops inline its
# functions. transforms.pyi says the same to mypy.
from libc.math cimport fabs, sqrt
from streamnb._kernels.stats.buckets cimport quick_log2
from streamnb._kernels.stats.layouts cimport LOG_NORMAL, ROOT_NORMAL

cdef inline bint is_transformed(Py_ssize_t kind) noexcept nogil:
    return (kind == LOG_NORMAL) | (kind == ROOT_NORMAL)

cdef inline double fourth_root(double value) noexcept nogil:
    """Of the value's size."""
    return sqrt(sqrt(fabs(value)))

cdef inline double transformed(Py_ssize_t kind, double value) noexcept nogil:
    return quick_log2(value) if kind == LOG_NORMAL else fourth_root(value)
