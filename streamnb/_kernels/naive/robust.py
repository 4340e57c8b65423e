"""The core of NaiveBayes, and of the models built on it: it reads each field as its values ask."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Integers, floor, isnan, memset
    from streamnb._kernels.base.grid import Grid, checked, integers
    from streamnb._kernels.model.column_batches import ColumnBatchCore
    from streamnb._kernels.model.core import Core
    from streamnb._kernels.naive.counters import REGULAR, SEEN, WIDTH, Counters
    from streamnb._kernels.naive.text import TextCore
    from streamnb._kernels.naive.vocabulary import add_pooled_shares
    from streamnb._kernels.stats.buckets import Histogram, quick_log2
    from streamnb._kernels.stats.choice import is_ordinary, is_skewed, normal_reach
    from streamnb._kernels.stats.counts import CountTable
    from streamnb._kernels.stats.extents import HIGH, HIGH_WEIGHT, LOW, LOW_WEIGHT, Extents
    from streamnb._kernels.stats.histograms import Histograms
    from streamnb._kernels.stats.layouts import (
        COUNTER,
        NORMAL,
        POSITIVE,
        WORD,
        ZONES,
        Shape,
    )
    from streamnb._kernels.stats.likelihoods import HEADER, MOST_POINTS, Likelihoods
    from streamnb._kernels.stats.moments import MEAN, MOMENT_SIZE, SQUARES, WEIGHT
    from streamnb._kernels.stats.normals import add_class_densities, fit_heights
    from streamnb._kernels.stats.shapes import Shapes
    from streamnb._kernels.stats.zones import add_shaped_column
    from streamnb._kernels.values.block import Block
    from streamnb._kernels.values.event import CATEGORY, NUMBER, Event
    from streamnb._kernels.values.table import Column, Columns, Table

# These lie just off round values, so that no count ties with them.
# A field that is only ever 1 or True is a word, unless it is in this share of the events.
_NEARLY_ALL = cython.declare(cython.double, 0.8987)
# So is a field of low counts, where the fields outnumber an event's cells this many times.
_SPARSENESS = cython.declare(cython.double, 3.987)
_LOW_COUNT = cython.declare(cython.double, 2.4987)
_SOME = cython.declare(cython.double, 19.87)  # values
_VERY_MANY = cython.declare(cython.double, 1000.0)  # values, enough for a heavy tail to show


class RobustCore(TextCore):
    def __init__(self, *settings: Any) -> None:
        TextCore.__init__(self, *settings)
        self.histograms, self.counters = Histograms(), Counters()
        self.shapes = Shapes(self.moments, self.histograms, self.alpha, self.var_prior)
        self.cell_weights = Grid(1, 0)  # by class: the weight of all its events' cells
        self.extents: Any = None  # of the block that a batch is learning

    def blank(self) -> ColumnBatchCore:
        batch = RobustCore(self.reader, self.alpha, self.prior_alpha, self.var_prior, None)
        batch.is_batch = True
        return batch

    def grow(self) -> None:
        TextCore.grow(self)
        self.histograms.reserve(self.fields.size, self.classes.size)
        self.shapes.reserve(self.fields.size, self.classes.size)
        self.counters.reserve(self.fields.size)
        self.cell_weights.reserve(1, self.classes.size)

    def update(self, event: Event, klass: Index, weight: float) -> None:
        others: Index = self.moments.add_numbers(event, klass, weight)
        if others < event.size:
            self.histograms.add_row(
                klass, event.slots, event.kinds, event.numbers, event.size, weight
            )
            if self.shapes.guarded:
                self.shapes.note(event, klass, weight)
        if others:
            self.learn_strings(event, klass, weight)
        if not self.is_batch and self.counters.settled < self.fields.size:  # a batch has no order
            self.counters.note(event)
        self.cell_weights.data[klass] += weight * event.size
        if self.grace:
            self.grace = max(self.grace - weight / self.unit, 0.0)

    def add_evidence(self, event: Event, scores: Doubles) -> None:
        likelihoods: Likelihoods = self.likelihoods
        likelihoods.start()
        listed: Index = 0
        cell: Index
        for cell in range(event.size):
            field: Index = event.slots[cell]
            if field < 0:
                continue
            if event.kinds[cell] != NUMBER or self.levels[field] is not None:
                RobustCore.add_cell(self, event, cell, scores)
                continue
            point: float = event.numbers[cell]
            shape: Shape = cython.cast(Shape, self.shapes.grid.data) + field
            if point == 0 and RobustCore._knows_zeros(self, field, shape):
                self.shapes.weigh_zero(field, self.unit, likelihoods, scores)
                continue
            if shape.version != self.version:
                RobustCore._fit(self, field)
            if shape.kind != NORMAL:
                point = self.shapes.weigh(field, point, likelihoods, scores)
            if not isnan(point):
                row: Doubles = self.normals.data + field * self.normals.stride
                likelihoods.rows[listed], likelihoods.points[listed] = row, point
                listed += 1
                if listed == MOST_POINTS:
                    likelihoods.add_to(scores, listed)
                    listed = 0
        likelihoods.add_to(scores, listed)

    def add_cell(self, event: Event, cell: Index, scores: Doubles) -> None:
        if event.values[cell] is True and RobustCore.is_marker(self, event, cell):
            levels: CountTable = self.levels[event.slots[cell]]
            self._add_presence(levels.totals.data, 1, scores, 1)
        else:
            TextCore.add_cell(self, event, cell, scores)

    def add_number(self, field: Index, value: float, scores: Doubles) -> None:
        shape: Shape = RobustCore.shape_of(self, field)
        if shape.kind != NORMAL:
            value = self.shapes.add_zone(field, value, scores)
        if not isnan(value):
            normals: Doubles = RobustCore.normals_of(self, field)
            add_class_densities(normals, self.classes.size, value, scores)

    def shape_of(self, field: Index) -> Shape:
        """How the field's numbers are scored. This fits it, if it has learned since."""
        shape: Shape = cython.cast(Shape, self.shapes.grid.data) + field
        if shape.version != self.version:
            RobustCore._fit(self, field)
        return shape

    def normals_of(self, field: Index) -> Doubles:
        """Of what `shaped` gives. Call `shape_of` first."""
        normals: Doubles = self.normals.data + field * self.normals.stride + HEADER
        fit_heights(normals, self.classes.size)
        return normals

    def is_marker(self, event: Event, cell: Index) -> cython.bint:
        """Whether it is a word of an event such as `{word: True}`."""
        field: Index = event.slots[cell]
        if event.kinds[cell] != CATEGORY or event.values[cell] is not True or self.grace:
            return False
        levels: CountTable = self.levels[field]
        if levels is None or levels.names.size != 1 or levels.names.items[0] is not True:
            return False
        weight: float = 0.0
        klass: Index
        for klass in range(self.classes.size):
            weight += levels.totals.data[klass]
            if self.moments.at(field, klass)[WEIGHT] > 0:
                return False
        return self._is_often_absent(weight)

    def _knows_zeros(self, field: Index, shape: Shape) -> cython.bint:
        """Whether a zero can be scored with no fit: by its share, in a shape that still stands."""
        if not (shape.has_zeros and shape.spare and self.unit <= shape.last_unit):
            return False
        return not RobustCore.is_counter(self, field)

    def _fit(self, field: Index) -> Index:
        shape: Shape = cython.cast(Shape, self.shapes.grid.data) + field
        if RobustCore.is_counter(self, field):
            self.shapes.impose(shape, COUNTER)
        elif RobustCore.is_word(self, field):
            self.shapes.impose(shape, WORD)
            terms: Doubles = self.shapes.terms.row(field)
            memset(terms, 0, self.classes.size * ZONES * 8)
            self._add_presence(self.moments.at(field, 0), MOMENT_SIZE, terms + POSITIVE, ZONES)
        else:
            self.shapes.fit(field, self.normals.data + field * self.normals.stride, self.unit)
        shape.version = self.version
        return 0

    def is_counter(self, field: Index) -> cython.bint:
        steps: Doubles = self.counters.grid.data + field * WIDTH  # this test spares most a call
        return 2 * steps[REGULAR] > steps[SEEN] and self.counters.holds(field) and not self.grace

    def is_word(self, field: Index) -> cython.bint:
        """Whether it is a word of an event such as `{word: 1}`, whose presence is the evidence."""
        weight: float = 0.0
        repeats: float = 0.0
        moments: Doubles = self.moments.grid.data + field * self.moments.grid.stride
        grid: Doubles = self.histograms.grid.data + field * self.histograms.grid.stride
        histograms: Histogram = cython.cast(Histogram, grid)
        klass: Index
        for klass in range(self.classes.size):
            moment: Doubles = moments + klass * MOMENT_SIZE
            if moment[WEIGHT] > 0:
                histogram: Histogram = histograms + klass
                if histogram.low not in (1, 2) and histogram.size:
                    return False
                if moment[MEAN] < 1 or histogram.high != floor(histogram.high):
                    return False
                weight += moment[WEIGHT]
                repeats += moment[WEIGHT] * (moment[MEAN] - 1) + moment[SQUARES] * 1e-9
        if self.grace or self.levels[field] is not None or not self._is_often_absent(weight):
            return False
        events: float = 0.0
        cells: float = 0.0
        for klass in range(self.classes.size if repeats else 0):
            events += self.class_weights.data[klass]
            cells += self.cell_weights.data[klass]
        is_sparse: cython.bint = self.fields.size * events > _SPARSENESS * cells
        return not repeats or (is_sparse and weight + repeats < _LOW_COUNT * weight)

    def _is_often_absent(self, weight: float) -> cython.bint:
        events: float = 0.0
        klass: Index
        for klass in range(self.classes.size):
            events += self.class_weights.data[klass]
        return 0 < weight < _NEARLY_ALL * events

    def _add_presence(self, weights: Doubles, step: Index, scores: Doubles, stride: Index) -> None:
        """Add a field's log share of each class's cells, as for a word of a text."""
        pull: float = self.alpha * self.unit * self.fields.size
        add_pooled_shares(
            weights, step, self.cell_weights.data, self.classes.size, pull, scores, stride
        )

    def follow_columns(self, table: Table, weights: Doubles) -> None:
        """Show the counters each column, in order, for as long as they ask."""
        column: Column
        row: Index
        for column in cython.cast(Columns, table).columns:
            field: Index = self.fields.find(column.key)
            for row in range(table.rows if field >= 0 else 0):
                if not self.counters.is_open(field):
                    break
                if weights[row] > 0:
                    self.cell.size = 0
                    column.put(row, self.reader, self.cell)
                    if not self.locate(self.cell):
                        self.counters.note(self.cell)

    def _learn_numbers(self, block: Block, rows: Index, codes: Integers, weights: Doubles) -> None:
        """Sorting values into buckets is slow. So where a class has very many, and they look
        normal, its histogram gets a normal's instead, with the same moment and extremes."""
        classes: Index = self.classes.size
        self.extents = Extents(classes, block.width)
        TextCore._learn_numbers(self, block, rows, codes, weights)
        slots = np.array([self.fields.find(each.key) for each in block.columns], dtype=np.int64)
        kinds = np.full((classes, block.width), CATEGORY, dtype=np.int64)
        fields: Integers = integers(slots)
        wanted: Integers = integers(kinds)
        klass: Index
        column: Index
        for column in range(block.width):
            is_amount: cython.bint = fields[column] >= 0 and self._is_skewed(fields[column], column)
            for klass in range(classes if fields[column] >= 0 else 0):
                if is_amount or not self._fill_as_normal(fields[column], klass, column):
                    wanted[klass * block.width + column] = NUMBER
        marks = (kinds == NUMBER).any(axis=1).astype(np.int64)
        has_wanted: Integers = integers(marks)
        start: Index
        row: Index
        for start in range(0, rows if marks.any() else 0, block.height):
            self.allow_interrupt()
            block.load(start)
            for row in range(block.rows):
                klass, weight = codes[start + row], weights[start + row]
                if has_wanted[klass] and weight > 0:
                    values: Doubles = block.values + row * block.width
                    own: Integers = wanted + klass * block.width
                    self.histograms.add_row(klass, fields, own, values, block.width, weight)

    def _is_skewed(self, field: Index, column: Index) -> cython.bint:
        """In any class. The field may then be transformed, which takes every class's own values."""
        klass: Index
        for klass in range(self.classes.size):
            moment: Doubles = self.moments.at(field, klass)
            low: float = self.extents.get(LOW, klass, column)
            high: float = self.extents.get(HIGH, klass, column)
            # A few values of a normal may have one sign by chance.
            if moment[WEIGHT] > _SOME and is_skewed(moment, low, high, self.shapes.chooser.guard):
                return True
        return False

    def _fill_as_normal(self, field: Index, klass: Index, column: Index) -> cython.bint:
        moment: Doubles = self.moments.at(field, klass)
        low: float = self.extents.get(LOW, klass, column)
        high: float = self.extents.get(HIGH, klass, column)
        low_weight: float = self.extents.get(LOW_WEIGHT, klass, column)
        high_weight: float = self.extents.get(HIGH_WEIGHT, klass, column)
        if not (low < high and moment[WEIGHT] > _VERY_MANY * max(low_weight, high_weight, 1.0)):
            return False
        reach: float = normal_reach(quick_log2(moment[WEIGHT]))
        if not is_ordinary(moment, low, high, reach, self.shapes.chooser.guard):
            return False
        histogram: Histogram = self.histograms.at(field, klass)
        self.histograms.add_normal(histogram, moment)
        histogram.low, histogram.low_weight = low, low_weight
        histogram.high, histogram.high_weight = high, high_weight
        return True

    def sum_block(self, block: Block, codes: Integers, weights: Doubles, sums: Doubles) -> None:
        TextCore.sum_block(self, block, codes, weights, sums)
        self.extents.add(block, codes, weights)

    def learn_sums(self, key: Any, klass: Index, sums: Doubles, step: Index) -> None:
        TextCore.learn_sums(self, key, klass, sums, step)
        self.cell_weights.data[klass] += sums[WEIGHT * step]

    def fit_numbers(self, key: Any, terms: Doubles) -> None:
        field: Index = self.fields.find(key)
        terms[0] = field
        if field >= 0:
            self.shape_of(field)
            self.normals_of(field)
            self.shapes.fit_terms(field)

    def score_numbers(
        self, terms: Doubles, values: Doubles, count: Index, out: Doubles, stride: Index
    ) -> None:
        field: Index = cython.cast(Index, terms[0])
        if field < 0:
            return
        shape: Shape = cython.cast(Shape, self.shapes.grid.data) + field
        normals: Doubles = self.normals.data + field * self.normals.stride + HEADER
        if shape.kind == NORMAL:
            TextCore.score_numbers(self, normals, values, count, out, stride)
        elif shape.kind != COUNTER:
            terms = self.shapes.terms.data + field * self.shapes.terms.stride
            classes: Index = self.classes.size
            add_shaped_column(
                shape, terms, normals, classes, values, count, out, stride, values + count
            )

    def rescale(self, factor: float) -> None:
        TextCore.rescale(self, factor)
        self.histograms.rescale(factor)
        self.shapes.release_all()
        self.cell_weights.array()[:] *= factor

    def absorb(self, other: Core, class_slots: Any, field_slots: Any, factor: float) -> None:
        TextCore.absorb(self, other, class_slots, field_slots, factor)
        theirs: RobustCore = cython.cast(RobustCore, other)
        self.histograms.absorb(theirs.histograms, class_slots, field_slots, factor)
        self.shapes.release_all()
        if not theirs.is_batch:
            self.counters.absorb(theirs.counters, field_slots)
        self.cell_weights.array()[0, class_slots] += theirs.cell_weights.array()[0] * factor

    def dump_statistics(self) -> dict[str, Any]:
        return TextCore.dump_statistics(self) | {
            "histograms": self.histograms.dump(),
            "counters": self.counters.dump(),
            "cell_weights": self.cell_weights.array(),
        }

    def restore_statistics(self, state: dict[str, Any]) -> None:
        TextCore.restore_statistics(self, state)
        self.histograms.restore(state["histograms"])
        self.counters.restore(state["counters"])
        self.cell_weights.assign(checked(state["cell_weights"], (1, self.classes.size)))
