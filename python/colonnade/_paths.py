"""Paths as the core takes them."""

import os

from colonnade.errors import InvalidArgumentError, UnsupportedTypeError

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def absolute(path: Path) -> bytes:
    """A path that a later change of directory cannot redirect. `..` is kept, since it may follow a link."""
    try:
        encoded = os.fsencode(path)
    except TypeError:
        raise UnsupportedTypeError(f"expected the path of a file, not {type(path).__name__}") from None
    if not encoded or b"\0" in encoded:
        raise InvalidArgumentError(f"{path!r} is not the path of a file")
    return encoded if os.path.isabs(encoded) else os.path.join(os.getcwdb(), encoded)
