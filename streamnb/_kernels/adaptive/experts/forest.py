"""An expert for sharp rules and interactions: trees regrown in turn from the latest events."""

from typing import Any

import cython
import numpy as np

if not cython.compiled:
    from streamnb._kernels.adaptive.example import Example
    from streamnb._kernels.adaptive.experts.base import Expert
    from streamnb._kernels.adaptive.experts.grower import Grower
    from streamnb._kernels.adaptive.experts.tree import Tree, descend
    from streamnb._kernels.adaptive.window import Window
    from streamnb._kernels.base.c import Doubles, Index, exp, log, memcpy, memset
    from streamnb._kernels.base.grid import Grid, checked

_TREES = cython.declare(cython.int, 8)
# A tree is regrown whenever the events, or those of one class, have grown by this share. So a class
# that is new, or that comes last in a sorted file, is soon known to all trees.
_GROWTH = cython.declare(cython.double, 0.2)
_LONGEST_WAIT = cython.declare(cython.double, 1024.0)  # events
_IDLE_WAITS = cython.declare(cython.double, 4.0)  # an idle forest waits so many times as long
_FLOOR = cython.declare(cython.double, 0.02)  # shared by all classes, so that none is ruled out


class Forest(Expert):
    """Now and then, the oldest tree is regrown from the window.

    Its votes are divided by the mix of classes it was grown on. That leaves the evidence of the
    features alone, so that it doesn't favour whichever class has been common lately.
    """

    walks: Any  # by tree: where the event just judged came to rest

    def __init__(self, window: Window) -> None:
        self.window, self.grower = window, Grower(window)
        self.trees = [Tree(window) for _ in range(_TREES)]
        self.mixes, self.sums = Grid(_TREES, 0), Grid(2, 0)
        self.turn = self.grown = 0  # the next tree to regrow, and how many there are yet
        self.due = 0.0  # the share of the wait for the next that has passed

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        if not (example.present_count and self.grown):
            return False
        classes: Index = self.window.classes
        votes: Doubles = self.sums.data
        mix: Doubles = votes + self.sums.stride
        memset(votes, 0, 2 * self.sums.stride * cython.sizeof(cython.double))
        at: Index
        klass: Index
        for at in range(self.grown):
            self.walks[at].nodes = cython.cast(Tree, self.trees[at]).nodes
            self.walks[at].at = 0
        descend(self.walks, self.grown, example.values)
        for at in range(self.grown):
            cython.cast(Tree, self.trees[at]).vote(example.values, self.walks[at].at, 1.0, votes)
            shares: Doubles = self.mixes.data + at * self.mixes.stride
            for klass in range(classes):
                mix[klass] += shares[klass]
        floor: float = _FLOOR / classes
        nobody: float = log(floor)
        for klass in range(classes):
            if votes[klass] > 0 and mix[klass] > 0:
                scores[klass] = log(votes[klass] / mix[klass] * exp(scores[klass]) + floor)
            else:
                scores[klass] = nobody
        return True

    def voted_for(self, klass: Index) -> cython.bint:
        """Whether any tree did, on the event just judged."""
        return self.sums.data[klass] > 0

    def learn(self, example: Example) -> None:
        self._grow()
        at: Index
        has_walked: cython.bint = self.was_asked and example.present_count > 0
        for at in range(self.grown if has_walked and not example.in_run else 0):
            leaf: Index = self.walks[at].at
            tree: Tree = self.trees[at]
            if tree.nodes[leaf].test < 0:
                tree.tally(leaf, example.klass, example.weight)
        events: float = min(
            self.window.clock / example.rarity, self.window.clock - self.window.start
        )
        wait: float = min(_GROWTH * events, _LONGEST_WAIT) * (_IDLE_WAITS if self.is_idle else 1)
        self.due += 1 / max(wait, 1.0)
        if self.due >= 1:
            self.due = 0.0
            self._replant()

    def refit(self) -> None:
        self._grow()
        self.turn = self.grown = 0
        for _ in self.trees:
            self._replant()

    def dump(self) -> dict[str, Any]:
        trees = [tree.dump() for tree in self.trees[: self.grown]]
        return {"trees": trees, "mixes": self.mixes.array(), "turn": self.turn, "due": self.due}

    def restore(self, state: dict[str, Any]) -> None:
        turn, grown, most = state["turn"], len(state["trees"]), len(self.trees)
        if not (turn == grown < most or 0 <= turn < grown == most):
            raise ValueError("a forest has the wrong number of trees")
        for tree, stored in zip(self.trees, state["trees"], strict=False):
            tree.restore(stored)
        self.mixes.assign(checked(state["mixes"], (most, self.window.classes), 0, 2))
        self.sums.reserve(0, self.window.classes)
        self.turn, self.grown = turn, grown
        self.due = checked(np.array(state["due"]), (), 0, 1).item()

    def _grow(self) -> None:
        if self.sums.width < self.window.classes:
            self.mixes.reserve(0, self.window.classes)
            self.sums.reserve(0, self.window.classes)

    def _replant(self) -> None:
        self.grower.random.state = (self.window.clock << 22) + self.turn
        if self.grower.grow(self.trees[self.turn]):
            size: Index = self.window.classes * cython.sizeof(cython.double)
            memcpy(self.mixes.row(self.turn), self.grower.shares.row(1), size)
            self.grown = max(self.grown, self.turn + 1)
            self.turn = (self.turn + 1) % self.mixes.rows
