from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from streamnb import _kernels

SOURCES = sorted(Path(_kernels.__file__).parent.glob("[!_]*.py"))


@pytest.mark.parametrize("name", [source.stem for source in SOURCES])
def test_the_kernel_runs_compiled(name):
    assert import_module(f"streamnb._kernels.{name}").__file__.endswith(tuple(EXTENSION_SUFFIXES))
