"""Compiles each module of streamnb/_kernels that has a .pxd. The rest is in pyproject.toml."""

import os
import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# No fused multiply-add, so that a stored model continues bit for bit on another processor.
FLAGS = ["-O3", "-g0", "-fno-trapping-math", "-fno-math-errno", "-ffp-contract=off"]
FLAGS += ["-Wno-attributes"]  # pointers to Vectorised functions carry its attribute, harmlessly
# What `Vectorised` in c.pxd stands for. Where the loader can choose, it adds an AVX2 variant.
# That takes gcc: clang refuses the attribute on a pointer to the function.
COMPILER = os.environ.get("CC") or sysconfig.get_config_var("CC")
CAN_CHOOSE = (
    platform.machine() == "x86_64"
    and platform.libc_ver()[0] == "glibc"
    and "Free Software Foundation" in subprocess.getoutput(f"{COMPILER} --version")
)
VARIANTS = '__attribute__((target_clones("avx2", "default")))' if CAN_CHOOSE else ""
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": os.environ.get("STREAMNB_BOUNDS_CHECKS") == "1",
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
    "embedsignature.format": "clinic",
}

kernels = [
    Extension(
        ".".join(header.with_suffix("").parts),
        [header.with_suffix(".py").as_posix()],
        define_macros=[("Vectorised", f"void {VARIANTS}")],
        extra_compile_args=[] if sys.platform == "win32" else FLAGS,
    )
    for header in sorted(Path("streamnb/_kernels").rglob("*.pxd"))
    if header.with_suffix(".py").exists()
]

setup(
    packages=[
        # The link streamnb/consumers is for tools alone: a checkout may hold it as a plain file.
        *find_packages(include=["streamnb", "streamnb.*"], exclude=["streamnb.consumers*"]),
        *(f"streamnb.{name}" for name in find_packages(include=["consumers", "consumers.*"])),
    ],
    package_dir={"streamnb.consumers": "consumers"},
    package_data={"": ["py.typed", "*.html", "*.css", "pom.xml"]},
    ext_modules=cythonize(kernels, compiler_directives=DIRECTIVES, build_dir="build/cython"),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
