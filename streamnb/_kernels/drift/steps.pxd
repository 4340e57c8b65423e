cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.drift.change_test cimport BLOCK

cdef enum:
    KEPT = 256  # values: a power of two that holds BEFORE, AFTER and a block
    BEFORE = 128  # values that must be level before a step
    AFTER = 48  # and after it: under a block, so that no other test sees the step first
    STRETCH = 16  # values whose mean shows whether a side is level

ctypedef double Sums[KEPT + 1]

cdef struct Noise:
    double squares
    double moves
    double tilt

cdef double _jump(Doubles sums, Index split, Index width) noexcept

@cython.final
cdef class StepFinder:
    cdef public double recent[KEPT]
    cdef public Index blocks
    cdef public double before, after

    cdef void push(self, Doubles values) noexcept
    cdef void clear(self) noexcept
    cdef double value(self, Index ago) noexcept
    cdef Index find(self) noexcept
    cdef Noise noise(self, Index first, Index count, double mean) noexcept
