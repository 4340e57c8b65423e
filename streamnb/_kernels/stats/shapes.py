"""Each field's shape, chosen when its guards ask for that, and fitted when it is read."""

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import INFINITY, NAN, Doubles, Index, log, memcpy, memset, sqrt
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.stats.buckets import Bucket, Histogram, quick_log2, zeros_of
    from streamnb._kernels.stats.choice import Chooser, is_widened
    from streamnb._kernels.stats.guards import GUARD_SIZE, Guard, influence
    from streamnb._kernels.stats.histograms import Histograms
    from streamnb._kernels.stats.layouts import (
        ABOVE,
        BELOW,
        COUNTER,
        FLAG,
        MANY_LEARNERS,
        NEGATIVE,
        NO_LEARNER,
        NORMAL,
        POSITIVE,
        SHAPE_SIZE,
        WORD,
        ZERO,
        ZONES,
        Shape,
        Study,
        Trimmed,
    )
    from streamnb._kernels.stats.likelihoods import BY_PRODUCT, HEADER, Likelihoods
    from streamnb._kernels.stats.moments import MEAN, MOMENT_SIZE, SQUARES, WEIGHT, Moments
    from streamnb._kernels.stats.normals import (
        CENTRE,
        HALF_PRECISION,
        NORMAL_SIZE,
        fit_spreads,
    )
    from streamnb._kernels.stats.studies import follow, trimmed_for
    from streamnb._kernels.stats.transforms import fourth_root, is_transformed
    from streamnb._kernels.stats.trimming import FAR
    from streamnb._kernels.stats.zones import place, wild_shares
    from streamnb._kernels.values.event import NUMBER, Event

_LEAST_PRODUCT = cython.declare(cython.double, 1e-150)  # far from the end of a double's range


class Shapes:
    """A cache by field. A shape other than NORMAL scores a number by its zone, too.

    Its owner shows it each event learned with `note`, and calls `release_all` on any other change.
    """

    def __init__(
        self, moments: Moments, histograms: Histograms, alpha: float, var_prior: float
    ) -> None:
        self.moments, self.histograms = moments, histograms
        self.alpha, self.var_prior = alpha, var_prior
        self.chooser = Chooser(moments, histograms)
        self.grid, self.terms, self.guards = Grid(0, SHAPE_SIZE), Grid(), Grid()
        self.kept, self.scratch = Grid(), Grid()  # `kept` has a row for each row of studies
        self.zeros = Grid()  # by field: a unit of weight, then each class's share of zeros at that
        self.classes = self.guarded = 0  # the latter counts the fields with weight to spare

    def at(self, field: Index) -> Shape:
        return cython.cast(Shape, self.grid.data) + field

    def moments_of(self, field: Index) -> Doubles:
        """By class, the moments that the field's normals are fitted to."""
        shape: Shape = self.at(field)
        if shape.is_studied and shape.kind != NORMAL:
            return self.kept.data + (shape.row - 1) * self.kept.stride
        return self._moments(field)

    def trimmed(self, field: Index, klass: Index) -> Trimmed:
        """What a class leaves out and, if any, keeps, in a field that is TRIMMED or transformed."""
        return trimmed_for(self._studies(self.at(field)) + klass, self.at(field).kind)

    def reserve(self, fields: Index, classes: Index) -> None:
        if classes != self.classes:
            self.release_all()
        self.classes = classes
        self.chooser.reserve(classes)
        self.grid.reserve(fields, 0)
        self.terms.reserve(fields, classes * ZONES)
        self.guards.reserve(fields, classes * GUARD_SIZE)
        self.zeros.reserve(fields, 1 + classes)
        self.kept.reserve(0, classes * MOMENT_SIZE)
        self.scratch.reserve(1, classes + 3)

    def note(self, event: Event, klass: Index, weight: float) -> None:
        """Release each field whose guard doesn't let the event's number pass."""
        if self.histograms.is_full:
            self.release_all()
        guards: Doubles = self.guards.data + klass * GUARD_SIZE
        cell: Index
        for cell in range(event.size):
            shape: Shape = self.at(event.slots[cell])
            if not shape.spare or event.kinds[cell] != NUMBER:
                continue
            value: float = event.numbers[cell]
            guard: Guard = cython.cast(Guard, guards + event.slots[cell] * self.guards.stride)
            cost: float = influence(guard, value)
            passes: cython.bint = (guard.low <= value) & (value <= guard.high)
            if shape.is_studied:
                study: Study = self._studies(shape) + klass
                logs: Guard = cython.address(study.logs.guard)  # type: ignore[assignment]
                roots: Guard = cython.address(study.roots.guard)  # type: ignore[assignment]
                if value:
                    root: float = fourth_root(value)
                    value = quick_log2(value)
                    cost = max(cost, influence(logs, value), influence(roots, root))
                    passes &= (roots.low <= root) & (root <= roots.high)
                    passes &= (logs.low <= value) & (value <= logs.high)
                else:
                    passes &= study.takes_zeros
            elif shape.kind == FLAG:
                passes = (value == shape.off) | (value == shape.on)
            guard.slack -= weight * cost
            if passes and guard.slack > 0 and shape.spare > weight:
                shape.spare -= weight
                is_alone: cython.bint = (shape.learner == NO_LEARNER) | (shape.learner == klass)
                shape.learner = klass if is_alone else MANY_LEARNERS
                if shape.has_zeros:
                    zeros: Doubles = self.zeros.data + event.slots[cell] * self.zeros.stride
                    zeros[1 + klass] = self._sign_share(event.slots[cell], klass, ZERO, zeros[0])
            else:
                self.release(shape)

    def release(self, shape: Shape) -> None:
        """Have the shape chosen again before it is next read."""
        self.guarded -= shape.spare > 0
        shape.spare = 0.0

    def release_all(self) -> None:
        field: Index
        for field in range(self.grid.rows if self.guarded else 0):
            self.release(self.at(field))

    def fit(self, field: Index, row: Doubles, unit: float) -> Index:
        """Bring the shape up to date, and the field's row as `Likelihoods` takes it."""
        shape: Shape = self.at(field)
        first: Index = 0
        stop: Index = self.classes
        has_moved: cython.bint = True
        if not (shape.spare and unit <= shape.last_unit):
            self._choose(field, unit)
        else:
            if shape.learner != MANY_LEARNERS and unit == shape.unit:
                if shape.learner == NO_LEARNER:
                    return 0
                first, stop = shape.learner, shape.learner + 1
            if shape.is_studied and shape.kind != NORMAL:
                has_moved = self._follow(field, first, stop) or unit != shape.unit
        shape.learner, shape.unit = NO_LEARNER, unit
        if has_moved and shape.is_studied and shape.kind != NORMAL:
            self._keep(field, first, stop)
        if has_moved and shape.kind != FLAG:
            moments: Doubles = self.moments_of(field)
            normals: Doubles = row + HEADER
            row[BY_PRODUCT] = fit_spreads(
                normals, moments, self.classes, self.var_prior, unit, self.scratch.data
            )
            if shape.zones & (1 << BELOW | 1 << ABOVE):
                self._set_fences(field, normals)
        return 0

    def _choose(self, field: Index, unit: float) -> Index:
        shape: Shape = self.at(field)
        self.release(shape)
        self.chooser.choose(field, shape, cython.cast(Guard, self.guards.row(field)), unit)
        self.guarded += shape.spare > 0
        shape.has_zeros = shape.off == 0 and self._is_evidence(shape, ZERO)
        if shape.has_zeros and shape.spare:
            self.zeros.row(field)[0] = unit
            memcpy(self.zeros.row(field) + 1, self._shares(field, ZERO, unit), self.classes * 8)
        if shape.row > self.kept.rows:
            self.kept.reserve(shape.row, 0)
        return 0

    def impose(self, shape: Shape, kind: Index) -> None:
        """In place of `fit`, make it a COUNTER, or a WORD whose `terms` the owner writes."""
        self.release(shape)
        shape.kind, shape.is_studied, shape.zones = kind, False, 0
        shape.off, shape.on, shape.low, shape.high = 0.0, 1.0, -INFINITY, INFINITY

    def weigh(self, field: Index, value: float, likelihoods: Likelihoods, scores: Doubles) -> float:
        """`add_zone` for one of an event's numbers, which spares a logarithm."""
        shape: Shape = self.at(field)
        if shape.kind in (WORD, COUNTER):
            return self.add_zone(field, value, scores)
        point: float = NAN
        zone: Index = place(shape, value, cython.cast(Doubles, cython.address(point)))
        if self._is_evidence(shape, zone):
            self._multiply(self._shares(field, zone, shape.unit), likelihoods, scores)
        return point

    def weigh_zero(
        self, field: Index, unit: float, likelihoods: Likelihoods, scores: Doubles
    ) -> None:
        """`weigh` for a 0, in a guarded field that `has_zeros`. It needs no fit."""
        shares: Doubles = self.zeros.data + field * self.zeros.stride
        if shares[0] == unit:
            self._multiply(shares + 1, likelihoods, scores)
        else:
            self._multiply(self._shares(field, ZERO, unit), likelihoods, scores)

    def add_zone(self, field: Index, value: float, scores: Doubles) -> float:
        """Add the log share of the value's zone. Returns what the normals take, or NaN."""
        shape: Shape = self.at(field)
        point: float = NAN
        if shape.kind != COUNTER:
            zone: Index = place(shape, value, cython.cast(Doubles, cython.address(point)))
            self._add_terms(field, zone, scores, 1)
        return point

    def fit_terms(self, field: Index) -> None:
        """Write the field's `terms`: by class, the log share of each zone."""
        terms: Doubles = self.terms.row(field)
        if self.at(field).kind != WORD:
            memset(terms, 0, self.classes * ZONES * 8)
            zone: Index
            for zone in range(ZONES):
                self._add_terms(field, zone, terms + zone, ZONES)

    def _moments(self, field: Index) -> Doubles:
        """This and the next spare a call to another module."""
        return self.moments.grid.data + field * self.moments.grid.stride

    def _histograms(self, field: Index) -> Histogram:
        return cython.cast(
            Histogram, self.histograms.grid.data + field * self.histograms.grid.stride
        )

    def _studies(self, shape: Shape) -> Study:
        studies: Doubles = self.chooser.studies.data
        return cython.cast(Study, studies + (shape.row - 1) * self.chooser.studies.stride)

    def _follow(self, field: Index, first: Index, stop: Index) -> cython.bint:
        """Whether the moments that these classes keep may have changed."""
        shape: Shape = self.at(field)
        pool: Bucket = cython.cast(Bucket, self.histograms.pool.data)
        studies, histograms = self._studies(shape), self._histograms(field)
        has_moved: cython.bint = not is_transformed(shape.kind)
        klass: Index
        for klass in range(first, stop):
            has_moved |= follow(studies + klass, histograms + klass, pool, shape.kind)
        return has_moved

    def _keep(self, field: Index, first: Index, stop: Index) -> None:
        """Copy the classes' moments side by side."""
        shape: Shape = self.at(field)
        klass: Index
        for klass in range(first, stop):
            study: Study = self._studies(shape) + klass
            kept: Doubles = self.moments_of(field) + klass * MOMENT_SIZE
            whole: Doubles = self._moments(field) + klass * MOMENT_SIZE
            if is_transformed(shape.kind):
                memcpy(kept, trimmed_for(study, shape.kind), MOMENT_SIZE * 8)
            elif shape.kind == FLAG:
                kept[WEIGHT] = study.zeros + study.logs.weight
                kept[MEAN] = shape.on * study.logs.weight / max(kept[WEIGHT], 1e-300)
                kept[SQUARES] = kept[MEAN] * shape.on * study.zeros
            elif (study.values.below or study.values.above) or (
                not shape.spare and is_widened(study, whole, shape.unit)
            ):
                memcpy(kept, cython.address(study.values), MOMENT_SIZE * 8)
            else:
                memcpy(kept, whole, MOMENT_SIZE * 8)

    def _set_fences(self, field: Index, normals: Doubles) -> None:
        """On a side where values were left out, a value far from every class is wild too."""
        shape: Shape = self.at(field)
        moments: Doubles = self.moments_of(field)
        low: float = INFINITY
        high: float = -INFINITY
        klass: Index
        for klass in range(self.classes):
            moment: Doubles = moments + klass * MOMENT_SIZE
            normal: Doubles = normals + klass * NORMAL_SIZE
            if normal[HALF_PRECISION] > 0:
                reach: float = FAR / sqrt(2 * normal[HALF_PRECISION])
                low, high = min(low, normal[CENTRE] - reach), max(high, normal[CENTRE] + reach)
            elif moment[WEIGHT] > 0:
                low, high = min(low, moment[MEAN]), max(high, moment[MEAN])
        shape.low = low if shape.zones & 1 << BELOW else -INFINITY
        shape.high = high if shape.zones & 1 << ABOVE else INFINITY

    def _multiply(self, shares: Doubles, likelihoods: Likelihoods, scores: Doubles) -> None:
        products: Doubles = likelihoods.shares.data
        likelihoods.has_shares = True
        klass: Index
        for klass in range(self.classes):
            products[klass] *= shares[klass]
            if products[klass] < _LEAST_PRODUCT:
                scores[klass] += log(products[klass])
                products[klass] = 1.0

    def _add_terms(self, field: Index, zone: Index, scores: Doubles, step: Index) -> None:
        shape: Shape = self.at(field)
        klass: Index
        if shape.kind == WORD:
            for klass in range(self.classes):
                scores[klass * step] += self.terms.row(field)[klass * ZONES + zone]
        elif self._is_evidence(shape, zone):
            shares: Doubles = self._shares(field, zone, shape.unit)
            for klass in range(self.classes):
                scores[klass * step] += log(shares[klass])

    def _is_evidence(self, shape: Shape, zone: Index) -> cython.bint:
        """Not a zone that has had no value, nor the only sign that has had any."""
        return shape.zones >> zone & 1 == 1 and (zone in (BELOW, ABOVE) or _signs_of(shape) > 1)

    def _shares(self, field: Index, zone: Index, unit: float) -> Doubles:
        """Each class's share of a zone, in scratch memory."""
        shares: Doubles = self.scratch.data
        klass: Index
        if zone not in (BELOW, ABOVE):
            for klass in range(self.classes):
                shares[klass] = self._sign_share(field, klass, zone, unit)
            return shares
        for klass in range(self.classes):
            trimmed: Trimmed = self.trimmed(field, klass)
            shares[klass] = trimmed.below if zone == BELOW else trimmed.above
        wild_shares(shares, self.moments_of(field), self.classes, unit)
        return shares

    def _sign_share(self, field: Index, klass: Index, zone: Index, unit: float) -> float:
        """It is smoothed as a level's is. That of zeros is right without a fit."""
        shape: Shape = self.at(field)
        histogram: Histogram = self._histograms(field) + klass
        total: float = self._moments(field)[klass * MOMENT_SIZE + WEIGHT]
        own: float
        if shape.is_studied:
            study: Study = self._studies(shape) + klass
            own = zeros_of(histogram, cython.cast(Bucket, self.histograms.pool.data))
            if zone != ZERO:
                own = study.positives if zone == POSITIVE else study.negatives
                own = study.logs.weight if shape.kind == FLAG else own
            total = study.weight if histogram.is_partial else total
        elif zone == ZERO:
            own = histogram.low_weight * (histogram.low == shape.off)
        else:
            own = histogram.high_weight * (histogram.high == shape.on)
        total += self.alpha * unit * _signs_of(shape)
        return (own + self.alpha * unit) / total if total > 0 else 1.0 / _signs_of(shape)


def _signs_of(shape: Shape) -> Index:
    return (shape.zones >> NEGATIVE & 1) + (shape.zones >> ZERO & 1) + (shape.zones >> POSITIVE & 1)
