"""How people and spreadsheets write numbers and missing values."""

import re

# Missing values in a column of numbers. Among words they are words: NA is also North America.
NO_NUMBER = frozenset(
    {"na", "n/a", "n.a.", "nan", "null", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
)
GAPS = " \xa0\u202f'\u2019"
# A quick test for a number or a missing value, which spares dates and ids a closer look.
MAYBE_NO_WORD = re.compile(f"[-+\u2212]?[0-9.,{GAPS}]++(?:[eE][-+]?[0-9]++)?|[nN#<?\\\\].{{0,6}}|")
LARGEST = 1e100
IP_ADDRESS = r"[0-9]{1,3}(?:\.[12][0-9]{2}){3}$"


def grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    # A plus before a long run of digits starts a telephone number.
    sign = "(?:[-\u2212]|[+](?![0-9]{7}))?"
    grouped = f"[1-9][0-9]{{0,2}}(?P<gap>[{thousands}{GAPS}])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*+"
    whole = f"(?:{grouped}|0|[1-9][0-9]*+|(?=[{decimal}]))"
    return re.compile(f"(?!{IP_ADDRESS}){sign}{whole}(?:[{decimal}][0-9]++)?(?:[eE][-+]?[0-9]++)?")


GRAMMARS = {".": grammar(".", ","), ",": grammar(",", ".")}
TO_PYTHON = {
    ".": str.maketrans("\u2212", "-", "," + GAPS),
    ",": str.maketrans("\u2212,", "-.", "." + GAPS),
}


def number_in(word: str, mark: str) -> int | float | None:
    """The number that a cell spells with this decimal mark, if any.

    >>> number_in("1.234,5", ","), number_in("1,234", "."), number_in("007", ".")
    (1234.5, 1234, None)
    """
    if not GRAMMARS[mark].fullmatch(word):
        return None
    plain = word.translate(TO_PYTHON[mark])
    number = float(plain)
    if abs(number) > LARGEST:
        return None
    return int(plain) if plain.lstrip("+-").isdigit() else number
