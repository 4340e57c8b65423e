"""Storing a model that isn't one of streamnb's, with the user's own two functions."""

from typing import Any, Protocol

from streamnb.storage import model_files


class Codec(Protocol):
    def dumps(self, model: Any, /) -> bytes: ...

    def loads(self, data: bytes, /) -> Any: ...


class CodecError(RuntimeError):
    """No ValueError, which would be taken for damage to the state."""


def encode(model: Any, codec: Codec | None) -> bytes:
    name = type(model).__name__
    if codec is None:
        raise CodecError(f"a {name} is not one of streamnb's models: give a `codec` to store it")
    try:
        data = codec.dumps(model)
    except Exception as error:
        raise CodecError(f"the codec can't store the {name}: {error!r:.300}") from error
    if not isinstance(data, bytes):
        raise CodecError(f"the codec's dumps must give bytes, not {type(data).__name__}")
    return data


def decode(data: bytes, codec: Codec | None) -> Any:
    if codec is None:
        raise CodecError(
            "the model was stored with a codec: open it from Python, with the same one"
        )
    try:
        return codec.loads(data)
    except Exception as error:
        raise CodecError(f"the codec can't open the stored model: {error!r:.300}") from error


def copy_of(model: Any, codec: Codec | None) -> Any:
    """The model as stored state would give it back."""
    if model_files.is_own(model):
        return model_files.copy_of(model)
    return decode(encode(model, codec), codec)
