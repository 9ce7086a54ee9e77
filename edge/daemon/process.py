"""Settings of the whole process that suit many threads which mostly wait."""

import ctypes
import platform
import sys

_M_ARENA_MAX = -8  # mallopt(3)
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_for_threads() -> None:
    # By default a busy thread may hold the interpreter for 5 ms at each step of a delivery.
    sys.setswitchinterval(0.0005)
    # glibc gives each thread a heap of its own, and what one frees the others cannot use.
    if _glibc is not None:
        _glibc.mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Probing a stream and training a detector leave holes that glibc would keep for good."""
    if _glibc is not None:
        _glibc.malloc_trim(0)
