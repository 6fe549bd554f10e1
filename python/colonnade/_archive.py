"""Adding to a file or a folder, and compacting what many small additions leave."""

import contextlib
import errno
import itertools
import os
import uuid
from collections.abc import Mapping

from colonnade import _batches, _core
from colonnade._paths import APPENDED, Path, Paths, absolute, files_in, is_folder
from colonnade._table import Table, open
from colonnade._writer import Compression, Writer, check_compression, store
from colonnade.errors import InvalidArgumentError, storage_error

Choice = Compression | Mapping[str, Compression] | None  # where it says nothing, a column keeps its own


def update(path: Path, *, compression: Choice = None) -> Writer:
    """A writer that adds to an existing file. While it is open, a second raises `WriterBusyError`."""
    writer = Writer(path, "auto", None, None, True, one_piece=False)
    core = _core.Writer(writer._path)
    try:
        table = core.committed()
        for index, choice in enumerate([] if compression is None else _chosen(table, compression)):
            core.set_compression(index, choice)
        writer._adopt(core, table)
    except BaseException:
        core.close()
        raise
    return writer


def append(path: Path, data: object, *, compression: Choice = None) -> None:
    """Adds rows in one commit, all or none. The file is created if need be; a folder gets a new file."""
    target = absolute(path)
    if is_folder(target):
        _append_file(target, data, compression)
    elif os.path.lexists(target):
        with update(target, compression=compression) as writer:
            writer._write(data, borrow=True)
    else:
        store(data, target, compression=compression or "auto").close()


def compact(path: Paths, *, out: Path | None = None, compression: Choice = None, overwrite: bool = False) -> Table:
    """Rewrites a file as a few large segments, and returns it opened. In place, it is the file's writer meanwhile.

    With `out`, the source is left as it is, and may be several files."""
    single = None if isinstance(path, list | tuple) or is_folder(absolute(path)) else absolute(path)
    target = single if out is None else absolute(out)
    if target is None:
        raise InvalidArgumentError("several files cannot be compacted in place; name one new file with out=")
    in_place = out is None or (overwrite and single is not None and _same_file(single, target))
    with contextlib.ExitStack() as stack:
        table = (
            stack.enter_context(contextlib.closing(_core.Writer(target))).committed() if in_place else open(path)._core
        )
        writer = stack.enter_context(
            contextlib.closing(_like(table, target, compression, in_place or overwrite, in_place))
        )
        for arrays in _batches.batches(table, "32 MiB", False) if table.num_columns else [[]]:
            writer.write(arrays, len(arrays[0]) if arrays else table.num_rows, False)
        writer.commit()
        return open(target)


def _same_file(a: bytes, b: bytes) -> bool:
    return os.path.realpath(a) == os.path.realpath(b)


def _chosen(table: _core.Table, compression: Choice) -> list[Compression]:
    check_compression({} if compression is None else compression)
    if isinstance(compression, str):
        return [compression] * table.num_columns
    named = {table.index_of(name): choice for name, choice in (compression or {}).items()}
    return [named.get(index) or table.compression(index) for index in range(table.num_columns)]


def _like(table: _core.Table, path: bytes, compression: Choice, overwrite: bool, holds_lock: bool) -> _core.Writer:
    """Starts a file with the table's schema."""
    fields = [table.field(index) for index in range(table.num_columns)]
    return _core.Writer(path, fields, table.metadata, _chosen(table, compression), overwrite, True, holds_lock)


def _append_file(folder: bytes, data: object, compression: Choice) -> None:
    """The file is complete before it gets its name, which is the next one that nobody else has taken."""
    staged = os.path.join(folder, f".colonnade-{uuid.uuid4().hex}.tmp".encode())
    try:
        os.makedirs(folder, exist_ok=True)
        files = files_in(folder)
        with Writer(staged, compression or "auto", None, None, False, one_piece=True) as writer:
            if files:
                last = _core.Table.open(files[-1])
                writer._adopt(_like(last, staged, compression, False, False), last)
            writer._write(data, borrow=True)
        newest = APPENDED.fullmatch(os.path.basename(files[-1])) if files else None
        for number in itertools.count(int(newest[1]) + 1 if newest else 1):
            with contextlib.suppress(FileExistsError):
                os.link(staged, os.path.join(folder, b"appended-%06d.cln" % number))
                break
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise storage_error(error.errno or errno.EIO, os.fsdecode(folder)) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(staged)
