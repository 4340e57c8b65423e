"""Compiled statistics and hot loops, in Cython's pure-Python mode."""
