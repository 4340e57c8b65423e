"""The quick way through JSON objects that have the same fields, written the same way."""

import json
import re
from typing import Any

import msgspec
import numpy as np

from streamnb._kernels.cells import Cells, scan_all
from streamnb._kernels.json_values import value_spans
from streamnb._kernels.records import flatten
from streamnb.sources.batch import Column, merged
from streamnb.sources.naming import Wanted, folded

STRING = r'"(?:[^"\\]|\\.)*+"'
MEMBER = re.compile(rf"{STRING}\s*:\s*({STRING}|[^\s,{{}}]+)?")
# With fewer objects than this, setting up each column costs more than it saves.
FEWEST_ROWS = 32


def columns_of(text: str, gap: str, wanted: Wanted) -> tuple[int, dict[str, Column]] | None:
    """The number of objects and their columns, if `gap` follows each and all are like the first.

    Otherwise None, which is no verdict on the text.
    """
    try:
        return read_columns(text, gap, wanted)
    except (ValueError, TypeError, RecursionError):
        return None


def read_columns(text: str, gap: str, wanted: Wanted) -> tuple[int, dict[str, Column]] | None:
    record, end = json.JSONDecoder().raw_decode(text)
    fields = flatten(record)
    if end * FEWEST_ROWS > len(text) or type(record.get(wanted.target)) is dict:
        return None
    members = [member for member in MEMBER.finditer(text, 0, end) if member[1]]
    if not fields or decoded([member[1] for member in members]) != list(fields.values()):
        return None
    cuts = [0, *(at for member in members for at in member.span(1)), end]
    frame = [text[start:stop].encode() for start, stop in zip(cuts[::2], cuts[1::2], strict=True)]
    frame[-1] += gap.encode()
    data = text.encode()
    if (spans := value_spans(data, frame)) is None:
        return None

    spelled = {folded(name) for name in (wanted.target, *wanted.verbatim) if name is not None}
    filled = np.empty(spans.shape[2], np.uint8)
    scanned = [
        Cells(data, starts, ends, 0 if spelled and folded(name) in spelled else ord("."), filled)
        for name, (starts, ends) in zip(fields, spans, strict=True)
    ]
    scan_all(scanned)
    return len(filled), {
        name: merged(cells.numbers, cells.codes, decoded(cells.words()))
        for name, cells in zip(fields, scanned, strict=True)
    }


def decoded(words: list[str]) -> list[Any]:
    values: list[Any] = msgspec.json.decode(f"[{','.join(words)}]") if words else []
    if len(values) != len(words):
        raise ValueError("a word is only part of a value")
    return values
