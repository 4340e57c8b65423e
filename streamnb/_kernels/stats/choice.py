"""Which distribution suits a field's numbers: a normal, a flag, or a normal of their logs or roots.

The choice depends on the statistics alone, so it is the same in whatever order they came. It comes
with guards, which say what the field may learn before the choice could come out otherwise.
"""

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import INFINITY, NAN, Doubles, Index, fabs, isnan, memcpy
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.stats.buckets import (
        Bucket,
        Histogram,
        next_power_of_two,
        quick_log2,
        zeros_of,
    )
    from streamnb._kernels.stats.guards import (
        GUARD_SIZE,
        MOST_SLACK,
        Guard,
        GuardFields,
        centre_guard,
        exceeds,
    )
    from streamnb._kernels.stats.histograms import Histograms
    from streamnb._kernels.stats.layouts import (
        ABOVE,
        BELOW,
        FLAG,
        LOG_NORMAL,
        NEGATIVE,
        NORMAL,
        POSITIVE,
        ROOT_NORMAL,
        STUDY_SIZE,
        TRIMMED,
        ZERO,
        Shape,
        Study,
        Trimmed,
    )
    from streamnb._kernels.stats.moments import MEAN, MOMENT_SIZE, SQUARES, WEIGHT, Moments
    from streamnb._kernels.stats.studies import count_signs, only_size, trim, trimmed_for
    from streamnb._kernels.stats.trimming import PART_SIZE

# Thresholds on weights lie just off round values, so that no sum of weights ties with them.
_ENOUGH = cython.declare(cython.double, 19.87)  # events, before any shape but that of 0 and 1
_FEW = cython.declare(cython.double, 3.87)
_FAR_OFF = cython.declare(cython.double, 400.0)  # of the other classes' variances
_NEARLY_ALL = cython.declare(cython.double, 0.9)
_MOSTLY = cython.declare(cython.double, 0.5013)
_DOUBT = cython.declare(cython.double, 7.87)  # zeros, or nats, that chance may add
_WILD_SHARE = cython.declare(cython.double, 0.0043)  # of all events; rounded up to a power of two
_ROUGH = cython.declare(cython.double, 0.6)  # of the unit of weight; likewise
# In nats an event, as a log-normal of skew 1.5 gains.
_WORTH_LOGS = cython.declare(cython.double, 0.15)
_WORTH_ROOTS = cython.declare(cython.double, 0.025)  # as a gamma of skew 0.55 gains
_GAIN_BY_INFLUENCE = cython.declare(cython.double, 3.0)  # the most that the gain moves, in nats
_ALIKE = cython.declare(cython.double, 0.33)  # of that, between roots and logs, which move together
# A field that is only partly in the histograms keeps its normals until they hold so many events,
# and so many of each class.
_ENOUGH_ANEW = cython.declare(cython.double, 99.87)
_ENOUGH_OF_CLASS = cython.declare(cython.double, 9.87)
# Values of one sign are skewed if their variance is this share of their squared mean. A uniform
# distribution has a third.
_SKEWED = cython.declare(cython.double, 0.5013)
# So are those that reach this many times their mean. Values that are symmetric stay under two.
_LONG_TAIL = cython.declare(cython.double, 2.487)
_TRACE = cython.declare(cython.double, 1e-9)  # of a weight: no more than rounding


def normal_reach(log_count: float) -> float:
    """The square of the most standard deviations that normal values reach, by log2 of how many."""
    return 14 + 1.4 * log_count


def is_skewed(moment: Doubles, low: float, high: float, guard: Guard) -> cython.bint:
    """Whether the values are of one sign, and may be amounts with a tail."""
    return (low >= 0 or high <= 0) and (
        exceeds(moment[SQUARES], _SKEWED * moment[WEIGHT] * moment[MEAN] * moment[MEAN], guard)
        or exceeds(max(high, -low), _LONG_TAIL * fabs(moment[MEAN]), guard)
    )


def is_ordinary(
    moment: Doubles, low: float, high: float, reach: float, guard: Guard
) -> cython.bint:
    """A quick test that a normal will do. Most fields pass it, and need no study."""
    gap: float = max(high - moment[MEAN], moment[MEAN] - low)
    if is_skewed(moment, low, high, guard):
        return False
    return not exceeds(gap * gap * moment[WEIGHT], reach * moment[SQUARES], guard)


def is_widened(study: Study, moment: Doubles, unit: float) -> cython.bint:
    """Whether a class's moment owes most of its spread to values that are in no bucket."""
    return (
        _ENOUGH_OF_CLASS * unit < study.weight < (1 - _TRACE) * moment[WEIGHT]
        and moment[SQUARES] / moment[WEIGHT] > 2 * study.values.squares / study.weight
    )


class Chooser:
    """`studies` has a row for each field that has needed them. The pointers are to the field at
    hand, and `guard` takes the slack of the tests that concern all its classes."""

    def __init__(self, moments: Moments, histograms: Histograms) -> None:
        self.all_moments, self.all_histograms = moments, histograms
        self.studies, self.parts, self.classes = Grid(), Grid(0, PART_SIZE), 0
        self.shared: GuardFields
        self.guard: Guard = cython.cast(Guard, cython.address(self.shared))

    def reserve(self, classes: Index) -> None:
        self.classes = classes
        self.studies.reserve(0, classes * STUDY_SIZE)

    def choose(self, field: Index, shape: Shape, guards: Guard, unit: float) -> Index:
        """Fill in the shape, but for what is fitted, and a guard for each class."""
        self.shape, self.unit, self.guard.slack = shape, unit, MOST_SLACK
        self.moments: Doubles = self.all_moments.at(field, 0)
        self.histograms: Histogram = self.all_histograms.at(field, 0)
        self.pool: Bucket = cython.cast(Bucket, self.all_histograms.pool.data)
        shape.spare, shape.last_unit, shape.is_studied = INFINITY, INFINITY, False
        shape.low, shape.high, shape.zones, shape.off = -INFINITY, INFINITY, 0, 0.0
        shape.kind = self._choose()
        shape.last_unit = min(shape.last_unit, unit * (1 + self.guard.slack))
        klass: Index
        for klass in range(self.classes if shape.spare > 0 else 0):
            self._set_guard(klass, guards + klass)
        return 0

    def _choose(self) -> Index:
        guard, unit = self.guard, self.unit
        total: float = 0.0
        squares: float = 0.0
        zeros: float = 0.0
        klass: Index
        for klass in range(self.classes):
            total += self.moments[klass * MOMENT_SIZE + WEIGHT]
            squares += self.moments[klass * MOMENT_SIZE + SQUARES]
            zeros += zeros_of(self.histograms + klass, self.pool)
        if self._is_two_valued(total):
            return FLAG
        if not exceeds(total, _ENOUGH * unit, guard):
            self.shape.spare = 0.0
            return NORMAL
        if self._is_sparse(zeros, total):
            return self._study(total)
        reach: float = normal_reach(quick_log2(total) - quick_log2(unit))
        for klass in range(self.classes):
            histogram: Histogram = self.histograms + klass
            moment: Doubles = self.moments + klass * MOMENT_SIZE
            if not moment[WEIGHT] > 0:
                continue
            gap: float = max(histogram.high - moment[MEAN], moment[MEAN] - histogram.low)
            # A small class has no room for so many deviations: one value may be all its variance.
            most: float = reach
            others: float = _FAR_OFF * (squares - moment[SQUARES])
            if (
                moment[WEIGHT] < 2 * reach * unit
                and others > 0
                and exceeds(gap * gap * total, others, guard)
                and exceeds(moment[WEIGHT], _FEW * unit, guard)
                and exceeds(reach * unit, moment[WEIGHT], guard)
            ):
                most = _NEARLY_ALL * (moment[WEIGHT] / unit - 1)
            if (
                not is_ordinary(moment, histogram.low, histogram.high, most, guard)
                or exceeds(gap * gap * total, reach * max(8 * moment[SQUARES], squares), guard)
                # What widened a class may not be among its extremes.
                or (
                    histogram.is_partial
                    and exceeds(4 * moment[SQUARES], gap * gap * moment[WEIGHT], guard)
                )
            ):
                return self._study(total)
        return NORMAL

    def _is_sparse(self, zeros: float, total: float) -> cython.bint:
        lead: float = zeros - _MOSTLY * total - _DOUBT * self.unit
        spare: float = (fabs(lead) - MOST_SLACK * _DOUBT * self.unit) / _MOSTLY
        self.shape.spare = min(self.shape.spare, max(spare, 0.0))
        return lead > 0

    def _is_two_valued(self, total: float) -> cython.bint:
        off: float = INFINITY
        on: float = -INFINITY
        histogram: Histogram
        klass: Index
        for klass in range(self.classes):
            histogram = self.histograms + klass
            weight: float = self.moments[klass * MOMENT_SIZE + WEIGHT]
            between: float = max(weight - histogram.low_weight - histogram.high_weight, 0.0)
            if histogram.is_partial or exceeds(between, _TRACE * weight, self.guard):
                return False
            if weight > 0:
                off, on = min(off, histogram.low), max(on, histogram.high)
        if not (
            off < on and ((off == 0 and on == 1) or exceeds(total, _ENOUGH * self.unit, self.guard))
        ):
            return False
        for klass in range(self.classes):
            histogram = self.histograms + klass
            is_between: cython.bint = off < histogram.low < on or off < histogram.high < on
            if is_between and self.moments[klass * MOMENT_SIZE + WEIGHT] > 0:
                return False
        self.shape.off, self.shape.on, self.shape.zones = off, on, 1 << ZERO | 1 << POSITIVE
        return True

    def _study(self, total: float) -> Index:
        shape: Shape = self.shape
        if not shape.row:
            self.studies.reserve(self.studies.rows + 1, 0)
            shape.row = self.studies.rows
        self.own: Study = cython.cast(Study, self.studies.row(shape.row - 1))
        known: float = 0.0
        zeros: float = 0.0
        klass: Index
        for klass in range(self.classes):
            study: Study = self.own + klass
            if (self.histograms + klass).size > self.parts.rows:
                self.parts.reserve((self.histograms + klass).size, 0)
            count_signs(study, self.histograms + klass, self.pool)
            known += study.weight
            zeros += study.zeros
            if (self.histograms + klass).is_partial:
                shape.spare = 0.0  # the rules for values in no bucket have no guard
        if known < (1 - _TRACE) * total and not self._has_enough(known, total):
            return NORMAL
        # A class is trimmed again only when it has changed, or one of these rough figures has.
        rough_unit: float = next_power_of_two(_ROUGH * self.unit)
        budget: float = next_power_of_two(_WILD_SHARE * known)
        shape.is_studied, shape.last_unit = True, (1 - _TRACE) * rough_unit / _ROUGH
        shape.spare = min(shape.spare, max((1 - _TRACE) * budget / _WILD_SHARE - known, 0.0))
        budget += 1e-6 * rough_unit  # so that it shows a change in either
        is_dense: cython.bint = not self._is_sparse(zeros, known)
        for klass in range(self.classes):
            study, histogram = self.own + klass, self.histograms + klass
            trim(study, histogram, self.pool, budget, rough_unit, is_dense, self.parts.data)
        on: float = self._only_size() if zeros > 0 else NAN
        if not isnan(on):
            shape.off, shape.on, shape.low, shape.high = 0.0, on, -0.5 * on, 1.5 * on
            shape.zones = 1 << ZERO | 1 << POSITIVE
            return FLAG
        return self._find_zones(self._best_kind(known, is_dense))

    def _best_kind(self, known: float, is_dense: cython.bint) -> Index:
        """The likeliest, but plain values unless they are mostly zeros or clearly fit worse."""
        log_gain: float = -_DOUBT * self.unit
        root_gain: float = -_DOUBT * self.unit
        root_lead: float = 0.0
        sized: float = 0.0
        klass: Index
        for klass in range(self.classes):
            study: Study = self.own + klass
            log_gain += study.log_gain
            root_gain += study.root_gain
            root_lead += study.root_lead
            sized += study.positives + study.negatives
        if is_dense and not self._is_ahead(log_gain - _WORTH_LOGS * known, known):
            is_worth: cython.bint = self._is_ahead(root_gain - _WORTH_ROOTS * sized, known)
            return ROOT_NORMAL if is_worth else TRIMMED
        is_likelier: cython.bint = self._is_ahead(root_lead - _TRACE * sized, _ALIKE * sized)
        return ROOT_NORMAL if is_likelier else LOG_NORMAL

    def _is_ahead(self, lead: float, weight: float) -> cython.bint:
        """Whether a lead in nats, over this weight of values, is positive. It lowers the slack."""
        if weight > 0:
            self.guard.slack = min(self.guard.slack, fabs(lead) / (_GAIN_BY_INFLUENCE * weight))
        return lead > 0

    def _has_enough(self, known: float, total: float) -> cython.bint:
        klass: Index
        for klass in range(self.classes if 2 * known < total else 0):
            weight: float = self.moments[klass * MOMENT_SIZE + WEIGHT]
            if (self.own + klass).weight < (1 - _TRACE) * min(weight, _ENOUGH_OF_CLASS * self.unit):
                return False
        return known > _ENOUGH_ANEW * self.unit

    def _only_size(self) -> float:
        size: float = NAN
        klass: Index
        for klass in range(self.classes):
            study: Study = self.own + klass
            if study.logs.weight > 0:
                found: float = only_size(study, self.histograms + klass, self.pool, self.guard)
                if isnan(found) or not (isnan(size) or size == found):
                    return NAN
                size = found
        return size

    def _find_zones(self, kind: Index) -> Index:
        """Returns the kind, which is NORMAL for values of which none was left out."""
        zones: Index = 0
        has_widened: cython.bint = False
        klass: Index
        for klass in range(self.classes):
            study: Study = self.own + klass
            kept: Trimmed = trimmed_for(study, kind)
            zones |= (kept.below > 0) << BELOW | (kept.above > 0) << ABOVE
            if kind == TRIMMED:
                has_widened |= is_widened(study, self.moments + klass * MOMENT_SIZE, self.unit)
            else:
                zones |= (study.negatives > 0) << NEGATIVE | (study.positives > 0) << POSITIVE
                zones |= (study.zeros > 0) << ZERO
        self.shape.zones = zones
        return kind if kind != TRIMMED or zones or has_widened else NORMAL

    def _set_guard(self, klass: Index, guard: Guard) -> None:
        moment: Doubles = self.moments + klass * MOMENT_SIZE
        histogram: Histogram = self.histograms + klass
        centre_guard(guard, moment[WEIGHT], moment[MEAN], moment[SQUARES])
        guard.low, guard.high, guard.slack = histogram.low, histogram.high, self.guard.slack
        if self.shape.is_studied:
            study: Study = self.own + klass
            if study.values.budget == study.logs.budget:
                memcpy(guard, cython.address(study.values.guard), GUARD_SIZE * 8)
            else:  # the field is sparse, and no test has used its values' spread
                guard.low, guard.high, guard.by_squares = -INFINITY, INFINITY, 0.0
            # A first value of another sign would change the zones, and the test of skew.
            guard.low = max(guard.low, 0.0) if histogram.low >= 0 else guard.low
            guard.high = min(guard.high, 0.0) if histogram.high <= 0 else guard.high
            guard.slack = min(guard.slack, self.guard.slack)
            guard.slack = min(guard.slack, study.logs.guard.slack, study.roots.guard.slack)
        elif self.shape.kind == FLAG:
            guard.low, guard.high, guard.by_squares = self.shape.off, self.shape.on, 0.0
        else:  # a field that keeps rising, as a clock does, may pass its extreme by a little
            guard.high += 0.25 * guard.slack * (histogram.high - moment[MEAN])
