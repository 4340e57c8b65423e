cimport cython
from streamnb._kernels.base.c cimport *

cpdef Names checked_names(object stored, Index limit)
cdef inline int64_t _mark_of(object name) except -1
cdef inline bint _same_text(object first, object second) noexcept

@cython.final
cdef class Names:
    cdef readonly list items
    cdef Index size
    cdef Integers _cells
    cdef Index _last
    cdef object _memory

    cpdef Index find(self, object name) except -2
    cdef Index find_at(self, object name, Index guess) except -2
    cdef Index find_all(self, list names, Index count, Integers slots) except -1
    cdef Index find_each(self, list names, Index first, Index count, Integers slots) except -1
    cpdef Index add(self, object name) except -2
    cpdef Index count_new(self, Names other) except -1
    cpdef object add_all(self, Names other)
    cpdef Names copy(self)
    cdef void keep(self, Integers new_slots)
    cdef inline Index _home(self, int64_t mark) noexcept
    cdef inline Index _find(self, object name, int64_t mark) except -2
    cdef inline void _insert(self, int64_t cell) noexcept
    cdef void _allocate(self, Index cells)
    cdef void _rebuild(self, Index cells, Integers new_slots)
