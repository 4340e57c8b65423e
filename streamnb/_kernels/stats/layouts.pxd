# What is read off the histograms. These are caches, and never stored. layouts.pyi says the same to
# mypy.
from libc.stdint cimport int64_t
from streamnb._kernels.stats.guards cimport GuardFields

# A class's values, logarithms or roots, without those that are far from the rest. It starts as a
# moment does.
cdef struct TrimmedFields:
    double weight
    double mean
    double squares
    double below  # the weight left out on each side
    double above
    double budget  # the most that might be left out on a side, or 0 if the cuts are out of date
    double first  # a bucket is kept if its first value, or its size, lies in this range
    double last
    int64_t cuts  # the bits below
    GuardFields guard
ctypedef TrimmedFields* Trimmed

cdef enum:
    WITHOUT_LOW = 1  # the histogram's extreme is left out, though its bucket is kept
    WITHOUT_HIGH = 2
    FROM_BULK = 4  # the moment is that of the histogram's bulk, and not of its buckets

cdef struct StudyFields:
    TrimmedFields values
    TrimmedFields logs
    TrimmedFields roots
    double weight
    double zeros
    double positives
    double negatives
    double log_gain  # in nats: how much better a normal fits the logarithms than the values
    double root_gain  # likewise for the roots
    double root_lead  # and how much better it fits the roots than the logarithms
    int64_t takes_zeros  # whether the guards let another zero pass
ctypedef StudyFields* Study

# How a field's numbers are scored.
cdef enum:
    NORMAL, TRIMMED, LOG_NORMAL, ROOT_NORMAL, FLAG, WORD, COUNTER

# Where a number lies. A flag's two values count as ZERO and POSITIVE.
cdef enum:
    BELOW, NEGATIVE, ZERO, POSITIVE, ABOVE, ZONES

cdef enum:
    NO_LEARNER = -1
    MANY_LEARNERS = -2

cdef struct ShapeFields:
    int64_t version
    int64_t kind
    double spare  # the weight that the field may learn while the choice stands, or 0
    double last_unit  # and the unit of weight up to which it does
    double unit  # when it was last fitted
    int64_t learner  # the class that has learned since it was fitted
    int64_t zones  # a bit for each zone that has had a value
    int64_t has_zeros  # whether 0 is a zone of its own, and so has a share in `Shapes.zeros`
    int64_t is_studied  # whether the choice rests on its studies
    int64_t row  # of its studies, plus one
    double low  # a value, logarithm or root past these fences is wild
    double high
    double off  # a flag's two values
    double on
ctypedef ShapeFields* Shape

cdef enum:
    STUDY_SIZE = 53  # in doubles, so that a Grid can own them
    SHAPE_SIZE = 14
