"""Bayesian classifiers that learn from a live stream, one event at a time."""
