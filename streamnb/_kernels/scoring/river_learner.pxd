cimport cython
from streamnb._kernels.base.c cimport *
from streamnb._kernels.scoring.learner cimport Learner
from streamnb._kernels.scoring.served cimport Served
from streamnb._kernels.values.event cimport CATEGORY, NUMBER, TEXT, Event
from streamnb._kernels.values.reader cimport AS_TIME, Reader, level_of, shown

@cython.final
cdef class RiverLearner(Learner):
    cdef Reader _reader
    cdef bint decides, has_probabilities, is_binary, was_taught, was_asked, reads_dates
    cdef list sides

    cdef dict _features(self, Event event, object fields)
    cdef Index _side_for(self, object label) except -1
    cdef object _probabilities(self, object x)
