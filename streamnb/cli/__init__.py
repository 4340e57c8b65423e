"""The command line. Command modules import what is heavy inside their functions."""

from streamnb.cli.app import main

__all__ = ["main"]
