"""State as MessagePack, with extensions for arrays, name tables and names that it lacks."""

import secrets
import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from msgspec import msgpack

from streamnb._kernels.base.names import Names
from streamnb._kernels.values.reader import shown

_ARRAY, _NAMES, _NUMPY_SCALAR, _LONG_INTEGER, _RAW_TEXT = range(1, 6)
_DTYPES = {np.dtype(code).newbyteorder("<").str for code in "?bBhHiIqQefd"}
_DEEPEST_NAME = 8
_PIECE = 2**20  # bytes


def encode(state: Any) -> bytes:
    return msgpack.encode(state, enc_hook=_encode_extension)


def pieces(state: Any) -> Iterator[Any]:
    """The bytes of `encode`, a little at a time, so that large state is never copied whole."""
    large, stand_in = [], msgpack.Ext(0, secrets.token_bytes(16))

    def put_aside(value: Any) -> Any:
        if isinstance(value, Names) or (isinstance(value, np.ndarray) and value.nbytes > _PIECE):
            large.append(value)
            return stand_in
        return _encode_extension(value)

    first, *rest = msgpack.encode(state, enc_hook=put_aside).split(encode(stand_in))
    yield first
    for value, after in zip(large, rest, strict=True):
        yield from [encode(value)] if isinstance(value, Names) else _array_pieces(value)
        yield after


def decode(payload: bytes | memoryview) -> Any:
    return msgpack.decode(payload, ext_hook=_decode_extension)


def pack_setting(value: Any) -> Any:
    """A model's parameter as state. Keys such as those of `kinds` may be any name."""
    if isinstance(value, Mapping):
        return {"keys": Names(value), "values": [pack_setting(item) for item in value.values()]}
    if isinstance(value, list | tuple | set | frozenset):
        return Names(value)
    return value if value is None or isinstance(value, str | int) else float(value)


def unpack_setting(stored: Any) -> Any:
    if isinstance(stored, dict):
        return dict(zip(stored["keys"].items, map(unpack_setting, stored["values"]), strict=True))
    return stored.items if isinstance(stored, Names) else stored


def _encode_extension(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return msgpack.Ext(_ARRAY, _array_bytes(value))
    if isinstance(value, Names):
        plain = all(type(name) is str and name.isascii() for name in value.items)
        names = value.items if plain else [_plain_name(name) for name in value.items]
        return msgpack.Ext(_NAMES, msgpack.encode(names))
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"can't store a value of type {type(value).__name__}")


def _decode_extension(code: int, data: memoryview) -> Any:
    if code == _ARRAY:
        return _array_from(data)
    if code == _NAMES:
        stored = msgpack.decode(data, type=list, ext_hook=_decode_name)
        names = Names([_hashable(name) if type(name) is list else name for name in stored])
        if len(names) != len(stored):
            raise ValueError("a name occurs twice")
        return names
    raise ValueError(f"unknown extension {code}")


def _array_bytes(array: Any) -> bytes:
    array = np.asarray(array, dtype=array.dtype.newbyteorder("<"), order="C")
    if array.dtype.str not in _DTYPES:
        raise TypeError(f"can't store an array of {array.dtype}")
    return msgpack.encode([array.dtype.str, array.shape, array.reshape(-1).view(np.uint8).data])


def _array_pieces(array: Any) -> Iterator[Any]:
    """`_array_bytes` in an extension. The headers are MessagePack's fixarray, bin 32 and ext 32."""
    dtype = array.dtype.newbyteorder("<")
    if dtype.str not in _DTYPES or array.nbytes > 2**32 - _PIECE:
        raise TypeError(f"can't store an array of {array.dtype} with the shape {array.shape}")
    start = (
        b"\x93" + encode(dtype.str) + encode(array.shape) + struct.pack(">BI", 0xC6, array.nbytes)
    )
    yield struct.pack(">BIb", 0xC9, len(start) + array.nbytes, _ARRAY) + start
    rows = max(len(array) * _PIECE // array.nbytes, 1)
    for first in range(0, len(array), rows):
        yield np.asarray(array[first : first + rows], dtype).tobytes()


def _array_from(data: memoryview) -> Any:
    dtype, shape, cells = msgpack.decode(data, type=tuple[str, list[int], bytearray])
    if dtype not in _DTYPES:
        raise ValueError("unknown array type")
    return np.frombuffer(cells, dtype).reshape(shape)


def _plain_name(name: Any, depth: int = 0) -> Any:
    kind = type(name)
    if kind is str or kind is np.str_:
        try:
            name.encode()
        except UnicodeEncodeError:
            return msgpack.Ext(_RAW_TEXT, name.encode(errors="surrogatepass"))
        return str(name)
    if kind is int and not -(2**63) <= name < 2**64:
        return msgpack.Ext(_LONG_INTEGER, hex(name).encode())
    if name is None or kind in (int, float, bool, bytes):
        return name
    if isinstance(name, np.number | np.bool_):
        return msgpack.Ext(_NUMPY_SCALAR, _array_bytes(np.asarray(name)))
    if kind is tuple and depth < _DEEPEST_NAME:
        return [_plain_name(part, depth + 1) for part in name]
    raise TypeError(
        f"can't store the name {shown(name)} of type {kind.__name__}: labels, features and levels "
        "must be strings, numbers, booleans, bytes or tuples of those"
    )


def _decode_name(code: int, data: memoryview) -> Any:
    if code == _NUMPY_SCALAR:
        return _array_from(data)[()]
    if code == _LONG_INTEGER:
        return int(bytes(data), 16)
    if code == _RAW_TEXT:
        return bytes(data).decode(errors="surrogatepass")
    raise ValueError(f"unknown extension {code}")


def _hashable(name: Any, depth: int = 0) -> Any:
    if type(name) is not list:
        return name
    if depth == _DEEPEST_NAME:
        raise ValueError("a name is nested too deeply")
    return tuple(_hashable(part, depth + 1) for part in name)
