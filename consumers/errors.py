"""The two ways in which work on Kafka stops, and their kinds."""

# What a bad message can raise on its way into a model. A Refusal or a NewerFormat is a ValueError
# too, so where one of those can arise, let it through first.
BAD_MESSAGE = (ValueError, TypeError, RecursionError, OverflowError)


class Refusal(ValueError):
    """Going on would be wrong or can't succeed. The message says what to do."""


class Damaged(Refusal):
    """What a state topic holds is incomplete or invalid."""


class Forbidden(Refusal):
    """The cluster won't create a topic with these settings."""


class Outage(ConnectionError):
    """Something failed that may work later. A running worker waits and starts over."""


class Stall(Outage):
    """The brokers answer and input is waiting, yet none of it comes."""
