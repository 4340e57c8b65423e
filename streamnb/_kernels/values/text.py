"""What a string holds: a number, a short level, or prose and its tokens."""

import hashlib
import unicodedata

import cython

from streamnb._kernels.values import spelling

if not cython.compiled:
    from streamnb._kernels.base.c import INFINITY, NAN, Index, PyUnicode_DATA, fabs, isnan
    from streamnb._kernels.base.limits import LARGEST_NUMBER
    from streamnb._kernels.values.numerals import Bytes, quick_number

    BREAK, LETTER, UNSPACED = range(3)

_PROSE_TOKENS = cython.declare(cython.int, 4)
_LONGEST_NAME = cython.declare(cython.int, 200)
_LONGEST_AMOUNT = cython.declare(cython.int, 50)  # characters
_IS_LETTER = cython.declare(bytes, bytes([chr(code).isalnum() for code in range(128)]))


def tokens_of(text: str) -> list[str]:
    """Lower-case words, and character pairs in scripts without spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    text = text.lower()
    tokens: list[str] = []
    length: Index = len(text)
    start: Index = 0
    end: Index
    if text.isascii():  # the same, in a few steps a character
        letters: Bytes = cython.cast(Bytes, PyUnicode_DATA(text))
        is_letter: Bytes = _IS_LETTER  # type: ignore[assignment]
        for end in range(length + 1):
            if not is_letter[letters[end]]:  # the text ends in a 0
                if end > start:
                    word: str = text[start:end]
                    tokens.append(word if end - start <= _LONGEST_NAME else shortened(word))
                start = end + 1
        return tokens
    pair: Index
    while start < length:
        role: cython.int = _role(text[start])
        end = start + 1
        while end < length and _role(text[end]) == role:
            end += 1
        if role == UNSPACED and end - start > 2:
            for pair in range(start, end - 1):
                tokens.append(text[pair : pair + 2])
        elif role != BREAK:
            tokens.append(shortened(text[start:end]))
        start = end
    return tokens


def is_prose(text: str) -> cython.bint:
    """Whether it has four tokens. Dates, ids and addresses count as one each."""
    count: cython.int = 0
    previous: cython.int = BREAK
    joined: cython.bint = False
    character: cython.Py_UCS4
    for character in text:
        role: cython.int = _role(character)
        if role == LETTER:
            count += previous != LETTER and not joined
        elif role == UNSPACED:
            count += previous == UNSPACED
        if count >= _PROSE_TOKENS:
            return True
        joined = previous == LETTER and character in "-_:./'@+?=&%#\u2019"
        previous = role
    return False


def shortened(text: str) -> str:
    """The text, or a bounded stand-in for a long one, so that tables of names stay small."""
    if len(text) <= _LONGEST_NAME:
        return text
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
    return f"{text[:_LONGEST_NAME]}\u2026{digest}"


def number_in(text: str) -> float:
    """The number that a string spells in JSON's grammar, within the limit, or NaN."""
    if not text or not text.isascii():
        return NAN
    number: float = quick_number(cython.cast(Bytes, PyUnicode_DATA(text)), len(text), ord("."))
    if fabs(number) == INFINITY:
        number = float(text)
    return number if fabs(number) <= LARGEST_NUMBER else NAN


def is_too_large(text: str) -> cython.bint:
    """Whether it would be a number but for the limit, as the hex id 1234e567 would."""
    if not text or not text.isascii():
        return False
    number: float = quick_number(cython.cast(Bytes, PyUnicode_DATA(text)), len(text), ord("."))
    return fabs(number) == INFINITY and isnan(number_in(text))


def spelled_number(text: str) -> float:
    """The number that people mean by "$1,200.50", "12%" or "12,5", or NaN. "1,234" is thousands."""
    digits: Index = 0
    was_digit: cython.bint = False
    if len(text) > _LONGEST_AMOUNT:
        return NAN
    for character in text:  # spares words, ids and ranges the patterns
        is_letter: cython.bint = character.isalpha() and character not in "eE"
        if is_letter or character in ":/_" or (character == "-" and was_digit):
            return NAN
        was_digit = character.isdigit()
        digits += was_digit
    if not digits or (digits == len(text) and text.isascii()):
        return NAN
    number = spelling.number_in(text, ".")
    if number is None:
        number = spelling.number_in(text, ",")
    return NAN if number is None else number


def is_plain(text: str) -> cython.bint:
    """A quick test that most words pass: no number, bool, date or gap starts or ends as they do."""
    if not text.isascii():
        return False
    letters: Bytes = cython.cast(Bytes, PyUnicode_DATA(text))
    size: Index = len(text)
    first: cython.int = letters[0] | 0x20
    if not ord("a") <= first <= ord("z") or letters[size - 1] <= ord(" "):
        return False
    second: cython.int = letters[1] | 0x20
    if first in (ord("t"), ord("f")) and size in (4, 5) and letters[size - 1] | 0x20 == ord("e"):
        return False  # true, false
    if first in (ord("i"), ord("n")) and (size <= 4 or size == 8):
        # NA, N/A, N.A., null, inf, infinity
        return second not in (ord("a"), ord("/"), ord("."), ord("u"), ord("n"))
    at: Index = 3
    while at < size and ord("a") <= letters[at] | 0x20 <= ord("z"):
        at += 1
    # A date starts with the name of a month or a weekday, and has a digit further on.
    if size >= 10 and at <= len("wednesday") and letters[at] < ord("0"):
        for at in range(4, min(size, 24)):
            if ord("0") <= letters[at] <= ord("9"):
                return False
    return True


def _role(character: cython.Py_UCS4) -> cython.int:
    code: cython.int = ord(character)  # type: ignore[arg-type]
    if code < 0x80:
        is_letter: cython.bint = ord("a") <= code | 0x20 <= ord("z")
        return LETTER if is_letter or ord("0") <= code <= ord("9") else BREAK
    # Vowel signs and accents are marks, not letters, yet belong to their word.
    if not (character.isalnum() or unicodedata.category(character)[0] == "M"):  # type: ignore[union-attr, arg-type]
        return BREAK
    if (
        0x0E00 <= code <= 0x109F  # Thai, Lao, Tibetan, Myanmar
        or 0x1780 <= code <= 0x17FF  # Khmer
        or 0x3040 <= code <= 0x30FF  # kana
        or 0x3400 <= code <= 0x9FFF  # Han
        or 0xFF66 <= code <= 0xFF9F  # half-width kana
        or 0x20000 <= code <= 0x323AF  # more Han
    ):
        return UNSPACED
    return LETTER
