"""The mutual information of two fields given the class, less that of chance.

It is in nats over all events, so it is positive only once the evidence is strong.
"""

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, Lanes, Vectorised, log, sqrt
    from streamnb._kernels.semi.pairs import PAIR_SIZE, PAIR_WEIGHT, Pairs
    from streamnb._kernels.stats.buckets import exponent_of, mantissa_of
    from streamnb._kernels.stats.moments import MEAN, MOMENT_SIZE, SQUARES, WEIGHT, add_moment

    INFORMATION, FREEDOM, EVENTS = range(3)
    AT_ONCE, ByClass = 32, Lanes

# No link rests on fewer than twenty. Just under, so that rounding can't decide at exactly twenty.
_FEWEST_EVENTS = cython.declare(cython.double, 19.87)
# In nats an event: a variance for each level is unsteady where tails are heavy.
_COST_OF_VARIANCES = cython.declare(cython.double, 0.02)


def information_of_numbers(
    pairs: Pairs, first: Index, second: Index, correlations: Doubles, unit: float
) -> float:
    information: float = 0.0
    freedom: float = 0.0
    events: float = 0.0
    klass: Index
    for klass in range(pairs.classes):
        rows: float = pairs.pair(first, second)[klass * PAIR_SIZE + PAIR_WEIGHT] / unit
        events += rows
        freedom += min(rows, 1.0)
        # A line passes through any two points.
        information -= 0.5 * max(rows - 2, 0.0) * log(1 - correlations[klass] * correlations[klass])
    return _beyond_chance(information, freedom, events)


def information_of_levels(pairs: Pairs, first: Index, second: Index, unit: float) -> float:
    sums = cython.declare(Lanes)
    sums[INFORMATION] = sums[FREEDOM] = sums[EVENTS] = 0.0
    klass: Index = 0
    while klass < pairs.classes:
        _add_classes(pairs, first, second, klass, sums)
        klass += AT_ONCE
    return _beyond_chance(sums[INFORMATION] / unit, sums[FREEDOM], sums[EVENTS] / unit)


def _add_classes(
    pairs: Pairs, first: Index, second: Index, start: Index, sums: Doubles
) -> Vectorised:
    """Several classes go side by side, since a tree over many takes millions of logarithms."""
    count: Index = min(AT_ONCE, pairs.classes - start)
    totals = cython.declare(ByClass)
    rows = cython.declare(ByClass)
    columns = cython.declare(ByClass)
    information = cython.declare(ByClass)
    klass: Index
    slot: Index
    other: Index
    for klass in range(count):
        totals[klass] = rows[klass] = columns[klass] = information[klass] = 0.0
    for slot in range(pairs.sizes[first]):
        in_row: Doubles = pairs.beside(pairs.code_at(first, slot), second) + start
        for klass in range(count):
            totals[klass] += in_row[klass]
            rows[klass] += in_row[klass] > 0
    for other in range(pairs.sizes[second]):
        column: Index = pairs.code_at(second, other)
        in_column: Doubles = pairs.beside(column, first) + start
        for klass in range(count):
            columns[klass] += in_column[klass] > 0
        for slot in range(pairs.sizes[first]):
            row: Index = pairs.code_at(first, slot)
            in_row = pairs.beside(row, second) + start
            both: Doubles = pairs.together(row, column) + start
            for klass in range(count):
                lift: float = both[klass] / in_row[klass] * (totals[klass] / in_column[klass])
                term: float = both[klass] * _log(lift)
                information[klass] += term if both[klass] > 1e-100 * totals[klass] else 0.0
    for klass in range(count):
        sums[INFORMATION] += information[klass]
        sums[FREEDOM] += max(rows[klass] - 1, 0.0) * max(columns[klass] - 1, 0.0)
        sums[EVENTS] += totals[klass]


def _log(value: float) -> float:
    """To 1e-13, by the series of the inverse hyperbolic tangent, which compilers vectorise."""
    mantissa: float = 1 + mantissa_of(value)
    ratio: float = (mantissa - 1.4142135623730951) / (mantissa + 1.4142135623730951)
    square: float = ratio * ratio
    series: float = 1 / 9.0 + square * (1 / 11.0 + square * (1 / 13.0 + square * (1 / 15.0)))
    series = 1 + square * (1 / 3.0 + square * (1 / 5.0 + square * (1 / 7.0 + square * series)))
    return (exponent_of(value) + 0.5) * 0.6931471805599453 + 2 * ratio * series


def information_of_number_by_level(
    pairs: Pairs, number: Index, parent: Index, unit: float
) -> float:
    """Counts only what the level says of the mean: one outlier sways a level's own variance."""
    information: float = 0.0
    freedom: float = 0.0
    events: float = 0.0
    whole = cython.declare(Lanes)
    klass: Index
    slot: Index
    for klass in range(pairs.classes):
        whole[WEIGHT] = whole[SQUARES] = 0.0
        within: float = 0.0
        levels: Index = 0
        for slot in range(pairs.sizes[parent]):
            moment: Doubles = pairs.at_level(number, pairs.code_at(parent, slot))
            moment += klass * MOMENT_SIZE
            if moment[WEIGHT] > 0:
                add_moment(whole, moment[WEIGHT], moment[MEAN], moment[SQUARES])
                within += moment[SQUARES]
                levels += 1
        rows: float = whole[WEIGHT] / unit
        events += rows
        if whole[SQUARES] > 0 and rows > levels:
            unexplained: float = (within / whole[SQUARES] * rows + 1) / (rows + 1)
            information -= 0.5 * (rows - levels) * log(unexplained)
        freedom += 2 * max(levels - 1, 0)
    return _beyond_chance(information - _COST_OF_VARIANCES * events, freedom, events)


def _beyond_chance(information: float, freedom: float, events: float) -> float:
    """Independent fields show half a nat for each free parameter, and fitting it costs as much.

    The second term is a margin of several standard deviations, since many pairs are tried.
    """
    if events < _FEWEST_EVENTS:
        return 0.0
    return information - freedom - log(events) * sqrt(max(freedom, 1.0))
