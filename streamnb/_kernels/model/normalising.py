"""Turns a batch's scores into probabilities."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index
    from streamnb._kernels.base.grid import Grid, doubles
    from streamnb._kernels.base.jobs import Job
    from streamnb._kernels.base.logmath import softmax_block
    from streamnb._kernels.values.table import BLOCK


class SoftmaxJob(Job):
    """Works in place, on an array with a line for each class that the caller keeps."""

    def __init__(self, scores: Any) -> None:
        self.classes, self.rows = scores.shape
        Job.__init__(self, BLOCK, 3 * self.classes)
        self.scores, self.scratch = doubles(scores), Grid(2, 2 * BLOCK)

    def run(self, start: Index, count: Index, thread: Index) -> None:
        scratch: Doubles = self.scratch.data + thread * self.scratch.stride
        softmax_block(self.scores + start, self.classes, self.rows, count, scratch)
