from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from streamnb import _kernels

FOLDER = Path(_kernels.__file__).parent
SOURCES = sorted(source.relative_to(FOLDER) for source in FOLDER.rglob("[!_]*.py"))


@pytest.mark.parametrize("name", [".".join(source.with_suffix("").parts) for source in SOURCES])
def test_the_kernel_runs_compiled(name):
    assert import_module(f"streamnb._kernels.{name}").__file__.endswith(tuple(EXTENSION_SUFFIXES))
