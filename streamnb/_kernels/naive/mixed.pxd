from streamnb._kernels.model.column_batches cimport ColumnBatchCore
from streamnb._kernels.values.block cimport Block
from streamnb._kernels.base.c cimport *
from streamnb._kernels.model.core cimport Core
from streamnb._kernels.naive.history cimport LearnedHistory
from streamnb._kernels.stats.counts cimport CountTable, entry_budget
from streamnb._kernels.values.event cimport CATEGORY, NUMBER, TEXT, Event
from streamnb._kernels.base.grid cimport Grid
from streamnb._kernels.base.logmath cimport log_share
from streamnb._kernels.stats.likelihoods cimport BY_PRODUCT, HEADER, MOST_POINTS, Likelihoods
from streamnb._kernels.stats.moments cimport (
    MEAN, SQUARES, WEIGHT, Moments, add_moment, add_row_moments, describe_moment,
)
from streamnb._kernels.stats.normals cimport NORMAL_SIZE, add_class_densities, add_log_densities, fit_flag, fit_heights, fit_spreads
from streamnb._kernels.values.reader cimport AS_NUMBER, Reader
from streamnb._kernels.values.text cimport tokens_of

cdef class NaiveCore(ColumnBatchCore):
    cdef double alpha, var_prior, grace
    cdef bint fits_flags
    cdef Moments moments
    cdef Grid normals, prior, scratch
    cdef Likelihoods likelihoods
    cdef list levels, words
    cdef Index entries
    cdef LearnedHistory history

    cdef bint holds_ids(self, Index field) except -1
    cdef Doubles normals_of(self, Index field) noexcept
    cdef void _fit_row(self, Index field, Doubles row) noexcept
    cdef void add_cell(self, Event event, Index cell, Doubles scores)
    cdef void add_number(self, Index field, double value, Doubles scores)
    cdef void absorb_words(self, Index field, CountTable words, object class_slots, double factor)
    cdef void add_level_shares(self, Index field, Index slot, Doubles scores)
    cdef void add_words(self, Index field, list tokens, Doubles scores)
    cdef CountTable table_of(self, list tables, Index field)
    cdef Index most_entries(self) except -1
    cdef void _count(self, CountTable table, object name, Index klass, double weight)
    cdef void _shed(self, CountTable table)
    cdef list _tables(self)
