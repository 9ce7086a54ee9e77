"""Loading the heavy libraries is most of the cost of a short job."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """What is imported here stays for good, so the garbage collector need never look at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
