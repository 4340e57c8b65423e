cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid, doubles
from streamnb._kernels.base.jobs cimport Job
from streamnb._kernels.base.logmath cimport softmax_block
from streamnb._kernels.values.table cimport BLOCK

@cython.final
cdef class SoftmaxJob(Job):
    cdef Doubles scores
    cdef Index classes, rows
    cdef Grid scratch
