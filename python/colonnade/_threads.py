"""The size of the thread pool that all reads and writes share."""

import operator

from colonnade import _core
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError

_MOST_THREADS = 1024


def set_threads(count: int | None) -> None:
    """Uses `count` threads. None restores the default: COLONNADE_THREADS, or the cores this process may use."""
    if count is not None and not hasattr(count, "__index__"):
        raise UnsupportedTypeError(f"the number of threads must be an integer, not {count!r}")
    if count is not None and not 1 <= operator.index(count) <= _MOST_THREADS:
        raise InvalidArgumentError(f"the number of threads must be from 1 to {_MOST_THREADS}, not {count}")
    _core.set_threads(count or 0)


def get_threads() -> int:
    """The number of threads that a read or write may use."""
    return _core.get_threads()
