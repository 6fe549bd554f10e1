"""Adding to a file or a folder, and compacting what many small additions leave."""

import contextlib
import errno
import itertools
import os
import uuid
from collections.abc import Mapping

from colonnade import _core
from colonnade._input import stored
from colonnade._paths import APPENDED, Path, Paths, absolute, files_in, files_of, is_folder, sync
from colonnade._table import Table, open
from colonnade._writer import Compression, Writer, check_compression
from colonnade.errors import InvalidArgumentError, PathExistsError, storage_error

Choice = Compression | Mapping[str, Compression] | None  # where it says nothing, a column keeps its own


def update(path: Path, *, compression: Choice = None) -> Writer:
    """A writer that adds to an existing file. While it is open, a second raises `WriterBusyError`."""
    writer = Writer(path, "auto", None, None, True, one_piece=False)
    core = _core.Writer(writer._path)
    try:
        table = core.committed()
        for index, choice in enumerate([] if compression is None else compressions(table, compression)):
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
        try:
            with Writer(target, compression or "auto", None, None, False, one_piece=True) as writer:
                writer._write(data, borrow=True)
        except PathExistsError:
            raise storage_error(errno.EWOULDBLOCK, os.fsdecode(target), "Another writer created the file") from None


def compact(path: Paths, *, out: Path | None = None, compression: Choice = None, overwrite: bool = False) -> Table:
    """Rewrites a file as a few large segments, and returns it opened. In place, it is the file's writer meanwhile.

    With `out`, the source is left as it is, and may be several files."""
    files = files_of(path)
    if out is None and (isinstance(path, list | tuple) or files != [absolute(path)]):
        raise InvalidArgumentError("several files cannot be compacted in place; name one new file with out=")
    target = files[0] if out is None else absolute(out)
    in_place = out is None or (overwrite and os.path.realpath(target) in map(os.path.realpath, files))
    with contextlib.ExitStack() as stack:
        if in_place:  # lock before reading, or an append in between would be lost
            stack.enter_context(contextlib.closing(_core.Writer(target)))
        table = open(files)._core
        choices = compressions(table, compression)
        writer = stack.enter_context(contextlib.closing(_like(table, target, choices, in_place or overwrite, in_place)))
        borrow = "none" not in choices  # or all of such a column would be held until the commit
        for arrays, rows in stored.source_of(table).batches:
            writer.write(arrays, rows, borrow)
        writer.commit()
        return open(target)


def compressions(table: _core.Table, compression: Choice) -> list[Compression]:
    check_compression({} if compression is None else compression)
    if isinstance(compression, str):
        return [compression] * table.num_columns
    named = {table.index_of(name): choice for name, choice in (compression or {}).items()}
    return [named.get(index) or table.compression(index) for index in range(table.num_columns)]


def _like(
    table: _core.Table, path: bytes, choices: list[Compression], overwrite: bool, holds_lock: bool
) -> _core.Writer:
    """Starts a file with the table's schema."""
    return _core.Writer(path, stored.fields_of(table), table.metadata, choices, overwrite, True, holds_lock)


def _append_file(folder: bytes, data: object, compression: Choice) -> None:
    """The file is complete before it gets its name, which is the next one that nobody else has taken."""
    staged = os.path.join(folder, f".colonnade-{uuid.uuid4().hex}.tmp".encode())
    try:
        os.makedirs(folder, exist_ok=True)
        files = files_in(folder)
        with Writer(staged, compression or "auto", None, None, False, one_piece=True) as writer:
            if files:
                last = _core.Table.open(files[-1])
                writer._adopt(_like(last, staged, compressions(last, compression), False, False), last)
                if getattr(getattr(data, "index", None), "start", 0):  # a frame that may go on numbering the rows
                    writer._rows = len(open(files))
            writer._write(data, borrow=True)
        if ordered := [name for name, field in writer._schema.items() if _has_order(field)]:
            open([*files, staged])[-1:, ordered]._core.read()  # raises if the new order contradicts the folder's
        newest = APPENDED.fullmatch(os.path.basename(files[-1])) if files else None
        for number in itertools.count(int(newest[1]) + 1 if newest else 1):
            name = os.path.join(folder, b"appended-%06d.cln" % number)
            try:
                os.link(staged, name)
                break
            except FileExistsError:
                if not files:  # another writer came first, and set the schema
                    open([name, staged])
        sync(folder)
        if not files:  # the folder itself may be new
            sync(os.path.join(folder, b".."))
    except OSError as error:  # also Colonnade's own, which would name the hidden file
        raise storage_error(error.errno or errno.EIO, os.fsdecode(folder)) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(staged)


def _has_order(field: _core.Field) -> bool:
    return field.ordered or any(map(_has_order, field.children))
