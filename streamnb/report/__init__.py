"""One offline HTML page on how a stream was scored, and what changed in it."""

from streamnb.report.page import write_report

__all__ = ["write_report"]
