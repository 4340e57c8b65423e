"""Scores a number whose shape isn't a plain normal: by its zone, and by a normal within that."""

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import NAN, Doubles, Index, Vectorised, isnan
    from streamnb._kernels.stats.layouts import (
        ABOVE,
        BELOW,
        FLAG,
        LOG_NORMAL,
        NEGATIVE,
        POSITIVE,
        ROOT_NORMAL,
        TRIMMED,
        ZERO,
        ZONES,
        Shape,
        ShapeFields,
    )
    from streamnb._kernels.stats.moments import MOMENT_SIZE, WEIGHT
    from streamnb._kernels.stats.normals import CENTRE, HALF_PRECISION, LOG_HEIGHT, NORMAL_SIZE
    from streamnb._kernels.stats.transforms import is_transformed, transformed

    NO_ZONE = -1


def wild_shares(shares: Doubles, kept: Doubles, classes: Index, unit: float) -> None:
    """Turn each class's wild weight on one side into a share, smoothed toward that of them all."""
    wild: float = 0.0
    total: float = 0.0
    klass: Index
    for klass in range(classes):
        wild += shares[klass]
        total += kept[klass * MOMENT_SIZE + WEIGHT] + shares[klass]
    lent: float = unit * min(total / wild, 1e100)
    for klass in range(classes):
        own: float = shares[klass]
        shares[klass] = (own + unit) / (kept[klass * MOMENT_SIZE + WEIGHT] + own + lent)


def zone_of(shape: Shape, value: float) -> Index:
    return cython.cast(Index, _zone(shape, shape.kind, value))


def shaped(shape: Shape, value: float) -> float:
    """What the field's normals take, the value or its transform; NaN where its zone says all."""
    return _shaped(shape, shape.kind, value)


def place(shape: Shape, value: float, point: Doubles) -> Index:
    """`zone_of` and `shaped` in one call."""
    point[0] = _shaped(shape, shape.kind, value)
    return cython.cast(Index, _zone(shape, shape.kind, value))


def add_shaped_column(
    shape: Shape,
    terms: Doubles,
    normals: Doubles,
    classes: Index,
    values: Doubles,
    count: Index,
    out: Doubles,
    stride: Index,
    scratch: Doubles,
) -> None:
    """Add scores to `out[class * stride + row]`, skipping NaN. `scratch` has 2 doubles a row."""
    _place_all(shape, values, count, scratch, scratch + count)
    klass: Index
    for klass in range(classes):
        normal: Doubles = normals + klass * NORMAL_SIZE
        _add_placed(terms + klass * ZONES, normal, scratch, scratch + count, count, out)
        out += stride


# Zones are doubles from here on, and there are no branches, so that the loops vectorise.


def _zone(shape: Shape, kind: Index, value: float) -> float:
    point: float = transformed(kind, value) if is_transformed(kind) else value
    zone: float = POSITIVE
    if is_transformed(kind):
        zone = NEGATIVE if value < 0 else zone
    elif kind != TRIMMED:
        zone = zone if value - shape.off > shape.on - value else ZERO
    zone = BELOW if point < shape.low else zone
    zone = ABOVE if point > shape.high else zone
    if is_transformed(kind):
        zone = ZERO if value == 0 else zone
    return NO_ZONE if isnan(value) else zone


def _shaped(shape: Shape, kind: Index, value: float) -> float:
    if kind != TRIMMED and not is_transformed(kind):
        return NAN
    point: float = value
    if is_transformed(kind):
        # The size of a number says nothing if its sign has never been seen.
        positive: float = 1.0 if shape.zones & 1 << POSITIVE else NAN
        negative: float = 1.0 if shape.zones & 1 << NEGATIVE else NAN
        point = transformed(kind, value) * (
            positive if value > 0 else negative if value < 0 else NAN
        )
    point = NAN if point < shape.low else point
    return NAN if point > shape.high else point


def _place_all(
    shape: Shape, values: Doubles, count: Index, zones: Doubles, points: Doubles
) -> Vectorised:
    if shape.kind == TRIMMED:  # with a constant, the compiler drops the other kinds
        _place_as(shape, TRIMMED, values, count, zones, points)
    elif shape.kind == LOG_NORMAL:
        _place_as(shape, LOG_NORMAL, values, count, zones, points)
    elif shape.kind == ROOT_NORMAL:
        _place_as(shape, ROOT_NORMAL, values, count, zones, points)
    else:
        _place_as(shape, FLAG, values, count, zones, points)


def _place_as(
    shape: Shape, kind: Index, values: Doubles, count: Index, zones: Doubles, points: Doubles
) -> None:
    copy = cython.declare(ShapeFields, shape[0])  # type: ignore[index]
    own: Shape = cython.cast(Shape, cython.address(copy))  # the writes can't touch it
    row: Index
    for row in range(count):
        value: float = values[row]
        zones[row] = _zone(own, kind, value)
        points[row] = _shaped(own, kind, value)


def _add_placed(
    terms: Doubles, normal: Doubles, zones: Doubles, points: Doubles, count: Index, out: Doubles
) -> Vectorised:
    below, negative, zero = terms[BELOW], terms[NEGATIVE], terms[ZERO]
    positive, above = terms[POSITIVE], terms[ABOVE]
    centre, half_precision, height = normal[CENTRE], normal[HALF_PRECISION], normal[LOG_HEIGHT]
    row: Index
    for row in range(count):
        zone: float = zones[row]
        term: float = below if zone == BELOW else 0.0
        term = negative if zone == NEGATIVE else term
        term = zero if zone == ZERO else term
        term = positive if zone == POSITIVE else term
        term = above if zone == ABOVE else term
        gap: float = points[row] - centre
        density: float = height - min(gap * gap * half_precision, 1e300)
        out[row] += term + (0.0 if isnan(gap) else density)
