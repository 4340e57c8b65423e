"""A study is what one class's histogram says: its signs, and its trimmed values and sizes."""

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import NAN, Doubles, Index, log
    from streamnb._kernels.stats.buckets import (
        NEGATIVE_KEYS,
        Bucket,
        Histogram,
        quick_log2,
        stored_key,
        zeros_of,
    )
    from streamnb._kernels.stats.guards import Guard, exceeds
    from streamnb._kernels.stats.layouts import LOG_NORMAL, ROOT_NORMAL, TRIMMED, Study, Trimmed
    from streamnb._kernels.stats.trimming import sum_sizes, sum_values, trim_sizes, trim_values

# These two lie just off round values, so that no sum of weights ties with them.
_RARE_SIGN = cython.declare(cython.double, 0.0987)
_MOSTLY = cython.declare(cython.double, 0.5013)
# Roots are for amounts of one sign. In nats, a second sign costs them a little over its entropy.
_COST_BY_SHARE = cython.declare(cython.double, 3.0)
_COST_OF_SIGNS = cython.declare(cython.double, 0.8)
_MOST_GAIN = cython.declare(cython.double, 2.0)  # nats a value, so that no small class decides
_LN2 = cython.declare(cython.double, 0.6931471805599453)


def trimmed_for(study: Study, kind: Index) -> Trimmed:
    """What this kind of shape reads. A flag reads the logarithms."""
    if kind == TRIMMED:
        return cython.address(study.values)  # type: ignore[return-value]
    if kind == ROOT_NORMAL:
        return cython.address(study.roots)  # type: ignore[return-value]
    return cython.address(study.logs)  # type: ignore[return-value]


def follow(study: Study, histogram: Histogram, pool: Bucket, kind: Index) -> cython.bint:
    """Bring what this kind of shape reads up to date, within the cuts as they stand.

    False if that is as it was: another zero leaves the sizes alone.
    """
    has_changed: cython.bint = histogram.has_changed != 0
    if not _note_changes(study, histogram, pool):
        return False
    own: Trimmed = trimmed_for(study, kind)
    if kind == TRIMMED:
        if own.below or own.above:
            sum_values(own, histogram, pool + histogram.start)
        return True
    if has_changed:
        _sum_signs(study, pool + histogram.start, histogram.size)
        kind = kind if kind == ROOT_NORMAL else LOG_NORMAL
        sum_sizes(own, kind, pool + histogram.start, histogram.size)
    return has_changed


def count_signs(study: Study, histogram: Histogram, pool: Bucket) -> None:
    _note_changes(study, histogram, pool)
    if not study.logs.budget:
        _sum_signs(study, pool + histogram.start, histogram.size)
    study.weight = study.zeros + study.positives + study.negatives


def trim(
    study: Study,
    histogram: Histogram,
    pool: Bucket,
    budget: float,
    unit: float,
    with_values: cython.bint,
    parts: Doubles,
) -> None:
    """After `count_signs`, choose the cuts that are out of date or were for another budget."""
    values: Trimmed = trimmed_for(study, TRIMMED)
    logs: Trimmed = trimmed_for(study, LOG_NORMAL)
    roots: Trimmed = trimmed_for(study, ROOT_NORMAL)
    if logs.budget != budget:
        logs.budget = roots.budget = budget
        trim_sizes(logs, LOG_NORMAL, pool + histogram.start, histogram.size, unit, parts)
        trim_sizes(roots, ROOT_NORMAL, pool + histogram.start, histogram.size, unit, parts)
        study.root_lead = 0.0
        if _has_spread(study):
            lead: float = _misfit(study, LOG_NORMAL) - _misfit(study, ROOT_NORMAL)
            study.root_lead = _total_gain(study, lead)
    if with_values and values.budget != budget:
        values.budget = budget
        trim_values(values, histogram, pool + histogram.start, unit, parts)
        _set_gains(study, cython.address(values.guard))  # type: ignore[arg-type]
    study.takes_zeros = study.zeros > (values.below + values.above if with_values else 0.0)


def only_size(study: Study, histogram: Histogram, pool: Bucket, guard: Guard) -> float:
    """The one positive value that the class has besides zeros and wild ones, or NaN."""
    if study.logs.squares > 0 or exceeds(study.negatives, study.logs.weight * _MOSTLY, guard):
        return NAN
    place: Index
    for place in range(histogram.size):
        first: float = (pool + histogram.start + place).first
        if first > 0 and quick_log2(first) == study.logs.mean:
            return first
    return NAN


def _note_changes(study: Study, histogram: Histogram, pool: Bucket) -> cython.bint:
    """Mark the cuts that are out of date, if any."""
    zeros: float = zeros_of(histogram, pool)
    if histogram.has_changed:
        study.logs.budget = 0.0
    elif zeros == study.zeros:
        return False
    histogram.has_changed, study.values.budget, study.zeros = False, 0.0, zeros
    return True


def _sum_signs(study: Study, buckets: Bucket, size: Index) -> None:
    positives: float = 0.0
    negatives: float = 0.0
    place: Index
    for place in range(stored_key(buckets) == 0, size):
        if stored_key(buckets + place) < NEGATIVE_KEYS:
            positives += (buckets + place).weight
        else:
            negatives += (buckets + place).weight
    study.positives, study.negatives = positives, negatives


def _misfit(study: Study, kind: Index) -> float:
    """Minus the mean log density of the sizes, but for a constant, by a normal of this kind."""
    own: Trimmed = trimmed_for(study, kind)
    mean_log: float = _LN2 * study.logs.mean
    log_slope: float = -log(_LN2) - mean_log if kind == LOG_NORMAL else -log(4) - 0.75 * mean_log
    return 0.5 * log(own.squares / own.weight) - log_slope


def _set_gains(study: Study, guard: Guard) -> None:
    """Of the values but zero: the log likelihood by a sign and a size, less that by a normal."""
    weight: float = study.values.weight
    mean: float = study.values.mean
    squares: float = study.values.squares
    if study.values.below + study.values.above < study.zeros < weight:
        weight -= study.zeros
        squares -= mean * mean * (study.zeros * (study.values.weight / weight))
    study.log_gain = study.root_gain = 0.0
    if not (squares > 1e-12 * study.values.squares and _has_spread(study)):
        return
    plain: float = 0.5 * log(squares / weight)
    gain: float = plain - _misfit(study, LOG_NORMAL)
    share: float = min(study.negatives, study.positives) / (study.negatives + study.positives)
    if share > 0:  # a value of the rarer sign moves this share the most
        guard.slack = min(guard.slack, 0.5 * abs(share - _RARE_SIGN))
    if share > _RARE_SIGN:
        gain += share * log(share) + (1 - share) * log(1 - share)
    study.log_gain = _total_gain(study, gain)
    gain = plain - _misfit(study, ROOT_NORMAL) - min(_COST_BY_SHARE * share, _COST_OF_SIGNS)
    study.root_gain = _total_gain(study, gain)


def _has_spread(study: Study) -> cython.bint:
    return study.logs.squares > 0 and study.roots.squares > 0


def _total_gain(study: Study, gain: float) -> float:
    return study.logs.weight * max(min(gain, _MOST_GAIN), -_MOST_GAIN)
