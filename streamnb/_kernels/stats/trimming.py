"""One class's moments, read off its histogram without the few values that lie far from the rest.

A class is judged by itself, so a rare class is never too far from the others. `trim_` functions
choose the cuts and set a guard on them. `sum_` functions only add up what those cuts keep.
`parts` is scratch: for each bucket a moment, and then its first value.
"""

import cython

if not cython.compiled:
    from math import nextafter

    from streamnb._kernels.base.c import INFINITY, Doubles, Index, Lanes, fabs, sqrt
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.stats.buckets import (
        BEND,
        NEGATIVE_KEYS,
        Bucket,
        Histogram,
        mantissa_of,
        mantissa_scale,
        next_power_of_two,
        quick_log2,
        stored_key,
    )
    from streamnb._kernels.stats.guards import MOST_SLACK, Guard, centre_guard, exceeds
    from streamnb._kernels.stats.layouts import (
        FROM_BULK,
        LOG_NORMAL,
        WITHOUT_HIGH,
        WITHOUT_LOW,
        Trimmed,
        TrimmedFields,
    )
    from streamnb._kernels.stats.moments import MEAN, SQUARES, WEIGHT
    from streamnb._kernels.stats.transforms import fourth_root, transformed

    FAR = 8  # standard deviations. Nearer values, in 0.2% of rows, add an eighth to a variance
    FIRST, PART_SIZE = 3, 4

# Thresholds on weights lie just off round values, so that no sum of weights ties with them.
# A side may lose two events and then, within the budget, this share of its class.
_STRAYS = cython.declare(cython.double, 2.03)
_SHARE_OF_CLASS = cython.declare(cython.double, 0.1487)
_MINORITY = cython.declare(cython.double, 0.3987)  # but never more than this
# Where the rest are all equal, any other value is far, so it must be rarer still.
_SHARE_OF_CONSTANT = cython.declare(cython.double, 0.0987)
# A spread taken from about so many events or fewer is unsure, and a value must be farther off.
_FEW = cython.declare(cython.double, 12.0)
_FEWEST = cython.declare(cython.double, 2.87)
_HARMLESS = cython.declare(cython.double, 0.05)  # as a share of the variance
_ROUNDING = cython.declare(cython.double, 1e-14)  # of squares that a value is taken out of
# The bulk depends on the order of the values. So it serves only where a bucket is at least this
# many deviations wide, and the buckets have let in what adds so much to the variance.
_LARGE_OFFSET = cython.declare(cython.double, 16.0)
_WIDENED = cython.declare(cython.double, 1.5)
_NEAR = cython.declare(cython.double, 5.0)  # deviations: a guard lets no value pass that may be far


def trim_values(
    out: Trimmed, histogram: Histogram, buckets: Bucket, unit: float, parts: Doubles
) -> None:
    size: Index = histogram.size
    negatives: Index = size - _first_negative(buckets, size)
    count: Index = 0
    place: Index
    for place in range(size):
        bucket: Bucket = buckets + (size - 1 - place if place < negatives else place - negatives)
        if bucket.weight > 0:
            _read(bucket, parts + count * PART_SIZE)
            count += 1
    most: float = _trim(out, parts, count, unit)
    sum_values(out, histogram, buckets)
    rounding: float = 10 * _ROUNDING * out.squares
    # Where the values have a large offset, a wild one may share their bucket.
    if not out.above and _is_stray(out, histogram.high, histogram.high_weight, most, unit):
        out.cuts, out.above = out.cuts | WITHOUT_HIGH, histogram.high_weight
        _drop(out, histogram.high, histogram.high_weight)
    if not out.below and _is_stray(out, histogram.low, histogram.low_weight, most, unit):
        out.cuts, out.below = out.cuts | WITHOUT_LOW, histogram.low_weight
        _drop(out, histogram.low, histogram.low_weight)
    _try_bulk(out, histogram, most, unit, rounding)
    _keep_near(_guard_of(out))


def sum_values(out: Trimmed, histogram: Histogram, buckets: Bucket) -> None:
    if out.cuts & FROM_BULK:
        _sum_bulk(out, histogram)
        return
    out.below = out.above = 0.0
    origin: float = 0.0
    weight: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    place: Index
    for place in range(histogram.size):
        bucket: Bucket = buckets + place
        if bucket.first < out.first:
            out.below += bucket.weight
        elif bucket.first > out.last:
            out.above += bucket.weight
        else:
            origin = origin if weight else bucket.first
            gap: float = bucket.first - origin
            own: float = bucket.sum + bucket.weight * gap
            weight += bucket.weight
            total += own
            squares += bucket.squares + gap * (bucket.sum + own)
    _take_sums(out, origin, weight, total, squares)
    if out.cuts & WITHOUT_HIGH:
        out.above = histogram.high_weight
        _drop(out, histogram.high, histogram.high_weight)
    if out.cuts & WITHOUT_LOW:
        out.below = histogram.low_weight
        _drop(out, histogram.low, histogram.low_weight)


def trim_sizes(
    out: Trimmed, kind: Index, buckets: Bucket, size: Index, unit: float, parts: Doubles
) -> None:
    """The same for the logarithms or the roots of the sizes, zeros apart."""
    split: Index = _first_negative(buckets, size)
    positive: Index = stored_key(buckets) == 0
    negative: Index = split
    count: Index = 0
    while positive < split or negative < size:
        bucket: Bucket = buckets + positive
        if positive < split and (negative == size or bucket.first < -(buckets + negative).first):
            positive += 1
        else:
            bucket = buckets + negative
            negative += 1
        if bucket.weight > 0:
            _read_sizes(bucket, kind, parts + count * PART_SIZE)
            count += 1
    _trim(out, parts, count, unit)
    sum_sizes(out, kind, buckets, size)
    guard: Guard = _guard_of(out)
    guard.low = transformed(kind, guard.low) if guard.low > 0 else -INFINITY
    guard.high = nextafter(transformed(kind, guard.high), -INFINITY)
    _keep_near(guard)


def sum_sizes(out: Trimmed, kind: Index, buckets: Bucket, size: Index) -> None:
    out.below = out.above = 0.0
    origin: float = 0.0
    sums = cython.declare(Lanes)
    part = cython.declare(Lanes)
    sums[WEIGHT] = sums[MEAN] = sums[SQUARES] = 0.0
    place: Index
    for place in range(stored_key(buckets) == 0, size):
        bucket: Bucket = buckets + place
        if fabs(bucket.first) < out.first:
            out.below += bucket.weight
        elif fabs(bucket.first) > out.last:
            out.above += bucket.weight
        elif bucket.weight > 0:
            _read_sizes(bucket, kind, part)
            origin = origin if sums[WEIGHT] else part[MEAN]
            _add_part(sums, part, origin, 1.0)
    _take_sums(out, origin, sums[WEIGHT], sums[MEAN], sums[SQUARES])


def _guard_of(trimmed: Trimmed) -> Guard:
    return cython.address(trimmed.guard)  # type: ignore[return-value]


def _read(bucket: Bucket, part: Doubles) -> None:
    shift: float = max(min(bucket.sum / bucket.weight, LARGEST_NUMBER), -LARGEST_NUMBER)
    part[WEIGHT], part[MEAN], part[FIRST] = bucket.weight, bucket.first + shift, bucket.first
    part[SQUARES] = max(bucket.squares - bucket.sum * shift, 0.0)


def _read_sizes(bucket: Bucket, kind: Index, part: Doubles) -> None:
    if kind == LOG_NORMAL:
        _read_logs(bucket, part)
        return
    _read(bucket, part)  # within a bucket, the root is taken as a parabola about the mean
    root: float = fourth_root(part[MEAN])
    spread: float = min(part[SQUARES] / max(part[WEIGHT] * part[MEAN] * part[MEAN], 1e-300), 1.0)
    part[MEAN], part[FIRST] = root * (1 - 3 * spread / 32), fabs(bucket.first)
    part[SQUARES] = part[WEIGHT] * spread * root * root / 16


def _read_logs(bucket: Bucket, part: Doubles) -> None:
    """Within a bucket, the logarithm is a parabola in the mantissa."""
    scale: float = mantissa_scale(bucket.first)
    scale = -scale if bucket.first < 0 else scale
    share: float = 1 / max(bucket.weight, 1e-300)
    total: float = bucket.sum * scale
    start: float = mantissa_of(bucket.first)
    shift: float = max(min(total * share, 1.0), -1.0)
    spread: float = min(max(bucket.squares * scale * scale - total * shift, 0.0), bucket.weight)
    slope: float = 1 + BEND - 2 * BEND * start
    rise: float = shift * (slope - BEND * shift) - BEND * spread * share
    slope -= 2 * BEND * shift
    part[WEIGHT], part[MEAN] = bucket.weight, quick_log2(bucket.first) + rise
    part[SQUARES], part[FIRST] = spread * slope * slope, fabs(bucket.first)


def _take_sums(out: Trimmed, origin: float, weight: float, total: float, squares: float) -> None:
    """The sums are of distances from the origin."""
    shift: float = max(min(total / max(weight, 1e-300), 2 * LARGEST_NUMBER), -2 * LARGEST_NUMBER)
    out.weight, out.mean, out.squares = weight, origin + shift, max(squares - total * shift, 0.0)


def _first_negative(buckets: Bucket, size: Index) -> Index:
    while size and stored_key(buckets + (size - 1)) >= NEGATIVE_KEYS:
        size -= 1
    return size


def _trim(out: Trimmed, parts: Doubles, count: Index, unit: float) -> float:
    """Keep the middle of parts that are in order, and then each neighbour that isn't far.

    Returns the most weight that a side may lose.
    """
    guard: Guard = _guard_of(out)
    out.below = out.above = 0.0
    out.cuts, out.first, out.last = 0, -INFINITY, INFINITY
    guard.low, guard.high, guard.slack = -INFINITY, INFINITY, MOST_SLACK
    total: float = 0.0
    at: Index
    for at in range(count):
        total += parts[at * PART_SIZE + WEIGHT]
    if not count:
        centre_guard(guard, 0.0, 0.0, 0.0)
        return 0.0
    most: float = min(_STRAYS * unit + min(out.budget, _SHARE_OF_CLASS * total), _MINORITY * total)
    first: Index = 0
    last: Index = count - 1
    while first < last and out.below + parts[first * PART_SIZE + WEIGHT] < most:
        out.below += parts[first * PART_SIZE + WEIGHT]
        first += 1
    while first < last and out.above + parts[last * PART_SIZE + WEIGHT] < most:
        out.above += parts[last * PART_SIZE + WEIGHT]
        last -= 1
    lowest: Doubles = parts + first * PART_SIZE
    highest: Doubles = parts + last * PART_SIZE
    if most < _STRAYS * unit + out.budget:  # it grows with the class, and so the middle narrows
        lighter: float = min(out.below + lowest[WEIGHT], out.above + highest[WEIGHT])
        guard.slack = min(guard.slack, lighter / most - 1)
    # Sums about one origin, with weights as shares of the total, so that no product overflows.
    origin: float = lowest[MEAN]
    scale: float = 1 / max(total, 1e-300)
    unit *= scale
    sums = cython.declare(Lanes)
    sums[WEIGHT] = sums[MEAN] = sums[SQUARES] = 0.0
    for at in range(first, last + 1):
        _add_part(sums, parts + at * PART_SIZE, origin, scale)
    _take_sums(out, origin, sums[WEIGHT], sums[MEAN], sums[SQUARES])
    centre_guard(guard, out.weight * total, out.mean, out.squares * total)
    while True:
        part: Doubles = parts + (last + 1) * PART_SIZE
        if last < count - 1 and not _is_far(
            sums, part[MEAN] - origin, out.above * scale, unit, guard
        ):
            last += 1
            out.above = max(out.above - part[WEIGHT], 0.0) if last < count - 1 else 0.0
        else:
            part = parts + (first - 1) * PART_SIZE
            if not first or _is_far(sums, part[MEAN] - origin, out.below * scale, unit, guard):
                break
            first -= 1
            out.below = max(out.below - part[WEIGHT], 0.0) if first else 0.0
        _add_part(sums, part, origin, scale)
    if first:
        out.first = parts[first * PART_SIZE + FIRST]
        guard.low = _edge(out.first, -1.0)
    if last < count - 1:
        out.last = parts[last * PART_SIZE + FIRST]
        # This cut was judged without the parts below the middle, so none may grow into it.
        guard.low, guard.high = _edge(lowest[FIRST], -1.0), _edge(out.last, 1.0)
    return most


def _edge(value: float, side: float) -> float:
    """The last number of the value's bucket, downward if the side is -1 and upward if it is 1."""
    if value * side > 0:
        return side * nextafter(next_power_of_two(value), 0.0)
    return -0.5 * side * next_power_of_two(value) if value else 0.0


def _add_part(sums: Doubles, part: Doubles, origin: float, scale: float) -> None:
    weight: float = part[WEIGHT] * scale
    gap: float = part[MEAN] - origin
    sums[WEIGHT] += weight
    sums[MEAN] += weight * gap
    sums[SQUARES] += part[SQUARES] * scale + weight * gap * gap


def _is_far(sums: Doubles, value: float, weight: float, unit: float, guard: Guard) -> cython.bint:
    """Whether a value, which with those beyond it has this weight, is far from those summed."""
    gap: float = value * sums[WEIGHT] - sums[MEAN]
    reach: float = FAR * FAR * max(sums[SQUARES] * sums[WEIGHT] - sums[MEAN] * sums[MEAN], 0.0)
    if not exceeds(gap * gap, reach, guard) or exceeds(_FEWEST * unit, sums[WEIGHT], guard):
        return False
    if not reach:
        return exceeds(_SHARE_OF_CONSTANT * sums[WEIGHT], weight, guard)
    doubt: float = (_FEW * unit / sums[WEIGHT]) * (_FEW * unit / sums[WEIGHT])
    if doubt > 0.25:  # it then falls too fast for the guard
        guard.slack = 0.0
    return exceeds(gap * gap, reach * (1 + doubt * doubt), guard)


def _is_stray(out: Trimmed, value: float, weight: float, most: float, unit: float) -> cython.bint:
    """Whether a value of the moment is far from what would be left without it."""
    guard: Guard = _guard_of(out)
    if not (weight > 0 and exceeds(min(most, _MINORITY * out.weight), weight, guard)):
        return False
    if exceeds(_HARMLESS * out.squares, (value - out.mean) * (value - out.mean) * weight, guard):
        return False
    copy = cython.declare(TrimmedFields)
    left: Trimmed = cython.cast(Trimmed, cython.address(copy))
    left.weight, left.mean, left.squares = out.weight, out.mean, out.squares
    _drop(left, value, weight)
    _tighten(guard, left)
    rest = cython.declare(Lanes)
    rest[WEIGHT], rest[MEAN], rest[SQUARES] = 1.0, 0.0, left.squares / left.weight
    return _is_far(rest, value - left.mean, weight / left.weight, unit / left.weight, guard)


def _drop(out: Trimmed, value: float, weight: float) -> None:
    gap: float = value - out.mean
    left: float = out.weight - weight
    squares: float = out.squares - gap * gap * (weight * (out.weight / left))
    if squares < 1e4 * _ROUNDING * out.squares:  # rounding errors outweigh any value's influence
        _guard_of(out).slack = 0.0
    out.squares = squares if squares >= _ROUNDING * out.squares else 0.0
    out.weight, out.mean = left, out.mean - gap * (weight / left)


def _try_bulk(
    out: Trimmed, histogram: Histogram, most: float, unit: float, rounding: float
) -> None:
    """Take the bulk in place of the buckets, if several wild values share those of the rest."""
    guard: Guard = _guard_of(out)
    bulk: Bucket = cython.address(histogram.bulk)  # type: ignore[assignment]
    below, above = histogram.below_bulk, histogram.above_bulk
    # The bulk of a model from an older format lacks the earlier values.
    known: float = bulk.weight + below + above + histogram.low_weight + histogram.high_weight
    guard.by_weight = max(guard.by_weight, 1 / max(known, 1e-300))
    copy = cython.declare(TrimmedFields)
    own: Trimmed = cython.cast(Trimmed, cython.address(copy))
    _take_sums(own, bulk.first, bulk.weight, bulk.sum, bulk.squares)
    offset: float = own.mean / _LARGE_OFFSET
    if not (
        own.squares > 0
        and exceeds(offset * offset * own.weight, own.squares, guard)
        and exceeds(most, max(below, above), guard)
        and exceeds(own.weight, _FEW * unit, guard)
    ):
        return
    _tighten(guard, own)
    reach: float = FAR * FAR * own.squares / own.weight
    own.cuts = FROM_BULK
    if exceeds((histogram.low - own.mean) * (histogram.low - own.mean), reach, guard):
        own.cuts |= WITHOUT_LOW
    if exceeds((histogram.high - own.mean) * (histogram.high - own.mean), reach, guard):
        own.cuts |= WITHOUT_HIGH
    _sum_bulk(own, histogram)
    variance: float = max(out.squares, rounding) / max(out.weight, 1e-300)
    if exceeds(variance * own.weight, _WIDENED * own.squares, guard) and exceeds(
        most, max(own.below, own.above), guard
    ):
        out.cuts = own.cuts
        _sum_bulk(out, histogram)


def _sum_bulk(out: Trimmed, histogram: Histogram) -> None:
    bulk: Bucket = cython.address(histogram.bulk)  # type: ignore[assignment]
    low: float = 0.0 if out.cuts & WITHOUT_LOW else histogram.low_weight
    high: float = 0.0 if out.cuts & WITHOUT_HIGH else histogram.high_weight
    out.below = histogram.below_bulk + histogram.low_weight if out.cuts & WITHOUT_LOW else 0.0
    out.above = histogram.above_bulk + histogram.high_weight if out.cuts & WITHOUT_HIGH else 0.0
    down, up = histogram.low - bulk.first, histogram.high - bulk.first
    squares: float = bulk.squares + low * down * down + high * up * up
    _take_sums(
        out, bulk.first, bulk.weight + low + high, bulk.sum + low * down + high * up, squares
    )


def _keep_near(guard: Guard) -> None:
    reach: float = _NEAR * sqrt(guard.by_weight / guard.by_squares)
    guard.low = max(guard.low, guard.centre - reach)
    guard.high = min(guard.high, guard.centre + reach)


def _tighten(guard: Guard, moment: Trimmed) -> None:
    """Influence is measured on the narrowest moment that a test has used."""
    if moment.squares * guard.by_squares < 1:
        by_weight: float = guard.by_weight
        centre_guard(guard, moment.weight, moment.mean, moment.squares)
        guard.by_weight = max(guard.by_weight, by_weight)
