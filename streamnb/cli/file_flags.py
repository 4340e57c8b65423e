"""The flags that say how a file is written, shared by `run` and `produce`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from streamnb.sources import Source

File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="CSV, TSV, JSON Lines, a JSON array, Parquet or ARFF; - is standard input.",
    ),
]


@dataclass(frozen=True)
class FileFlags:
    format: Annotated[
        Literal["csv", "json", "parquet", "arff"] | None,
        Option(help="The file's format. By default its content decides."),
    ] = None
    delimiter: Annotated[
        str | None,
        Option(metavar="CHAR", help="What separates cells. By default the header decides."),
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None,
        Option(help="The decimal mark. By default the first rows decide."),
    ] = None
    encoding: Annotated[
        str, Option(metavar="NAME", help="The text encoding, such as cp1252 or utf-16.")
    ] = "utf-8"
    no_header: Annotated[
        bool, Option("--no-header", help="The first row is data. Columns are named 1, 2, 3...")
    ] = False

    def open(self, file: str, target: str | None, verbatim: Collection[str] = ()) -> "Source":
        from streamnb.sources import Layout, Source

        layout = Layout(
            self.format, self.delimiter, self.decimal, self.encoding, not self.no_header
        )
        return Source(file, layout, target=target, verbatim=verbatim)
