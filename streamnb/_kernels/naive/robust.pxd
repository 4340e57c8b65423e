from streamnb._kernels.base.c cimport *
from streamnb._kernels.base.grid cimport Grid, checked, integers
from streamnb._kernels.model.column_batches cimport ColumnBatchCore
from streamnb._kernels.model.core cimport Core
from streamnb._kernels.naive.counters cimport REGULAR, SEEN, WIDTH, Counters
from streamnb._kernels.naive.text cimport TextCore
from streamnb._kernels.naive.vocabulary cimport add_pooled_shares
from streamnb._kernels.stats.buckets cimport Histogram, quick_log2
from streamnb._kernels.stats.choice cimport is_ordinary, is_skewed, normal_reach
from streamnb._kernels.stats.counts cimport CountTable
from streamnb._kernels.stats.extents cimport HIGH, HIGH_WEIGHT, LOW, LOW_WEIGHT, Extents
from streamnb._kernels.stats.histograms cimport Histograms
from streamnb._kernels.stats.layouts cimport *
from streamnb._kernels.stats.likelihoods cimport HEADER, MOST_POINTS, Likelihoods
from streamnb._kernels.stats.moments cimport MEAN, MOMENT_SIZE, SQUARES, WEIGHT
from streamnb._kernels.stats.normals cimport add_class_densities, fit_heights
from streamnb._kernels.stats.shapes cimport Shapes
from streamnb._kernels.stats.zones cimport add_shaped_column
from streamnb._kernels.values.block cimport Block
from streamnb._kernels.values.event cimport CATEGORY, NUMBER, Event
from streamnb._kernels.values.table cimport Column, Columns, Table

cdef class RobustCore(TextCore):
    cdef Histograms histograms
    cdef Shapes shapes
    cdef Counters counters
    cdef Grid cell_weights
    cdef Extents extents

    cdef Shape shape_of(self, Index field) except NULL
    cdef bint is_marker(self, Event event, Index cell) noexcept
    cdef bint _knows_zeros(self, Index field, Shape shape) noexcept
    cdef Index _fit(self, Index field) except -1
    cdef bint is_counter(self, Index field) noexcept
    cdef bint is_word(self, Index field) noexcept
    cdef bint _is_often_absent(self, double weight) noexcept
    cdef void _add_presence(self, Doubles weights, Index step, Doubles scores, Index stride) noexcept
    cdef bint _is_skewed(self, Index field, Index column) except -1
    cdef bint _fill_as_normal(self, Index field, Index klass, Index column) except -1
