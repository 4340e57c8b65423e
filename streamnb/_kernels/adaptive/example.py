"""The form in which AdaptiveBayes hands an event to its experts."""

import cython

if not cython.compiled:
    from streamnb._kernels.adaptive.hashing import scrambled
    from streamnb._kernels.base.c import Doubles, Index, Integers, Shorts, memcmp, memcpy, uint64_t
    from streamnb._kernels.base.grid import Grid

    MAX_COLUMNS = 320
    FIELD, KIND, VALUE, CELL_WIDTH = range(4)

_HEAVIEST_STEP = cython.declare(cython.double, 10.0)


class Example:
    """One event, as numbers alone."""

    # A row for each number, level and word: its field, its kind, and the number or a term's key.
    cells: Grid
    terms: Grid  # by cell: its row among the terms, or -1
    size: Index
    has_words: bool
    pieces: Grid  # the keys of the character n-grams of its first words
    piece_count: Index
    # False if a long text was cut short, so that the cells don't stand for the whole event.
    is_whole: bool
    # By column of the window: the number or level's key (NaN if missing), and it standardised.
    values: Doubles
    codes: Shorts
    # The columns that have a value and can tell events apart.
    present: Integers
    present_count: Index
    prior: Grid
    # Set when it is learned. An average event weighs 1.
    klass: Index
    weight: float
    rarity: float  # of its class; 1 where all classes are equally common, and 1 on average
    # Whether its label has repeated for longer than chance explains, as in a sorted file.
    in_run: bool
    is_grouped: bool  # whether labels have lately come in such runs
    served_at: int  # the window's clock when it was predicted
    # By class, if it `has_errors`: how far the probability then served was off, and its variance.
    errors: Grid
    has_errors: bool

    def __init__(self) -> None:
        self.cells, self.terms, self.prior = Grid(16, CELL_WIDTH), Grid(16, 1), Grid(1, 0)
        self.pieces, self.errors = Grid(1, 0), Grid(1, 0)

    def reserve(self, size: Index) -> None:
        if size > self.cells.rows:
            self.cells.reserve(2 * size, CELL_WIDTH)
            self.terms.reserve(2 * size, 1)

    def add(self, field: Index, kind: Index, value: float) -> None:
        self.reserve(self.size + 1)
        cell: Doubles = self.cells.data + self.size * CELL_WIDTH
        cell[FIELD], cell[KIND], cell[VALUE] = field, kind, value
        self.size += 1

    def step_weight(self) -> float:
        """Its weight in a gradient step, capped so that no one event undoes what was learned."""
        return min(self.weight, _HEAVIEST_STEP)

    def key(self) -> float:
        """A hash of its cells, in any order."""
        total: uint64_t = 0
        bits: uint64_t = 0
        at: Index
        for at in range(self.size):
            cell: Doubles = self.cells.data + at * CELL_WIDTH
            memcpy(cython.address(bits), cell + VALUE, cython.sizeof(uint64_t))
            total += scrambled(bits + cython.cast(uint64_t, cell[FIELD]))
        return scrambled(total)

    def equals(self, other: "Example") -> cython.bint:
        if self.size != other.size or not (self.is_whole and other.is_whole):
            return False
        size: Index = CELL_WIDTH * self.size * cython.sizeof(cython.double)
        return memcmp(self.cells.data, other.cells.data, size) == 0
