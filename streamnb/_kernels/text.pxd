from streamnb._kernels.c cimport *

cdef enum:
    BREAK, LETTER, UNSPACED

cpdef list tokens_of(str text)
cdef bint is_prose(str text) except -1
cdef str shortened(str text)
cdef double spelled_number(const char* text, Index length) except? -1
cdef double number_in(str text) except? -1
cdef int _role(Py_UCS4 character) except -1
cdef Index _digits_end(const char* text, Index start, Index length) noexcept
