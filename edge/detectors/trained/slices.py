"""Cuts training into fixed slices, so that no call of `apply` is long."""

from collections.abc import Iterator

# Parts of a job are about this many bytes of the sample, which bounds the scratch memory.
PART_BYTES = 256 * 1024
# A slice is one part, or as many as keep a job within this number of calls.
MAX_SLICES = 40


def parts(count: int, bytes_each: int) -> Iterator[tuple[slice, bool]]:
    """Cover range(count) with parts. Each comes with whether a slice ends after it."""
    step = max(PART_BYTES // bytes_each, 1)
    starts = range(0, count, step)
    per_slice = -(-len(starts) // MAX_SLICES)
    for number, start in enumerate(starts, 1):
        yield slice(start, min(start + step, count)), number % per_slice == 0
