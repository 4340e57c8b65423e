"""One open file."""

import csv
import gzip
from collections.abc import Collection, Iterator
from typing import Any, Self

from streamnb.sources.layout import BadRow, Layout


class Source:
    """A comma-separated file, read as records. `target` is the label column's own spelling."""

    def __init__(
        self, file: str, layout: Layout, target: str | None = None, verbatim: Collection[str] = ()
    ) -> None:
        opener: Any = gzip.open if file.endswith(".gz") else open
        self._stream = opener(file, "rt", encoding=layout.encoding, newline="")
        self._rows = csv.reader(self._stream, delimiter=layout.delimiter or ",")
        self.columns = next(self._rows)
        self.target = target

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stream.close()

    def records(self) -> Iterator[dict[str, Any] | BadRow]:
        """Each row in order, as a record without its missing values or as the reason it is bad."""
        for cells in self._rows:
            if len(cells) == len(self.columns):
                yield {name: cell for name, cell in zip(self.columns, cells, strict=True) if cell}
            else:
                yield BadRow(self._rows.line_num, f"{len(cells)} cells, not {len(self.columns)}")
