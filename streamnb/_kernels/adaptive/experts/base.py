"""What AdaptiveBayes asks of an expert."""

from typing import Any

import cython

if not cython.compiled:
    from streamnb._kernels.adaptive.example import Example
    from streamnb._kernels.base.c import Doubles


class Expert:
    """One way of telling classes apart."""

    # From its row in the table.
    is_costly: bool
    skip_if_idle: bool
    learns_by_judging: bool
    was_asked: bool  # about the example that it is now to learn
    is_idle: bool  # the stacker has little use for it, so it may spend less on keeping up

    def judge(self, example: Example, scores: Doubles) -> cython.bint:
        """Turn the log prior in `scores` into a log posterior, give or take a constant.

        Returns False to abstain. Changes nothing that is stored.
        """
        raise NotImplementedError

    def learn(self, example: Example) -> None:
        """Learn the example, which has just joined the window."""
        raise NotImplementedError

    def refit(self) -> None:
        """Catch up with the window, which has just been cut down, or is older than this expert."""

    def forget(self) -> None:
        """Let go also of what it has learned apart from the window."""

    def dump(self) -> dict[str, Any]:
        raise NotImplementedError

    def restore(self, state: dict[str, Any]) -> None:
        """Validate and copy what `dump` gave. The window has been restored."""
        raise NotImplementedError
