"""Paths as the core takes them, and the few operations on them that Python does itself."""

import contextlib
import errno
import glob
import os
import re
from collections.abc import Iterator
from typing import Any

from colonnade.errors import ColonnadeError, InvalidArgumentError, UnsupportedTypeError, storage_error

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = Path | list[Any] | tuple[Any, ...]

APPENDED = re.compile(rb"appended-([0-9]+)\.cln")  # the files that `append` adds to a folder
_MOST_FILES = 50_000


def absolute(path: Path) -> bytes:
    """A path that a later change of directory cannot redirect. `..` is kept, since it may follow a link."""
    try:
        encoded = os.fsencode(path)
    except TypeError:
        raise UnsupportedTypeError(f"expected the path of a file, not {type(path).__name__}") from None
    if not encoded or b"\0" in encoded:
        raise InvalidArgumentError(f"{path!r} is not the path of a file")
    return encoded if os.path.isabs(encoded) else os.path.join(os.getcwdb(), encoded)


def is_glob(path: object) -> bool:
    """A file whose own name looks like a pattern is just that file."""
    return isinstance(path, str) and any(c in path for c in "*?[") and not os.path.exists(path)


def natural(path: str) -> tuple[list[int | str], str]:
    """A key that sorts `r2` before `r10`."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", path))], path


def is_folder(path: bytes) -> bool:
    return path.endswith(b"/") or os.path.isdir(path)


def files_in(folder: bytes) -> list[bytes]:
    """Its `.cln` files in natural order, with appended ones last."""
    with as_storage_error(folder):
        names = [name for name in os.listdir(folder) if name.lower().endswith(b".cln") and not name.startswith(b".")]
    names.sort(key=lambda name: (APPENDED.fullmatch(name) is not None, natural(os.fsdecode(name))))
    return [os.path.join(folder, name) for name in names]


def files_of(path: Paths) -> list[bytes]:
    """The files that a path, a glob, a folder or a list of those stands for: at least one."""
    if isinstance(path, list | tuple):
        if not path:
            raise InvalidArgumentError("the list of files is empty")
        files = [file for item in path for file in files_of(item)]
    elif isinstance(path, str | os.PathLike) and is_glob(pattern := os.fsdecode(path)):
        names = sorted(glob.glob(pattern, recursive=True), key=natural)
        files = [absolute(name) for name in names if os.path.isfile(name)]
    elif is_folder(whole := absolute(path)):
        files = files_in(whole)
    else:
        return [whole]
    if not files:
        raise storage_error(errno.ENOENT, str(path), "No Colonnade file found")
    if len(files) > _MOST_FILES:
        raise InvalidArgumentError(f"a table can have at most {_MOST_FILES:,} files; merge some with convert")
    return files


def sync(path: Path) -> None:
    """Makes a file's bytes, or a folder's names, durable."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def as_storage_error(path: Path) -> Iterator[None]:
    """Turns the system's errors into Colonnade's, about `path`."""
    try:
        yield
    except ColonnadeError:
        raise
    except OSError as error:
        raise storage_error(error.errno or errno.EIO, os.fsdecode(path)) from None
