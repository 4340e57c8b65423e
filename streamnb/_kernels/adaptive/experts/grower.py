"""Grows randomised trees from the window."""

import cython

if not cython.compiled:
    from streamnb._kernels.adaptive.experts.tree import Tree
    from streamnb._kernels.adaptive.hashing import Random
    from streamnb._kernels.adaptive.window import (
        CLASS,
        COLUMN_WIDTH,
        IS_LEVEL,
        ROW_WIDTH,
        STRIDE,
        WEIGHT,
        Window,
    )
    from streamnb._kernels.base.c import (
        Doubles,
        Index,
        Integers,
        Shorts,
        int64_t,
        isnan,
        log,
        sqrt,
    )
    from streamnb._kernels.base.grid import Grid
    from streamnb._kernels.base.logmath import best_of

    SAMPLE, MAX_DEPTH = 48, 32

_TRIES = cython.declare(cython.double, 4.0)  # splits drawn, times the root of the columns' count
_INHERITED = cython.declare(cython.double, 0.5)  # events' worth of its parent's shares in a node
_RAREST_IN_LEAF = cython.declare(
    cython.double, 40.0
)  # a class so many times rarer than the best is left out


class Grower:
    """Grows trees to purity. Each split is the best of a few, drawn between rival events."""

    rows: Integers
    classes: Shorts  # by row of the window
    # The rows on which splits are compared, by class: the nth class's end at `ends[n + 1]`.
    sample: Shorts
    ends: Shorts
    n_log_n: Doubles

    def __init__(self, window: Window) -> None:
        self.window, self.random = window, Random()
        # Row 0 is uniform, and row d + 1 has the class shares of the node being grown at depth d.
        self.shares = Grid(MAX_DEPTH + 2, 0)
        self.local_slots = Grid(1, 0)
        self.column, self.threshold, self.is_level = 0, 0.0, False  # the split last drawn
        count: Index
        for count in range(1, SAMPLE + 1):
            self.n_log_n[count] = count * log(count)

    def grow(self, tree: Tree) -> cython.bint:
        """Regrow the tree. False, leaving it as it is, if there is nothing to go on."""
        window: Window = self.window
        self.shares.reserve(0, window.classes)
        self.local_slots.reserve(1, window.classes)
        at: Index
        for at in range(window.classes):
            self.shares.data[at] = 1.0 / window.classes
        count: Index = window.size
        for at in range(count):
            self.rows[at] = at
            self.classes[at] = cython.cast(cython.short, window.rows.data[at * ROW_WIDTH + CLASS])
        if not (count and window.live_count):
            return False
        tree.size = 0
        self._branch(tree, tree.add_nodes(1), self.rows, count, 0)
        return True

    def _branch(self, tree: Tree, node: Index, rows: Integers, count: Index, depth: Index) -> None:
        left: Index = 0
        can_split: cython.bint = depth < MAX_DEPTH and self._is_mixed(rows, count)
        if can_split and self._choose_split(rows, count):
            left = self._partition(rows, count)
        is_leaf: cython.bint = left == 0 or left == count
        # The shares of an inner node only smooth its children's, so a sample will do.
        self._estimate(rows, count, 1 if is_leaf or not depth else 1 + count // 32, depth)
        if is_leaf:
            self._make_leaf(tree, node, depth)
            return
        share: float = 1 - left / cython.cast(cython.double, count)
        child: Index = tree.split(node, self.column, self.threshold, self.is_level, share)
        self._branch(tree, child, rows, left, depth + 1)
        self._branch(tree, child + 1, rows + left, count - left, depth + 1)

    def _is_mixed(self, rows: Integers, count: Index) -> cython.bint:
        at: Index = 1
        while at < count and self.classes[rows[at]] == self.classes[rows[0]]:
            at += 1
        return at < count

    def _estimate(self, rows: Integers, count: Index, step: Index, depth: Index) -> None:
        """Note the node's class shares and total weight, from every `step`th row."""
        parent: Doubles = self.shares.data + depth * self.shares.stride
        shares: Doubles = parent + self.shares.stride
        weights: Doubles = self.window.rows.data + WEIGHT
        klass: Index
        for klass in range(self.window.classes):
            shares[klass] = parent[klass] * _INHERITED
        total: float = _INHERITED
        at: Index = 0
        while at < count:
            klass = self.classes[rows[at]]
            shares[klass] += weights[rows[at] * ROW_WIDTH]
            total += weights[rows[at] * ROW_WIDTH]
            at += step
        self.total = total
        total = 1 / total
        for klass in range(self.window.classes):
            shares[klass] *= total

    def _make_leaf(self, tree: Tree, node: Index, depth: Index) -> None:
        shares: Doubles = self.shares.data + (depth + 1) * self.shares.stride
        least: float = shares[best_of(shares, self.window.classes, 1)] / _RAREST_IN_LEAF
        at: Index
        for at in range(self.window.classes):
            if shares[at] >= least:
                tree.tally(node, at, shares[at] * self.total)

    def _choose_split(self, rows: Integers, count: Index) -> cython.bint:
        """Keep the best of a few splits, if any column tells two classes apart."""
        if count == 2:
            return self._draw_split(rows[0], rows[1])
        self._draw_sample(rows, count)
        best: float = -1.0
        column: Index = 0
        threshold: float = 0.0
        is_level: cython.bint = False
        tries: Index = cython.cast(Index, _TRIES * sqrt(self.window.live_count))
        _try: Index
        for _try in range(min(count, tries)):
            bits: int64_t = self.random.bits()
            row: Index = rows[(bits & 0xFFFFFF) * count >> 24]
            at: Index = (bits >> 28) * count >> 24
            while self.classes[rows[at]] == self.classes[row]:
                at = at + 1 if at + 1 < count else 0
            if self._draw_split(row, rows[at]):
                gain: float = self._gain()
                if gain > best:
                    best, column, threshold = gain, self.column, self.threshold
                    is_level = self.is_level
        self.column, self.threshold, self.is_level = column, threshold, is_level
        return best > -1

    def _draw_split(self, row: Index, rival: Index) -> cython.bint:
        """Draw a column in which two rows differ, and a threshold between them."""
        columns: Index = self.window.live_count
        _try: Index
        for _try in range(2 * columns):
            bits: int64_t = self.random.bits()
            column: Index = self.window.live[(bits >> 28) * columns >> 24]
            values: Doubles = self.window.values.data + column * STRIDE
            gap: float = values[rival] - values[row]
            if gap != 0 and not isnan(gap):
                self.column, self.threshold = column, values[row]
                self.is_level = self.window.columns.data[column * COLUMN_WIDTH + IS_LEVEL] != 0
                if not self.is_level:
                    # Away from the ends, so that rounding never puts both rows on one side.
                    self.threshold += gap * (0.05 + (bits & 0xFFFFFF) * (0.9 / 0x1000000))
                return True
        return False

    def _draw_sample(self, rows: Integers, count: Index) -> None:
        """Take evenly spaced rows, and sort them by class."""
        step: Index = (count + SAMPLE - 1) // SAMPLE
        first: Index = self.random.below(step) if step > 1 else 0
        size: Index = (count - first + step - 1) // step
        slots: Integers = cython.cast(Integers, self.local_slots.data)
        ends: Shorts = self.ends
        kinds: Index = 0
        at: Index
        klass: Index
        for at in range(size):
            klass = self.classes[rows[first + at * step]]
            if not slots[klass]:
                kinds += 1
                slots[klass], ends[kinds] = kinds, 0
            ends[slots[klass]] += 1
        start: Index = 0
        for at in range(1, kinds + 1):
            ends[at], start = start, start + ends[at]
        for at in range(size):
            row: Index = rows[first + at * step]
            end: Shorts = ends + slots[self.classes[row]]
            self.sample[end[0]] = row
            end[0] += 1
        for at in range(kinds):
            slots[self.classes[self.sample[ends[at]]]] = 0
        self.sample_kinds = kinds

    def _gain(self) -> float:
        """The information the split gains, over the sampled rows that have a value."""
        values: Doubles = self.window.values.data + self.column * STRIDE
        table: Doubles = self.n_log_n
        gain: float = 0.0
        all_present: Index = 0
        all_right: Index = 0
        kind: Index
        at: Index
        for kind in range(self.sample_kinds):
            present: Index = 0
            right: Index = 0
            for at in range(self.ends[kind], self.ends[kind + 1]):
                value: float = values[self.sample[at]]
                present += not isnan(value)
                right += _goes_right(value, self.threshold, self.is_level)
            gain += table[present - right] + table[right] - table[present]
            all_present += present
            all_right += right
        return gain + table[all_present] - table[all_present - all_right] - table[all_right]

    def _partition(self, rows: Integers, count: Index) -> Index:
        """Move the rows that go left to the front. One with no value copies a random other's."""
        values: Doubles = self.window.values.data + self.column * STRIDE
        threshold: float = self.threshold
        is_level: cython.bint = self.is_level
        left: Index = 0
        at: Index
        for at in range(count):
            row: Index = rows[at]
            value: float = values[row]
            if isnan(value):
                for _ in range(8):
                    value = values[rows[self.random.below(count)]]
                    if not isnan(value):
                        break
            rows[at], rows[left] = rows[left], row
            left += 1 - _goes_right(value, threshold, is_level)
        return left


def _goes_right(value: float, threshold: float, is_level: cython.bint) -> Index:
    return value == threshold if is_level else value > threshold
