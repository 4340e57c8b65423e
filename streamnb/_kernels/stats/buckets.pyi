# What buckets.pxd declares, for mypy. Both classes are pointers.
from typing import Self

from streamnb._kernels.base.c import Integers

BUCKET_SIZE: int
HISTOGRAM_SIZE: int
HINTS: int
BEND: float
NEGATIVE_KEYS: int

class Bucket:
    weight: float
    sum: float
    squares: float
    first: float
    def __add__(self, offset: int) -> Self: ...

class Histogram:
    low: float
    low_weight: float
    high: float
    high_weight: float
    bulk: Bucket
    below_bulk: float
    above_bulk: float
    start: int
    size: int
    capacity: int
    has_changed: int
    is_partial: bool
    hints: Integers
    def __add__(self, offset: int) -> Self: ...

def key_of(value: float) -> int: ...
def stored_key(bucket: Bucket) -> int: ...
def zeros_of(histogram: Histogram, pool: Bucket) -> float: ...
def mantissa_of(value: float) -> float: ...
def mantissa_scale(value: float) -> float: ...
def next_power_of_two(value: float) -> float: ...
def exponent_of(value: float) -> float: ...
def quick_log2(value: float) -> float: ...
