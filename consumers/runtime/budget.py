"""How much one transaction may write."""

FIRST_BYTES = 1 << 20
LEAST_BYTES = 256 << 10
MOST_BYTES = 8 << 20
COMMIT_SECONDS = 3.0  # far below a transaction's timeout: a quota lets a burst by, then makes up


class Budget:
    """Brokers enforce a quota by answering late. Smaller transactions then still end in time."""

    def __init__(self) -> None:
        self.bytes = FIRST_BYTES

    def note(self, size: int, seconds: float) -> None:
        """A transaction of this size took so long to commit."""
        if seconds > COMMIT_SECONDS:
            self.bytes = max(LEAST_BYTES, int(self.bytes * COMMIT_SECONDS / seconds))
        elif size > self.bytes / 2:
            self.bytes = min(MOST_BYTES, self.bytes * 3 // 2)

    def note_failure(self) -> None:
        """Some clusters enforce a quota by refusing."""
        self.bytes = max(LEAST_BYTES, self.bytes // 2)
