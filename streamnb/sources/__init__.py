"""Files and standard input, as records."""

from streamnb.sources.layout import BadRow, Layout
from streamnb.sources.source import Source

__all__ = ["BadRow", "Layout", "Source"]
