from streamnb._kernels.c cimport *

cpdef bint is_date(str text) except -1
