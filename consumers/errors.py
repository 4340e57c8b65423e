"""The two ways in which work on Kafka stops."""


class Refusal(ValueError):
    """Going on would be wrong or can't succeed. The message says what to do."""


class Damaged(Refusal):
    """What a state topic holds is incomplete or invalid."""


class Outage(ConnectionError):
    """Something failed that may work later. A running worker waits and starts over."""
