# The C vocabulary of the kernels. c.pyi says the same to mypy.
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.dict cimport PyDict_Next
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.list cimport PyList_GET_ITEM
from cpython.long cimport PyLong_AsDouble
from cpython.object cimport PyObject
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport (
    PyUnicode_AsUTF8AndSize,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
)
from libc.math cimport INFINITY, NAN, exp, exp2, fabs, floor, isnan, log, log1p, sqrt
from libc.math cimport frexp, ldexp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

ctypedef Py_ssize_t Index
ctypedef int64_t* Integers
ctypedef double* Doubles
ctypedef short* Shorts
ctypedef Index* Positions
ctypedef PyObject* Borrowed
ctypedef Borrowed Pair[2]

# The return type, void, of a function whose loops gain from wider registers. setup.py defines it.
cdef extern from *:
    ctypedef void Vectorised

cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address) ((void)0)
    #endif
    """
    void prefetch(const void* address) nogil

# Four running sums side by side, which a compiler keeps in vector registers.
ctypedef double Lanes[4]
