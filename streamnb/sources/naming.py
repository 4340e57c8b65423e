"""Matches the columns that the user names to those of the file."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

LISTED_COLUMNS = 60


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    more = f" and {len(shown) - LISTED_COLUMNS} more" if len(shown) > LISTED_COLUMNS else ""
    return ", ".join(shown[:LISTED_COLUMNS]) + more


@dataclass(frozen=True)
class Wanted:
    """What the caller asks of a file's columns. A column takes the spelling given here."""

    target: str | None
    required: Collection[str]
    optional: Collection[str]
    verbatim: Collection[str]
    note: Callable[[str], None]

    def respellings(self, found: Collection[str]) -> dict[str, str]:
        """The wanted name for each found one that differs from it only in case or spacing."""
        names = dict.fromkeys([*self.required, *self.optional])
        spare: dict[str, list[str]] = {}
        for name in found:
            if name not in names:
                spare.setdefault(folded(name), []).append(name)
        matches = {name: spare.get(folded(name), []) for name in names if name not in found}
        return {match[0]: name for name, match in matches.items() if len(match) == 1}

    def name_columns(self, header: Sequence[str], hint: str = "") -> dict[int, str]:
        """The name of each column to read, by position. Unnamed columns are left out."""
        names = {at: name.strip() for at, name in enumerate(header) if name.strip()}
        renamed = self.respellings(dict.fromkeys(names.values()))
        names = {at: renamed.get(name, name) for at, name in names.items()}
        counts = Counter(names.values())
        for name in self.required:
            if name not in counts:
                raise ValueError(f"no column {name!r}: the columns are {listed(counts)}{hint}")
            if counts[name] > 1:
                raise ValueError(f"{counts[name]} columns are named {name!r}: rename all but one")
        if self.target is not None and self.target not in counts:
            self.note(f"no column {self.target!r}, so rows are only scored: {listed(counts)}")
        seen = set()
        for at, name in names.items():
            if name in seen:
                names[at] = f"{name} (column {at + 1})"
                self.note(f"{name!r} names more than one column: reading one as {names[at]!r}")
            seen.add(name)
        return names
