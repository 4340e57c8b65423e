"""Hashes and random draws that are the same in every process and on every platform."""

import cython

if not cython.compiled:
    from streamnb._kernels.base.c import Doubles, Index, int64_t, memcpy, uint64_t

# The constants of SplitMix64 and of FNV-1a.
_STEP = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
_FIRST_MIX = cython.declare(uint64_t, 0xBF58476D1CE4E5B9)
_SECOND_MIX = cython.declare(uint64_t, 0x94D049BB133111EB)
_PRIME = cython.declare(uint64_t, 0x100000001B3)
_PIECE = cython.declare(cython.int, 4)  # characters; pieces of 3 and 5 as well add nothing


def scrambled(bits: uint64_t) -> uint64_t:
    """52 well-mixed bits, which a double holds exactly."""
    bits = (bits ^ (bits >> 30)) * _FIRST_MIX
    bits = (bits ^ (bits >> 27)) * _SECOND_MIX
    return (bits ^ (bits >> 31)) >> 12


def key_of(owner: float, text: str) -> float:
    """A whole number that stands for this text under this owner, itself a key or 0."""
    bits: uint64_t = _STEP * (cython.cast(int64_t, owner) + 1)
    character: cython.Py_UCS4
    for character in text:
        bits = (bits ^ ord(character)) * _PRIME
    return scrambled(bits)


def key_of_pair(first: float, second: float) -> float:
    """A key for two keys in this order."""
    bits: uint64_t = _STEP * cython.cast(int64_t, first)
    return scrambled(bits + cython.cast(int64_t, second))


def key_of_number(owner: float, number: float) -> float:
    bits: uint64_t = 0
    number += 0.0  # so that -0.0 is 0.0
    memcpy(cython.address(bits), cython.address(number), cython.sizeof(uint64_t))
    return cython.cast(int64_t, scrambled(bits + _STEP * cython.cast(int64_t, owner)))


def list_pieces(owner: float, word: str, keys: Doubles) -> Index:
    """Write a key for each run of characters in the word, with a blank at either end of it.

    Returns how many there are, which is fewer than its length.
    """
    count: Index = max(len(word) + 3 - _PIECE, 0)
    start: Index
    at: Index
    for start in range(count):
        bits: uint64_t = _STEP * (cython.cast(int64_t, owner) + 1)
        for at in range(start - 1, start - 1 + _PIECE):
            bits = (bits ^ (ord(word[at]) if 0 <= at < len(word) else 0)) * _PRIME
        keys[start] = scrambled(bits)
    return count


class Random:
    """A stream of draws. Owners set `state` from the event count, so it need not be stored."""

    state: uint64_t

    def bits(self) -> int64_t:
        """52 of them."""
        self.state += _STEP
        return scrambled(self.state)

    def fraction(self) -> float:
        return self.bits() / 4503599627370496.0

    def below(self, bound: Index) -> Index:
        return cython.cast(Index, self.fraction() * bound)
