# What guards.pxd declares, for mypy. The class is a pointer.
from typing import Self

GUARD_SIZE: int
MOST_SLACK: float

class GuardFields: ...

class Guard:
    low: float
    high: float
    centre: float
    by_weight: float
    by_squares: float
    slack: float
    def __add__(self, offset: int) -> Self: ...

def exceeds(first: float, second: float, guard: Guard) -> bool: ...
def centre_guard(guard: Guard, weight: float, mean: float, squares: float) -> None: ...
def influence(guard: Guard, value: float) -> float: ...
