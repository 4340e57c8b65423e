"""An expert for sharp rules and interactions: trees regrown in turn from the latest events."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, exp, log, memset
    from streamnb._kernels.expert import Example, Expert
    from streamnb._kernels.grid import Grid, checked
    from streamnb._kernels.grower import Grower
    from streamnb._kernels.memory import Memory
    from streamnb._kernels.tree import Tree


class Forest(Expert):
    """Every `period` events, the oldest tree is regrown from the last `horizon`.

    Its votes are divided by the mix of classes it was grown on. That leaves the evidence of the
    features alone, so a short horizon doesn't favour whichever class has been common lately.
    """

    def __init__(self, grower: Grower, trees: Index, horizon: Index, period: Index) -> None:
        self.memory: Memory = grower.memory
        self.grower, self.horizon, self.period = grower, horizon, period
        self.trees = [Tree(self.memory) for _ in range(trees)]
        self.mixes, self.sums = Grid(trees, 0), Grid(2, 0)
        self.turn = 0

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        classes: Index = self.memory.classes
        if not example.present_count:
            return False
        votes: Doubles = self.sums.row(0)
        mix: Doubles = self.sums.row(1)
        memset(votes, 0, classes * cython.sizeof(cython.double))
        memset(mix, 0, classes * cython.sizeof(cython.double))
        voters: Index = 0
        at: Index
        klass: Index
        for at in range(self.mixes.rows):
            tree: Tree = self.trees[at]
            if tree.size:
                voters += 1
                tree.vote(example.values, 0, 1.0, votes)
                shares: Doubles = self.mixes.data + at * self.mixes.stride
                for klass in range(classes):
                    mix[klass] += shares[klass]
        for klass in range(classes):
            lift: float = votes[klass] / mix[klass] if mix[klass] > 0 else 0.0
            scores[klass] = log(lift * exp(scores[klass]) + 0.02 / classes)
        return voters > 0

    def learn(self, example: Example) -> None:
        self.mixes.reserve(0, self.memory.classes)
        self.sums.reserve(0, self.memory.classes)
        if example.present_count and not example.in_run:
            self.grower.draws.state = (self.memory.clock << 24) + self.period
            tree: Tree
            for tree in self.trees:
                if tree.size and tree.leaf >= 0:
                    self.grower.extend(tree, example.row)
        if self.memory.is_due(self.period, self.mixes.rows):
            self._replant(example.in_run)

    def forget(self) -> None:
        for _ in self.trees:
            self._replant(False)

    def dump(self) -> dict[str, Any]:
        trees = [tree.dump() for tree in self.trees]
        return {"trees": trees, "mixes": self.mixes.array(), "turn": self.turn}

    def restore(self, state: dict[str, Any]) -> None:
        if not 0 <= state["turn"] < len(self.trees) == len(state["trees"]):
            raise ValueError("a forest has the wrong number of trees")
        for tree, stored in zip(self.trees, state["trees"], strict=True):
            tree.restore(stored)
        self.mixes.assign(checked(state["mixes"], (len(self.trees), self.memory.classes), 0, 2))
        self.sums.reserve(0, self.memory.classes)
        self.turn = state["turn"]

    def _replant(self, balanced: cython.bint) -> None:
        self.grower.draws.state = (self.memory.clock << 24) + (self.horizon << 8) + self.turn
        self.grower.grow(self.trees[self.turn], self.horizon, balanced)
        grown: cython.bint = cython.cast(Tree, self.trees[self.turn]).size > 0
        klass: Index
        for klass in range(self.memory.classes):
            self.mixes.row(self.turn)[klass] = self.grower.shares.row(1)[klass] if grown else 0.0
        self.turn = (self.turn + 1) % self.mixes.rows
