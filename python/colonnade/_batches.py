"""Reading a selection a piece at a time."""

import contextlib
import operator
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from colonnade import _core
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError

# Smaller batches are cut from a read of this size, or each of them would decode the same pages again.
_READ_BYTES = 8 << 20

_observer: ContextVar[Callable[[int], None] | None] = ContextVar("observer", default=None)


@contextlib.contextmanager
def observed(observer: Callable[[int], None]) -> Iterator[None]:
    """Reports the cells of every batch that this thread reads, so that a format need not report its own progress."""
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)


def parse_size(text: str) -> int:
    """The bytes in a size such as `4096`, `1.5GB` or `256 MiB`."""
    match = re.fullmatch(r"(\d{1,30})(?:\.(\d{1,30}))? ?(?:([kmgtp])(i?))?b?", text.strip(), re.ASCII | re.IGNORECASE)
    if match:
        whole, places, prefix, binary = match.groups("")
        unit: int = (1024 if binary else 1000) ** ("kmgtp".index(prefix.lower()) + 1) if prefix else 1
        if size := int(int(whole + places) * unit // 10 ** len(places)):
            return min(size, 2**63)
    raise InvalidArgumentError(f"{text!r} is not a size of at least one byte, such as '64 MB' or '1.5 GiB'")


def batches(core: _core.Table, size: Any, copy: bool) -> Iterator[list[_core.Array]]:
    """The columns of each batch of `size` rows or, if that is text, about that many bytes. There is at least one.

    A bad size raises here, not at the first batch."""
    size = checked_size(size)
    return _cut(core, 0, parse_size(size), copy) if isinstance(size, str) else _cut(core, size, 0, copy)


def checked_size(size: Any) -> int | str:
    """A number becomes Python's own, since NumPy's wrap around."""
    if isinstance(size, str):
        parse_size(size)
        return size
    if isinstance(size, bool) or not hasattr(size, "__index__"):
        raise UnsupportedTypeError(f"a batch size is a number of rows, or text such as '256 MiB', not {size!r}")
    if size < 1:
        raise InvalidArgumentError(f"a batch needs at least one row, not {size}")
    return operator.index(size)


def _cut(core: _core.Table, rows: int, nbytes: int, copy: bool) -> Iterator[list[_core.Array]]:
    first, total = 0, core.num_rows
    if total == 0:
        yield core.read(copy)
    while first < total:
        count = core.rows_within(first, max(nbytes, _READ_BYTES))
        if rows:
            count = min(max(count - count % rows, rows), total - first)
        piece = core.slice(first, count)
        arrays = piece.read(copy)
        start = 0
        while start < count:
            length = min(rows or piece.rows_within(start, nbytes), count - start)
            yield arrays if length == count else [array.slice(start, length) for array in arrays]
            start += length
            if observer := _observer.get():
                observer(length * len(arrays))
        del arrays  # before the next read, so that only the caller decides whether two are held
        first += count
