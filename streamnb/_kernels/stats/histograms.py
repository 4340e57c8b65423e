"""For each field and class: moments by sign and binary exponent, and the two extreme values.

All of them merge exactly. They show what the moments of the whole can't: a few values far from the
rest, a heap of zeros, and the spread of the logarithms.

No such sums of bounded size can part many wild values from the others of their own bucket. The
bulk is kept for that case: it turns away each value that is far from those before it.
"""

from statistics import NormalDist, pstdev
from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.base.c import (
        NAN,
        Doubles,
        Index,
        Integers,
        isnan,
        memcpy,
        prefetch,
        sqrt,
    )
    from streamnb._kernels.base.grid import Grid, checked, doubles
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.stats.buckets import (
        BUCKET_SIZE,
        HINTS,
        HISTOGRAM_SIZE,
        Bucket,
        Histogram,
        key_of,
        stored_key,
    )
    from streamnb._kernels.stats.moments import MEAN, SQUARES, WEIGHT
    from streamnb._kernels.values.event import NUMBER

# About 200 MB. Past it, a value that needs a new bucket is left out.
MAX_BUCKETS = 4_000_000
_QUANTILES = [NormalDist().inv_cdf((rank + 0.5) / 16) for rank in range(16)]
_POINTS = [quantile / pstdev(_QUANTILES) for quantile in _QUANTILES]
_WIDE = cython.declare(cython.int, 100)  # numbers in a row
_AHEAD = cython.declare(cython.int, 8)
_BUCKET_BYTES = cython.declare(cython.int, 32)
# What is stored of a histogram: its extremes with their weights, its size, and `is_partial`.
_STORED = cython.declare(cython.int, 6)
_STORED_OF_BULK = cython.declare(cython.int, 6)
# A value is far from the bulk if its squared distance from the first is this many times the mean
# of theirs, which is about eight deviations, once the bulk weighs so many times as much.
_FAR = cython.declare(cython.double, 36.0)
_FEW = cython.declare(cython.double, 5.87)


def _hint_of(key: Index) -> Index:
    """Distinct for zero and for the usual exponents of both signs."""
    return (key + (key >> 6)) & (HINTS - 1)


def _add_value(bucket: Bucket, value: float, weight: float) -> None:
    gap: float = value - bucket.first
    bucket.weight += weight
    bucket.sum += weight * gap
    bucket.squares += weight * gap * gap


def _add_sums(bucket: Bucket, source: Bucket, factor: float) -> None:
    _add_value(bucket, source.first, source.weight * factor)
    total: float = source.sum * factor
    bucket.sum += total
    bucket.squares += source.squares * factor + 2 * (source.first - bucket.first) * total


def _rescale(bucket: Bucket, factor: float) -> None:
    bucket.weight *= factor
    bucket.sum *= factor
    bucket.squares *= factor


def _bulk_of(histogram: Histogram, value: float) -> Bucket:
    """An empty bulk takes the value as its first."""
    if not histogram.bulk.weight:
        histogram.bulk.first = value
    return cython.address(histogram.bulk)  # type: ignore[return-value]


def _add_between(histogram: Histogram, value: float, weight: float) -> None:
    bulk: Bucket = _bulk_of(histogram, value)
    gap: float = value - bulk.first
    if not (gap * gap * bulk.weight > _FAR * bulk.squares > 0 and bulk.weight > _FEW * weight):
        _add_value(bulk, value, weight)
    elif gap < 0:
        histogram.below_bulk += weight
    else:
        histogram.above_bulk += weight


def _add_to_range(histogram: Histogram, value: float, weight: float) -> None:
    """The extremes stay out of the bulk, so that a wild value that comes early can't widen it."""
    if histogram.low < value < histogram.high:
        _add_between(histogram, value, weight)
        return
    if value < histogram.low:
        if histogram.low < histogram.high:
            _add_between(histogram, histogram.low, histogram.low_weight)
        histogram.low, histogram.low_weight = value, 0.0
    elif value > histogram.high:
        if histogram.low < histogram.high:
            _add_between(histogram, histogram.high, histogram.high_weight)
        histogram.high, histogram.high_weight = value, 0.0
    histogram.low_weight += weight * (value == histogram.low)
    histogram.high_weight += weight * (value == histogram.high)


class Histograms:
    unused: Integers  # by the logarithm of a capacity: the start of a free stretch of the pool

    def __init__(self) -> None:
        self.grid, self.classes, self.count, self.is_full = Grid(), 0, 0, False
        # The first bucket matches no key. An empty histogram starts there, and a value with no
        # bucket goes there.
        self.pool = Grid(1, BUCKET_SIZE)
        cython.cast(Bucket, self.pool.data).first = NAN

    def at(self, field: Index, klass: Index) -> Histogram:
        cell: Doubles = self.grid.data + field * self.grid.stride + klass * HISTOGRAM_SIZE
        return cython.cast(Histogram, cell)

    def buckets(self, histogram: Histogram) -> Bucket:
        """The first of them. Adding a value may move them all."""
        return cython.cast(Bucket, self.pool.data) + histogram.start

    def reserve(self, fields: Index, classes: Index) -> None:
        self.classes = classes
        self.grid.reserve(fields, classes * HISTOGRAM_SIZE)

    def add_row(
        self,
        klass: Index,
        fields: Integers,
        kinds: Integers,
        values: Doubles,
        count: Index,
        weight: float,
    ) -> None:
        """Add the values whose kind is NUMBER, skipping NaN."""
        pool: Bucket = cython.cast(Bucket, self.pool.data)
        column: Doubles = self.grid.data + klass * HISTOGRAM_SIZE
        stride: Index = self.grid.stride
        cell: Index
        for cell in range(count):
            if (
                count > _WIDE and cell + 2 * _AHEAD < count and self.grid.rows
            ):  # these no longer fit in the cache
                far: Doubles = column + max(fields[cell + 2 * _AHEAD], 0) * stride
                prefetch(far)
                prefetch(far + HISTOGRAM_SIZE // 2)
                prefetch(far + (HISTOGRAM_SIZE - 1))
                near: Histogram = cython.cast(
                    Histogram, column + max(fields[cell + _AHEAD], 0) * stride
                )
                prefetch(pool + near.start + near.hints[_hint_of(key_of(values[cell + _AHEAD]))])
            value: float = values[cell]
            if kinds[cell] != NUMBER or isnan(value):
                continue
            histogram: Histogram = cython.cast(Histogram, column + fields[cell] * stride)
            key: Index = key_of(value)
            bucket: Bucket = pool + histogram.start + histogram.hints[_hint_of(key)]
            if stored_key(bucket) != key:
                bucket = self._find(histogram, value)
                pool = cython.cast(Bucket, self.pool.data)
            _add_value(bucket, value, weight)
            _add_to_range(histogram, value, weight)
            histogram.has_changed |= key

    def add_normal(self, histogram: Histogram, moment: Doubles) -> None:
        """Fill an empty histogram with a normal's quantiles, which have exactly this moment."""
        deviation: float = sqrt(moment[SQUARES] / moment[WEIGHT])
        point: float
        for point in _POINTS:
            value: float = moment[MEAN] + point * deviation
            value = max(min(value, LARGEST_NUMBER), -LARGEST_NUMBER)
            _add_value(self._find(histogram, value), value, moment[WEIGHT] / len(_POINTS))
        bulk: Bucket = _bulk_of(histogram, moment[MEAN])
        bulk.weight, bulk.squares = moment[WEIGHT], moment[SQUARES]

    def _find(self, histogram: Histogram, value: float) -> Bucket:
        """The value's bucket, which is made if there is none and there is room."""
        key: Index = key_of(value)
        place: Index = 0
        stop: Index = histogram.size
        while place < stop:
            middle: Index = (place + stop) >> 1
            if stored_key(self.buckets(histogram) + middle) < key:
                place = middle + 1
            else:
                stop = middle
        bucket: Bucket = self.buckets(histogram) + place
        if place == histogram.size or stored_key(bucket) != key:
            if not histogram.size:
                histogram.low = histogram.high = value
                histogram.low_weight = histogram.high_weight = 0.0
            if self.count >= MAX_BUCKETS:
                histogram.is_partial = self.is_full = True
                return cython.cast(Bucket, self.pool.data)
            if histogram.size == histogram.capacity:
                self._enlarge(histogram)
            bucket = self.buckets(histogram) + place
            for stop in range(histogram.size - place, 0, -1):
                memcpy(bucket + stop, bucket + (stop - 1), _BUCKET_BYTES)
            bucket.weight = bucket.sum = bucket.squares = 0.0
            bucket.first = value + 0.0  # never -0.0
            histogram.size += 1
            histogram.has_changed = True
            self.count += 1
        histogram.hints[_hint_of(key)] = min(place, 255)
        return bucket

    def _enlarge(self, histogram: Histogram) -> None:
        """Move to a stretch of twice the size. A free stretch's first cell links to the next."""
        order: Index = 0
        while 1 << order <= histogram.capacity:
            order += 1
        start: Index = self.unused[order]
        if start:
            self.unused[order] = cython.cast(Index, self.pool.row(start)[0])
        else:
            start = self.pool.rows
            self.pool.reserve(start + (1 << order), 0)
        if histogram.size:
            memcpy(self.pool.row(start), self.buckets(histogram), histogram.size * _BUCKET_BYTES)
            self.pool.row(histogram.start)[0] = self.unused[order - 1]
            self.unused[order - 1] = histogram.start
        histogram.start, histogram.capacity = start, 1 << order

    def rescale(self, factor: float) -> None:
        field: Index
        klass: Index
        place: Index
        for field in range(self.grid.rows):
            for klass in range(self.classes):
                histogram: Histogram = self.at(field, klass)
                histogram.low_weight *= factor
                histogram.high_weight *= factor
                histogram.below_bulk *= factor
                histogram.above_bulk *= factor
                histogram.has_changed = True
                _rescale(_bulk_of(histogram, 0.0), factor)
                for place in range(histogram.size):
                    _rescale(self.buckets(histogram) + place, factor)

    def absorb(
        self, other: "Histograms", class_slots: Any, field_slots: Any, factor: float
    ) -> None:
        our_classes: list[Any] = class_slots.tolist()
        field: Index
        klass: Index
        for field, our_field in enumerate(field_slots.tolist()):
            for klass in range(other.classes):
                theirs: Histogram = other.at(field, klass)
                ours: Histogram = self.at(our_field, our_classes[klass])
                self._take(ours, theirs, other.buckets(theirs), factor)

    def _take(self, ours: Histogram, theirs: Histogram, buckets: Bucket, factor: float) -> None:
        place: Index
        for place in range(theirs.size):
            _add_sums(self._find(ours, (buckets + place).first), buckets + place, factor)
        if theirs.bulk.weight:
            bulk: Bucket = _bulk_of(theirs, 0.0)
            _add_sums(_bulk_of(ours, bulk.first), bulk, factor)
        ours.below_bulk += theirs.below_bulk * factor
        ours.above_bulk += theirs.above_bulk * factor
        if theirs.size:
            _add_to_range(ours, theirs.low, theirs.low_weight * factor)
        if theirs.size and theirs.low < theirs.high:
            _add_to_range(ours, theirs.high, theirs.high_weight * factor)
        ours.has_changed = True
        ours.is_partial |= theirs.is_partial

    def dump(self) -> dict[str, Any]:
        heads = np.zeros((self.grid.rows * self.classes, _STORED))
        bulks = np.zeros((len(heads), _STORED_OF_BULK))
        buckets = np.empty((self.count, BUCKET_SIZE))
        head: Doubles = doubles(heads)
        bulk: Doubles = doubles(bulks)
        out: Doubles = doubles(buckets)
        field: Index
        klass: Index
        for field in range(self.grid.rows):
            for klass in range(self.classes):
                histogram: Histogram = self.at(field, klass)
                if histogram.size:
                    memcpy(head, histogram, 4 * 8)
                    memcpy(bulk, cython.address(histogram.bulk), _STORED_OF_BULK * 8)
                head[4], head[5] = histogram.size, histogram.is_partial
                memcpy(out, self.buckets(histogram), histogram.size * _BUCKET_BYTES)
                head += _STORED
                bulk += _STORED_OF_BULK
                out += histogram.size * BUCKET_SIZE
        return {"heads": heads, "bulks": bulks, "buckets": buckets}

    def restore(self, stored: Any) -> None:
        """Take stored histograms of the size already reserved."""
        heads = checked(stored["heads"], (self.grid.rows * self.classes, _STORED), -1e300)
        checked(heads[:, [0, 2]], (len(heads), 2), -LARGEST_NUMBER, LARGEST_NUMBER)
        checked(heads[:, [1, 3, 4, 5]], (len(heads), 4))
        count = int(checked(heads[:, 4], (len(heads),), 0, 2**12).astype(np.int64).sum())
        buckets = checked(stored["buckets"], (min(count, MAX_BUCKETS), BUCKET_SIZE), -1e300)
        checked(buckets[:, 0], (count,))
        checked(buckets[:, 3], (count,), -LARGEST_NUMBER, LARGEST_NUMBER)
        bulks = checked(stored["bulks"], (len(heads), _STORED_OF_BULK), -1e300)
        checked(bulks[:, [0, 4, 5]], (len(heads), 3))
        checked(bulks[:, 3], (len(heads),), -LARGEST_NUMBER, LARGEST_NUMBER)
        heads, bulks, buckets = map(np.ascontiguousarray, (heads, bulks, buckets))
        bulk: Doubles = doubles(bulks)
        head: Doubles = doubles(heads)
        source: Bucket = cython.cast(Bucket, doubles(buckets))
        field: Index
        klass: Index
        for field in range(self.grid.rows):
            for klass in range(self.classes):
                histogram: Histogram = self.at(field, klass)
                for _ in range(cython.cast(Index, head[4])):
                    memcpy(self._find(histogram, source.first), source, 3 * 8)  # the sums
                    source += 1
                memcpy(histogram, head, 4 * 8)
                histogram.is_partial, histogram.has_changed = head[5] > 0, True
                memcpy(cython.address(histogram.bulk), bulk, _STORED_OF_BULK * 8)
                bulk += _STORED_OF_BULK
                head += _STORED
