"""Normal densities from one feature's moments, with variances pulled toward a robust scale."""

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import (
        INFINITY,
        NAN,
        Doubles,
        Index,
        Lanes,
        Vectorised,
        fabs,
        isnan,
        log,
        memcpy,
        memset,
    )
    from streamnb._kernels.stats.moments import MEAN, MOMENT_SIZE, SQUARES, WEIGHT, add_moment

    CENTRE, HALF_PRECISION, LOG_HEIGHT, NORMAL_SIZE = range(4)

# Between one row and two, and unlikely to be a sum of weights up to rounding.
_ENOUGH_ROWS = cython.declare(cython.double, 1.732)
# Any would do, as all classes share it. No data gives this one, so `fit_spreads` sees a change.
_FLAG_HALF_PRECISION = cython.declare(cython.double, 1.98713579)
_FEW_CLASSES = cython.declare(cython.int, 4)  # too few to gain from asking which have changed
_MODERATE = cython.declare(cython.double, 1e37)  # eight factors up to this size stay in range
_TINY = cython.declare(cython.double, 1e-37)


def robust_scale(moments: Doubles, classes: Index, unit: float, scratch: Doubles) -> float:
    """A typical within-class variance of the feature, or 0 if all its values are equal.

    It is the lower median of the classes' variances, so that one class's outlier stays its own.
    Classes with constant values cap it at their squared range, which also serves when no class
    has a spread yet. `scratch` holds a double for each class, and at least three.
    """
    return _robust_scale(moments, classes, unit, scratch)


def _robust_scale(moments: Doubles, classes: Index, unit: float, scratch: Doubles) -> float:
    count: Index = 0
    thin: float = 0.0
    low: float = INFINITY
    high: float = -INFINITY
    klass: Index
    for klass in range(classes):
        moment: Doubles = moments + klass * MOMENT_SIZE
        if moment[WEIGHT] > 0:
            variance: float = moment[SQUARES] / moment[WEIGHT]
            if variance > 0 and moment[WEIGHT] > _ENOUGH_ROWS * unit:
                scratch[count] = variance
                count += 1
            elif variance > 0:
                thin = max(thin, variance)
            else:
                low, high = min(low, moment[MEAN]), max(high, moment[MEAN])
    scale: float = thin
    if count == 3:
        scale = max(min(scratch[0], scratch[1]), min(max(scratch[0], scratch[1]), scratch[2]))
    elif count > 3:
        scale = _select(scratch, count, (count - 1) // 2)
    elif count:
        scale = min(scratch[0], scratch[count - 1])
    if high > low and (scale == 0 or (high - low) * (high - low) < scale):
        return (high - low) * (high - low)
    return scale


def fit_spreads(
    normals: Doubles,
    moments: Doubles,
    classes: Index,
    var_prior: float,
    unit: float,
    scratch: Doubles,
) -> cython.bint:
    """Fit one feature for all classes. A feature with no spread scores 0 everywhere.

    True if its half precisions are all moderate. Heights that changed are then left as NaN.
    """
    scale: float = _robust_scale(moments, classes, unit, scratch)
    if scale == 0:
        memset(normals, 0, classes * NORMAL_SIZE * cython.sizeof(cython.double))
        return False
    pull: float = var_prior * unit  # the weight of pseudo-observations whose variance is `scale`
    # A class that never had the feature borrows the moment of all classes together.
    pooled: Doubles = scratch
    pooled[WEIGHT] = 0.0
    are_moderate: cython.bint = True
    klass: Index
    other: Index
    for klass in range(classes):
        moment: Doubles = moments + klass * MOMENT_SIZE
        if moment[WEIGHT] == 0:
            for other in range(classes if pooled[WEIGHT] == 0 else 0):
                moment = moments + other * MOMENT_SIZE
                add_moment(pooled, moment[WEIGHT], moment[MEAN], moment[SQUARES])
            moment = pooled
        weight: float = moment[WEIGHT] + pull
        squares: float = moment[SQUARES] + pull * scale
        if squares == 0:  # only without a pull: a constant class still needs a width
            squares = 1e-9 * scale * weight
        half_precision: float = 0.5 * (weight / squares)
        if not _TINY < half_precision < _MODERATE:
            half_precision, are_moderate = max(min(half_precision, 1e300), 1e-300), False
        normal: Doubles = normals + klass * NORMAL_SIZE
        if classes <= _FEW_CLASSES or half_precision != normal[HALF_PRECISION]:
            normal[LOG_HEIGHT] = NAN
        normal[CENTRE], normal[HALF_PRECISION] = moment[MEAN], half_precision
    if not are_moderate:
        fit_heights(normals, classes)
    return are_moderate


def fit_heights(normals: Doubles, classes: Index) -> None:
    klass: Index
    for klass in range(classes):
        normal: Doubles = normals + klass * NORMAL_SIZE
        if isnan(normal[LOG_HEIGHT]):
            normal[LOG_HEIGHT] = 0.5 * log(normal[HALF_PRECISION]) - 0.5 * log(3.141592653589793)


def fit_normals(
    normals: Doubles,
    moments: Doubles,
    classes: Index,
    var_prior: float,
    unit: float,
    scratch: Doubles,
) -> None:
    fit_spreads(normals, moments, classes, var_prior, unit, scratch)
    fit_heights(normals, classes)


def fit_flag(normals: Doubles, moments: Doubles, classes: Index, smoothing: float) -> cython.bint:
    """If the feature has had just 0 and 1, fit normals whose densities there are the two shares.

    A rare flag's own variance is so small that it would outweigh every other feature.
    """
    ones: float = 0.0
    zeros: float = 0.0
    klass: Index
    for klass in range(classes):
        moment: Doubles = moments + klass * MOMENT_SIZE
        own: float = moment[WEIGHT] * moment[MEAN]
        if not fabs(moment[SQUARES] - own * (1 - moment[MEAN])) <= 1e-9 * moment[SQUARES]:
            return False
        ones += own
        zeros += moment[WEIGHT] - own
    # Each class is lent the rarer value `smoothing` times, and the other in proportion.
    smoothing /= max(min(ones, zeros), 1e-100 * (ones + zeros))
    for klass in range(classes if ones > 0 and zeros > 0 else 0):
        moment = moments + klass * MOMENT_SIZE
        normal: Doubles = normals + klass * NORMAL_SIZE
        on: float = max(moment[WEIGHT] * moment[MEAN], 0.0) + smoothing * ones
        off: float = max(moment[WEIGHT] * (1 - moment[MEAN]), 0.0) + smoothing * zeros
        normal[HALF_PRECISION] = _FLAG_HALF_PRECISION
        normal[CENTRE] = 0.5 + log(on / off) / (2 * _FLAG_HALF_PRECISION)
        normal[LOG_HEIGHT] = log(off / (on + off))
        normal[LOG_HEIGHT] += _FLAG_HALF_PRECISION * normal[CENTRE] * normal[CENTRE]
    return ones > 0 and zeros > 0


def log_density(normal: Doubles, value: float) -> float:
    gap: float = value - normal[CENTRE]
    # The cap only keeps a sum over many features finite.
    return normal[LOG_HEIGHT] - min(gap * gap * normal[HALF_PRECISION], 1e300)


def add_class_densities(normals: Doubles, classes: Index, value: float, scores: Doubles) -> None:
    klass: Index
    for klass in range(classes):
        scores[klass] += log_density(normals + klass * NORMAL_SIZE, value)


def add_log_densities(normal: Doubles, values: Doubles, count: Index, out: Doubles) -> Vectorised:
    """Add each value's log density to `out`, skipping NaN."""
    own = cython.declare(Lanes)  # a copy that writes to `out` can't touch, so the loop vectorises
    memcpy(own, normal, NORMAL_SIZE * 8)
    position: Index
    for position in range(count):
        density: float = log_density(own, values[position])
        out[position] += 0.0 if isnan(values[position]) else density


def _select(values: Doubles, count: Index, rank: Index) -> float:
    """The value of this rank, by quickselect, which reorders the values."""
    first: Index = 0
    last: Index = count - 1
    while first < last:
        pivot: float = values[rank]
        left: Index = first
        right: Index = last
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if right < rank:
            first = left
        if left > rank:
            last = right
    return values[rank]
