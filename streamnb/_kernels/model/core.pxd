from streamnb._kernels.base.c cimport *
from streamnb._kernels.values.event cimport TEXT, Event
from streamnb._kernels.base.grid cimport Grid, checked, doubles, integers
from streamnb._kernels.base.jobs cimport Job
from streamnb._kernels.base.lock cimport Lock
from streamnb._kernels.base.logmath cimport log_share
from streamnb._kernels.base.names cimport Names, checked_names
from streamnb._kernels.model.checks cimport (
    check_array, check_label, check_naming, check_width, checked_targets, last_column,
)
from streamnb._kernels.model.normalising cimport SoftmaxJob
from streamnb._kernels.values.reader cimport Reader, is_missing, shown
from streamnb._kernels.values.table cimport Column, Table

cdef class Core:
    cdef readonly Reader reader
    cdef readonly Lock lock
    cdef readonly Names classes, fields
    cdef readonly Grid class_weights
    cdef Grid scores
    cdef Event event, cell
    cdef double prior_alpha, half_life
    cdef readonly double unit
    cdef int64_t age
    cdef readonly int64_t version

    cdef void grow(self)
    cdef void update(self, Event event, Index klass, double weight)
    cdef void add_prior(self, Doubles scores)
    cdef void add_evidence(self, Event event, Doubles scores)
    cdef void rescale(self, double factor)
    cdef void absorb(self, Core other, object class_slots, object field_slots, double factor)

    cdef Index locate(self, Event event) except -1
    cdef void register(self, Event event)
    cdef void admit(self, Index new_classes, Index new_fields)
    cdef void advance(self, int64_t events)
    cdef void learn_event(self, Event event, object label, double weight)
    cdef void learn_served(self, Event event, object label, double weight, bytes opinions)
    cdef bytes served_opinions(self)
    cdef Doubles score_event(self, Event event) except NULL
    cdef dict by_class(self, Doubles values)
    cdef void _before_row(self, Index row)
    cdef Doubles _blank_scores(self) noexcept
    cdef void _note_width(self, Table table)
    cdef void _resize(self)
    cdef void _scale(self, double factor)
    cdef void allow_interrupt(self)
    cdef void run_job(self, Job job, Index rows)
    cdef void join(self, Core other)
    cdef void learn_rows(self, Table table, list labels, object codes, object weights)
    cdef void score_rows(self, Table table, Doubles out)
