"""Compiled statistics and hot loops, in Cython's pure-Python mode.

A module's `.pxd` declares its C types and cimports what it uses from other kernels. The `.py`
imports the same names under `if not cython.compiled`, for mypy and editors alone.
"""
