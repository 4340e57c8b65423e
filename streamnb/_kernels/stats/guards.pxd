# What spares choosing a field's shape again after every label. It is a header alone, so that its
# functions are inlined. guards.pyi says the same to mypy.
#
# A value's influence on a moment is the share that it adds to the weight, plus the share that it
# adds to the squares. Values whose influences sum to s move the mean by at most s / 2 deviations.
# So while s is small, each ratio that a choice tests moves by a few times s at most, and a test
# that passed or failed clearly enough would come out the same.
from libc.math cimport fabs

cdef enum:
    GUARD_SIZE = 6  # in doubles, so that a Grid can own them

# What one class may learn while the choice is known to stand.
cdef struct GuardFields:
    double low  # values must lie in this range
    double high
    double centre
    double by_weight  # the inverses of the moment's weight and squares
    double by_squares
    double slack  # the influence that they may have in all
ctypedef GuardFields* Guard

cdef extern from *:
    const double MOST_SLACK "0.2"  # the reasoning above is of the first order

cdef inline bint exceeds(double first, double second, Guard guard) noexcept:
    """Compare two sizes, and lower the slack to a quarter of the logarithm of their ratio."""
    cdef double slack = 0.5 * fabs(first - second) / (first + second)
    if slack < guard.slack:  # not for two zeros, which only an unbounded influence can part
        guard.slack = slack
    return first > second

cdef inline void centre_guard(Guard guard, double weight, double mean, double squares) noexcept:
    guard.centre = mean
    guard.by_weight, guard.by_squares = 1 / max(weight, 1e-300), 1 / max(squares, 1e-300)

cdef inline double influence(Guard guard, double value) noexcept:
    """Of one unit of weight."""
    return guard.by_weight + guard.by_squares * ((value - guard.centre) * (value - guard.centre))
