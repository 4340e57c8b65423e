"""Moments, counts, and the naive models."""
