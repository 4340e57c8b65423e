"""A study is what one class's histogram says: its signs, and its trimmed values and logarithms."""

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
    from streamnb._kernels.stats.layouts import TRIMMED, Study, Trimmed
    from streamnb._kernels.stats.trimming import sum_logs, sum_values, trim_logs, trim_values

# These two lie just off round values, so that no sum of weights ties with them.
_RARE_SIGN = cython.declare(cython.double, 0.0987)
_MOSTLY = cython.declare(cython.double, 0.5013)
_COST_OF_TINY = cython.declare(cython.double, 0.8)  # nats: most of what an exponential gains
_MOST_GAIN = cython.declare(cython.double, 2.0)  # nats a value, so that no small class decides
_LN2 = cython.declare(cython.double, 0.6931471805599453)


def follow(study: Study, histogram: Histogram, pool: Bucket, kind: Index) -> cython.bint:
    """Bring what this kind of shape reads up to date, within the cuts as they stand.

    False if that is as it was: another zero leaves the logarithms alone.
    """
    has_changed: cython.bint = histogram.has_changed != 0
    if not _note_changes(study, histogram, pool):
        return False
    values: Trimmed = cython.address(study.values)  # type: ignore[assignment]
    logs: Trimmed = cython.address(study.logs)  # type: ignore[assignment]
    if kind == TRIMMED:
        if values.below or values.above:
            sum_values(values, histogram, pool + histogram.start)
        return True
    if has_changed:
        _sum_signs(study, pool + histogram.start, histogram.size)
        sum_logs(logs, pool + histogram.start, histogram.size)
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
    values: Trimmed = cython.address(study.values)  # type: ignore[assignment]
    logs: Trimmed = cython.address(study.logs)  # type: ignore[assignment]
    if logs.budget != budget:
        logs.budget = budget
        trim_logs(logs, pool + histogram.start, histogram.size, unit, parts)
    if with_values and values.budget != budget:
        values.budget = budget
        trim_values(values, histogram, pool + histogram.start, unit, parts)
        study.gain = _gain_of_logs(study, cython.address(values.guard))  # type: ignore[arg-type]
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


def _gain_of_logs(study: Study, guard: Guard) -> float:
    """Of the values but zero: the log likelihood by a sign and a log-normal, less by a normal."""
    weight: float = study.values.weight
    mean: float = study.values.mean
    squares: float = study.values.squares
    if study.values.below + study.values.above < study.zeros < weight:
        weight -= study.zeros
        squares -= mean * mean * (study.zeros * (study.values.weight / weight))
        mean *= study.values.weight / weight
    if not (squares > 1e-12 * study.values.squares and study.logs.squares > 0):
        return 0.0
    ratio: float = (squares / weight) / (study.logs.squares / study.logs.weight)
    gain: float = 0.5 * log(ratio / (_LN2 * _LN2)) - _LN2 * study.logs.mean
    signed: float = study.negatives + study.positives
    rarer: float = min(study.negatives, study.positives)
    if rarer > 0:  # a value of the rarer sign moves this share the most
        guard.slack = min(guard.slack, 0.5 * abs(rarer / signed - _RARE_SIGN))
    if rarer > _RARE_SIGN * signed:
        share: float = rarer / signed
        gain += share * log(share) + (1 - share) * log(1 - share)
    elif gain > 0:
        # Where tiny values make the logarithms' spread, as in an exponential distribution, they
        # tell classes apart badly. The mean then lies lower than a log-normal's would.
        lift: float = (quick_log2(mean) - study.logs.mean) * study.logs.weight
        tiny: float = max(min(1 - lift / (0.5 * _LN2 * study.logs.squares), 1.0), 0.0)
        gain = max(gain - _COST_OF_TINY * tiny, -gain)  # no jump at 0, which a guard would miss
    return study.logs.weight * max(min(gain, _MOST_GAIN), -_MOST_GAIN)
