"""A decision tree over the window's columns."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.window import IS_LEVEL, Window, whole
    from streamnb._kernels.base.c import Doubles, Index, isnan, memset
    from streamnb._kernels.base.grid import Grid, checked
    from streamnb._kernels.base.limits import LARGEST_NUMBER

    Node = Any
    Nodes = Any
    Walks = Any
    Walking = list[Any]

_LEAST_SAY = cython.declare(cython.double, 0.05)  # a branch with less is not worth the walk
_NODE = np.dtype([("amount", "f8"), ("link", "i4"), ("test", "i2"), ("is_level", "i2")])


class Tree:
    """Nodes of two sorts, each linking only to later ones.

    A split sends right a number over `amount`, or the level `amount`, in the column `test`. It
    links to its left child, which the right one follows.

    A leaf is a chain of tallies: `test` is -1 - class, `amount` is that class's weight, and a
    `link` of 0 ends the chain.
    """

    nodes: Nodes

    def __init__(self, window: Window) -> None:
        self.window, self.size = window, 0
        self.memory = Grid(0, 2)  # owns `nodes`
        self.shares = Grid(0, 1)  # by split: the share of its events that went right

    def vote(self, values: Doubles, at: Index, say: float, votes: Doubles) -> None:
        """Share `say` among the classes. A missing value takes both branches, while it matters."""
        node: Nodes = self.nodes + at
        while node.test >= 0:
            side: Index = _side(node, values[node.test])
            if isnan(values[node.test]):
                share: float = self.shares.data[node - self.nodes]
                side = share > 0.5
                other_say: float = say * min(share, 1 - share)
                if other_say > _LEAST_SAY:
                    self.vote(values, node.link + 1 - side, other_say, votes)
                    say -= other_say
            node = self.nodes + node.link + side
        tally: Nodes = node
        total: float = tally.amount
        while tally.link:
            tally = self.nodes + tally.link
            total += tally.amount
        votes[-1 - node.test] += say * (node.amount / total)
        while node.link:
            node = self.nodes + node.link
            votes[-1 - node.test] += say * (node.amount / total)

    def tally(self, at: Index, klass: Index, weight: float) -> None:
        """Add to a class's tally in a leaf, which may still be blank."""
        while self.nodes[at].test != -1 - klass and self.nodes[at].amount:
            if not self.nodes[at].link:
                added: Index = self.add_nodes(1)
                self.nodes[at].link = added
            at = self.nodes[at].link
        self.nodes[at].test = -1 - klass
        self.nodes[at].amount += weight

    def split(
        self, at: Index, column: Index, threshold: float, is_level: cython.bint, share: float
    ) -> Index:
        """Make the node a split with two blank children, and return the left one."""
        left: Index = self.add_nodes(2)
        node: Nodes = self.nodes + at
        node.test, node.link, node.amount, node.is_level = column, left, threshold, is_level
        self.shares.data[at] = share
        return left

    def add_nodes(self, count: Index) -> Index:
        """Append blank nodes and return the first one's index."""
        first: Index = self.size
        self.size += count
        if self.size > self.memory.rows:
            self.memory.reserve(self.size + self.size // 2 + 64, 2)
            self.shares.reserve(self.memory.rows, 1)
            self.nodes = cython.cast(Nodes, self.memory.data)
        memset(self.nodes + first, 0, count * cython.sizeof(Node))
        return first

    def dump(self) -> Any:
        nodes = self.memory.array().view(_NODE)[: self.size, 0]
        shares = np.where(nodes["test"] >= 0, self.shares.array()[: self.size, 0], 0)
        return np.column_stack([nodes["test"], nodes["link"], nodes["amount"], shares])

    def restore(self, stored: Any) -> None:
        size = max(len(stored), 1)
        most: float = 10 * LARGEST_NUMBER
        tests, links, amounts, shares = checked(stored, (size, 4), -most, most).T
        checked(whole(tests), (size,), -self.window.classes, self.window.columns.rows - 1)
        checked(whole(links), (size,), 0, size - 1)
        checked(shares, (size,), 0, 1)
        forward, chained = links > np.arange(size), tests[links.astype(np.int64)] < 0
        sound_splits = forward & (links < size - 1)
        sound_tallies = (amounts > 0) & ((links == 0) | (forward & chained))
        if not np.where(tests >= 0, sound_splits, sound_tallies).all():
            raise ValueError("a tree's links are broken")
        self.size = 0
        self.add_nodes(size)
        nodes = self.memory.array().view(_NODE)[:size, 0]
        nodes["test"], nodes["link"], nodes["amount"] = tests, links, amounts
        nodes["is_level"] = np.isin(tests, np.flatnonzero(self.window.columns.array()[:, IS_LEVEL]))
        self.shares.array()[:size, 0] = shares


def descend(walks: Walks, count: Index, values: Doubles) -> None:
    """Take each walk down to a leaf, or to a split whose value is missing.

    They go in step, so that the processor waits for all their nodes at once.
    """
    walking = cython.declare(Walking)
    nth: Index
    for nth in range(count):
        walking[nth] = walks + nth
    while count:
        still: Index = 0
        for nth in range(count):
            walk: Walks = walking[nth]
            node: Nodes = walk.nodes + walk.at
            test: Index = node.test
            value: float = values[max(test, 0)]
            moves: Index = (test >= 0) & (not isnan(value))
            walk.at += (node.link + _side(node, value) - walk.at) & -moves
            walking[still] = walk
            still += moves
        count = still


def _side(split: Nodes, value: float) -> Index:
    """1 for right. Worked out without a branch, which the processor could not predict."""
    is_level: Index = split.is_level
    amount: float = split.amount
    return (value >= amount) & ((value > amount) ^ is_level)
