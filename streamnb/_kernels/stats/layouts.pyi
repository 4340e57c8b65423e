# What layouts.pxd declares, for mypy. The classes are pointers.
from typing import Self

from streamnb._kernels.stats.guards import Guard

class TrimmedFields: ...

class Trimmed:
    weight: float
    mean: float
    squares: float
    below: float
    above: float
    budget: float
    first: float
    last: float
    cuts: int
    guard: Guard

class Study:
    values: Trimmed
    logs: Trimmed
    roots: Trimmed
    weight: float
    zeros: float
    positives: float
    negatives: float
    log_gain: float
    root_gain: float
    root_lead: float
    takes_zeros: bool
    def __add__(self, offset: int) -> Self: ...

class ShapeFields: ...

class Shape:
    version: int
    kind: int
    row: int
    spare: float
    last_unit: float
    learner: int
    zones: int
    has_zeros: bool
    is_studied: bool
    low: float
    high: float
    off: float
    on: float
    unit: float
    def __add__(self, offset: int) -> Self: ...

WITHOUT_LOW: int
WITHOUT_HIGH: int
FROM_BULK: int
NORMAL: int
TRIMMED: int
LOG_NORMAL: int
ROOT_NORMAL: int
FLAG: int
WORD: int
COUNTER: int
BELOW: int
NEGATIVE: int
ZERO: int
POSITIVE: int
ABOVE: int
ZONES: int
NO_LEARNER: int
MANY_LEARNERS: int
STUDY_SIZE: int
SHAPE_SIZE: int
