"""Models as stored state, as bytes and as files."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import streamnb
from streamnb._kernels.stats.counts import lent
from streamnb.migrations import NewerFormat
from streamnb.models.base import BayesClassifier
from streamnb.storage import packing
from streamnb.storage.container import DamagedState, pack, read, unpack, validating, write

# In bytes. Loading a larger file again would double the memory, so the checks of `load` are run on
# the statistics where they lie.
_MOST_READ_BACK = 2**24


def save(
    model: BayesClassifier[Any],
    path: str | os.PathLike[str],
    *,
    monitor: "streamnb.DriftMonitor | None" = None,
) -> None:
    """Write a model to a file. An older file there stays until the new one is known to load.

    What `monitor` has seen is stored as the reference for later streams. By default that is the
    monitor of the model's `Scorer`, or else the reference that the model was loaded with.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"can't save to {os.fspath(path)}: it is not a regular file")
    temporary = target.with_name(f".streamnb-{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb+") as file:
            with suppress(FileNotFoundError):  # a private model stays private
                temporary.chmod(target.stat().st_mode)
            reference, core = _reference_state(model, monitor), model._core
            with core.lock:  # so that nothing need be copied
                state = _settings_of(model) | {"core": core.state()} | reference
                is_large = write(file, "model", state) > _MOST_READ_BACK
                if is_large:
                    model_from(lent(state))
            file.flush()
            os.fsync(file.fileno())
            if not is_large:
                file.seek(0)
                _read_model(file)
        temporary.replace(target)
    except DamagedState as error:
        raise DamagedState(
            f"can't save to {os.fspath(path)}, which is unchanged: {error}"
        ) from None
    except OSError as error:
        if error.errno is None:  # such as a TimeoutError from a signal handler
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def load(path: str | os.PathLike[str]) -> BayesClassifier[Any]:
    """Read a model that `save` wrote. It continues exactly as if it had never stopped."""
    with open(path, "rb") as file:
        try:
            return _read_model(file)
        except (DamagedState, NewerFormat) as error:
            raise type(error)(f"{os.fspath(path)}: {error}") from None


def dumps(model: BayesClassifier[Any]) -> bytes:
    return pack("model", model_state(model))


def loads(data: bytes) -> BayesClassifier[Any]:
    return model_from(unpack(data, "model"))


def copy_of(model: BayesClassifier[Any]) -> BayesClassifier[Any]:
    """The model as stored state would give it back, with its drift reference."""
    twin = loads(dumps(model))
    twin._reference = model._reference
    return twin


def model_state(model: BayesClassifier[Any]) -> dict[str, Any]:
    """A model as state that `pack` takes."""
    return _settings_of(model) | {"core": model._core.dump()}


def _settings_of(model: BayesClassifier[Any]) -> dict[str, Any]:
    name = type(model).__name__
    if not is_own(model):
        raise TypeError(f"only streamnb's own classifiers can be saved, not a {name}")
    params = {key: packing.pack_setting(value) for key, value in model._get_params().items()}
    return {"type": name, "params": params}


def model_from(state: Any) -> BayesClassifier[Any]:
    with validating():
        kind = model_class(state["type"])
        if kind is None:
            raise ValueError(f"unknown model type {state['type']!r:.80}")
        model = kind(**{k: packing.unpack_setting(v) for k, v in state["params"].items()})
        model._restore(state["core"])
        if "reference" in state:
            streamnb.DriftMonitor().restore(state["reference"])  # refuses a damaged one now
            model._reference = state["reference"]
        return model


def _reference_state(model: BayesClassifier[Any], monitor: Any) -> dict[str, Any]:
    monitor = model._monitor if monitor is None else monitor
    if monitor is None:
        return {} if model._reference is None else {"reference": model._reference}
    twin = streamnb.DriftMonitor()
    twin.restore(monitor.dump())
    twin.end_reference()
    return {"reference": twin.dump()}


def _read_model(file: IO[bytes]) -> BayesClassifier[Any]:
    """Unlike `loads`, this lets go of the bytes before it builds the model."""
    return model_from(unpack(read(file), "model"))


def is_own(model: Any) -> bool:
    return model_class(type(model).__name__) is type(model)


def model_class(name: str) -> type[BayesClassifier[Any]] | None:
    found = getattr(streamnb, name) if name in streamnb.__all__ else None
    return found if isinstance(found, type) and issubclass(found, BayesClassifier) else None
