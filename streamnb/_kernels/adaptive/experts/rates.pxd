cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.adaptive.adagrad cimport Weights, adagrad_step
from streamnb._kernels.adaptive.encoder cimport NAME, SEEN, WIDTH, Encoder, tells_levels_apart
from streamnb._kernels.adaptive.example cimport CELL_WIDTH, FIELD, KIND, VALUE, Example
from streamnb._kernels.adaptive.experts.base cimport Expert
from streamnb._kernels.adaptive.hashing cimport key_of_number
from streamnb._kernels.adaptive.terms cimport USES, Terms, checked_effects
from streamnb._kernels.adaptive.window cimport Window
from streamnb._kernels.base.grid cimport Grid, checked
from streamnb._kernels.values.event cimport CATEGORY, NUMBER

cdef enum:
    MOST_CLASSES = 16

cdef struct Level:
    Index row
    Index field
    double first_say
ctypedef Level* Levels

@cython.final
cdef class Rates(Expert):
    cdef Encoder encoder
    cdef Window window
    cdef Terms table
    cdef Grid says, listed
    cdef Levels levels
    cdef Index size, most_cells
    cdef double horizon, origin, latest, ridge
    cdef double sums[MOST_CLASSES]

    cdef void _list(self, Example example, bint add)
    cdef void _list_number(self, Index slot, double value, bint add)
    cdef void _list_one(self, double key, Index field, double first_say, bint add)
    cdef void _add_up(self, Doubles scores) noexcept
    cdef double _effect(self, Index row, Index klass) noexcept
    cdef void _weigh_fields(self, Example example) noexcept
    cdef void _move_to(self, double time)
