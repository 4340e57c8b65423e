import numpy as np

from streamnb import DriftMonitor


def watch(monitor=None, **columns):
    """The alerts of a stream given as columns."""
    monitor = monitor or DriftMonitor()
    rows = zip(*[np.asarray(column).tolist() for column in columns.values()], strict=True)
    return [a for row in rows for a in monitor.observe(dict(zip(columns, row, strict=True)))]


def watch_errors(errors, monitor=None):
    monitor = monitor or DriftMonitor()
    return [a for wrong in np.asarray(errors).tolist() for a in monitor.observe_label(0, wrong)]


def steps(*stages):
    """A level for each event, from (level, length) pairs."""
    return np.concatenate([np.full(length, level) for level, length in stages])


def autocorrelated(rng, size, correlation):
    values = (rng.normal(size=size) * (1 - correlation**2) ** 0.5).tolist()
    values[0] = rng.normal()
    for index in range(1, size):
        values[index] += correlation * values[index - 1]
    return np.array(values)
