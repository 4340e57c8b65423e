# The parts of a histogram. It is a header alone, so that hot loops inline its functions.
# buckets.pyi says the same to mypy.
from libc.stdint cimport int16_t, int32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    BUCKET_SIZE = 4  # in doubles, so that a Grid can own them
    HISTOGRAM_SIZE = 20
    HINTS = 64
    NEGATIVE_KEYS = 2048

# The values of one sign and binary exponent. The sums are of their distances from the first.
cdef struct BucketFields:
    double weight
    double sum
    double squares
    double first
ctypedef BucketFields* Bucket

cdef struct HistogramFields:
    double low
    double low_weight  # of the values that equal `low`
    double high
    double high_weight
    BucketFields bulk  # the values between those, but for any that was far from it when it came
    double below_bulk  # the weight of such values
    double above_bulk
    int32_t start  # its buckets lie side by side in a pool, in the order of their keys
    int32_t size
    int32_t capacity
    int16_t has_changed  # other than by more zeros
    int16_t is_partial  # some of the values that were learned are in no bucket
    unsigned char hints[HINTS]  # by a hash of the key: where its bucket was last found
ctypedef HistogramFields* Histogram

cdef inline Py_ssize_t key_of(double value) noexcept:
    """The sign and exponent. Zero, of either sign, has the key 0."""
    cdef uint64_t bits
    value += 0.0
    memcpy(&bits, &value, 8)
    return bits >> 52

cdef inline Py_ssize_t stored_key(Bucket bucket) noexcept:
    cdef uint64_t bits
    memcpy(&bits, &bucket.first, 8)
    return bits >> 52

cdef inline double zeros_of(Histogram histogram, Bucket pool) noexcept:
    """The weight of the zeros. They come first."""
    return pool[histogram.start].weight * (stored_key(pool + histogram.start) == 0)

cdef inline double mantissa_of(double value) noexcept nogil:
    """From 0 up to 1."""
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    bits = (bits << 12 >> 12) | <uint64_t>0x3FF0000000000000
    memcpy(&value, &bits, 8)
    return value - 1.0

cdef inline double mantissa_scale(double value) noexcept:
    """How fast the mantissa grows with the value's size."""
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    bits = (2046 - (bits << 1 >> 53)) << 52
    memcpy(&value, &bits, 8)
    return value

cdef inline double next_power_of_two(double value) noexcept:
    return 2 / mantissa_scale(value)

cdef extern from *:
    # A parabola with this bend is within 0.008 of the binary logarithm from 1 to 2.
    const double BEND "0.3466"

cdef inline double exponent_of(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    # It is read as the low bits of 2**52, since converting it would not vectorise.
    bits = (bits << 1 >> 53) | <uint64_t>0x4330000000000000
    memcpy(&value, &bits, 8)
    return value - (4503599627370496.0 + 1023.0)

cdef inline double quick_log2(double value) noexcept nogil:
    """Of the value's size."""
    cdef double mantissa = mantissa_of(value)
    return exponent_of(value) + mantissa * (1 + BEND - BEND * mantissa)
