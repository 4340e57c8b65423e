"""Arithmetic on log scores."""

import cython

if not cython.compiled:
    from streamnb._kernels.c import Doubles, Index, exp, log


def log_share(count: float, total: float, smoothing: float, size: float) -> float:
    """The log of a Laplace-smoothed share among `size` outcomes; uniform when nothing is known."""
    denominator: float = total + smoothing * size
    return log((count + smoothing) / denominator) if denominator > 0 else -log(size)


def best_of(scores: Doubles, classes: Index, stride: Index) -> Index:
    """The first class with the highest score."""
    best: Index = 0
    klass: Index
    for klass in range(1, classes):
        if scores[klass * stride] > scores[best * stride]:
            best = klass
    return best


def softmax(scores: Doubles, classes: Index, stride: Index) -> None:
    """Turn log scores into probabilities, in place. Equal infinities share equally."""
    top: float = scores[best_of(scores, classes, stride) * stride]
    total: float = 0.0
    klass: Index
    for klass in range(classes):
        score: float = scores[klass * stride]
        scores[klass * stride] = 1.0 if score == top else exp(score - top)
        total += scores[klass * stride]
    for klass in range(classes):
        scores[klass * stride] /= total
