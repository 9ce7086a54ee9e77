"""Compiles each cython_src/PART/NAME.pyx to edge.kernels.NAME; the rest is in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# One wheel serves 3.11 and later. Before 3.11 the stable ABI has no buffers.
STABLE_ABI = sys.version_info >= (3, 11)

# Cython's memoryview support, compiled once and not into every kernel.
RUNTIME = "edge.kernels._runtime"


def extension(name: str, source: str, optimise: str) -> Extension:
    return Extension(
        name,
        [source],
        extra_compile_args=[optimise, "-g0", "-Wno-unused-function"],
        py_limited_api=STABLE_ABI,
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
    )


# At -O2, gcc 12 leaves the pixel loops scalar.
kernels = [
    extension(f"edge.kernels.{source.stem}", str(source), "-O3")
    for source in sorted(Path("cython_src").glob("*/*.pyx"))
]

setup(
    ext_modules=cythonize(
        [*kernels, extension(RUNTIME, "_runtime.c", "-O2")],
        shared_utility_qualified_name=RUNTIME,
        build_dir="build/cython",
        include_path=["cython_src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
        },
    ),
    options={
        "build_ext": {"parallel": 2},  # more compilers than that do not fit in a 512 MB board
        "bdist_wheel": {"py_limited_api": "cp311"} if STABLE_ABI else {},
    },
)
