"""Tables as Dask frames, and Dask frames as folders of files. Every worker must see the same paths."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from colonnade import _batches, _core
from colonnade._archive import _chosen
from colonnade._optional import is_instance, require
from colonnade._output.layout import Layout, layout_of
from colonnade._paths import Path, Paths, absolute, as_storage_error, files_in, sync
from colonnade._snapshot import snapshot_of
from colonnade._table import Table, _project, open
from colonnade._writer import Compression, check_compression, store
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError, storage_error

if TYPE_CHECKING:
    from colonnade._filter.tree import Condition

_PARTITION_BYTES = 128 << 20  # decoded


@dataclasses.dataclass(frozen=True)
class _Part:
    """Some rows of one commit of one file."""

    path: bytes
    commit: bytes
    first: int
    count: int
    numbering: tuple[range, Any]  # the labels of all the file's rows, and the name of that index


def read_dask(source: Paths, columns: list[str] | None = None, where: Condition | str | None = None) -> Any:
    """A Dask frame of the commits that are newest now. A partition is a file, or about 128 MiB of one.

    `where` may test any stored column. Without a stored index, rows are labelled by their place in the whole table."""
    dask, dd = require("dask", "read_dask()"), require("dask.dataframe", "read_dask()")
    snapshot = snapshot_of(source, True)
    whole = snapshot.core
    if where is not None:
        Table(snapshot, whole).where(where)  # a bad filter fails here, not on a worker
    chosen = whole if columns is None else _project(whole, columns)
    layout = layout_of(whole.metadata)
    numbers, label = range(whole.num_rows), None
    if layout.numbering and len(layout.numbering[0]) == whole.num_rows:
        numbers, label = layout.numbering
    layout = dataclasses.replace(layout, freq=None, step=0, numbering=(numbers, label))

    parts = []
    for path, file in snapshot.files:
        own, numbers = numbers[: file.num_rows], numbers[file.num_rows :]
        cuts = _cuts(_project(file, chosen.names()))
        parts += [_Part(path, file.commit, first, count, (own, label)) for first, count in cuts]
    parts = [part for part in parts if part.count] or parts[:1]
    meta = _meta(chosen, layout)
    with dask.config.set({"dataframe.convert-string": False}):  # it would turn bytes and decimals into text
        return dd.from_map(_read, parts, args=[_Reading(meta, layout, where)], meta=meta, label="read-colonnade")


class _Reading:
    """What all partitions share. As one opaque value, Dask neither looks into it nor mistakes it for an operand."""

    def __init__(self, meta: Any, layout: Layout, where: Condition | str | None) -> None:
        self.meta, self.layout, self.where = meta, layout, where
        self._token = uuid.uuid4().hex

    def __dask_tokenize__(self) -> str:
        return self._token  # or Dask would pickle the meta several times at each step of planning


def _cuts(file: _core.Table) -> Iterator[tuple[int, int]]:
    first = 0
    while True:
        count = file.rows_within(first, _PARTITION_BYTES) if file.num_rows else 0
        yield first, count
        if (first := first + count) >= file.num_rows:
            return


def _meta(chosen: _core.Table, layout: Layout) -> Any:
    """No rows, with the categories of all files, and a nullable dtype wherever any file has a null."""
    from colonnade._dtypes import INTEGERS
    from colonnade._output.pandas import pd, to_frame

    def nullable(values: Any) -> Any:
        plain = is_instance(values.dtype, "numpy", "dtype") and values.dtype.kind in "iub"
        return values.astype(pd.array(values.to_numpy()).dtype) if plain else values

    whole = chosen.all_columns()
    names = [name for name in chosen.names() if name not in layout.levels]
    levels = [name for name in layout.levels if name in whole.names()]
    exact = [place for place in map(whole.index_of, names + levels) if whole.field(place).kind in (*INTEGERS, "bool")]
    with_nulls = {column["field"].name for column in whole.select(exact).describe() if column["nulls"]}
    meta = to_frame(chosen.slice(0, 0), True, layout)
    for place, name in enumerate(names):
        if name in with_nulls:
            meta.isetitem(place, nullable(meta.iloc[:, place]))
    if with_nulls.intersection(levels):
        found = map(meta.index.get_level_values, range(len(levels)))
        meta.index = _joined(
            [nullable(level) if name in with_nulls else level for name, level in zip(levels, found, strict=True)]
        )
    return meta.copy()  # which joins its blocks, and Dask's planning costs by the block


def _joined(levels: list[Any]) -> Any:
    return levels[0] if len(levels) == 1 else require("pandas", "Dask").MultiIndex.from_arrays(levels)


def _read(part: _Part, reading: _Reading, columns: list[Any]) -> Any:
    """Dask passes the labels of the columns that it needs. If `columns` had a default, it would not pass `[]`."""
    from colonnade._filter.bind import bind
    from colonnade._output.pandas import to_frame

    meta = reading.meta if columns == reading.meta.columns.tolist() else reading.meta[columns]
    layout = dataclasses.replace(reading.layout, numbering=part.numbering)
    file = _core.Table.open(part.path, True, part.commit)
    rows = file.slice(part.first, part.count)
    if reading.where is not None:
        rows = rows.where(bind(reading.where, file))
    names = {label: name for name, label in layout.labels.items()}
    frame = to_frame(rows.select([file.index_of(names.get(label, label)) for label in meta.columns]), True, layout)
    frame.columns = meta.columns
    for place, (dtype, wanted) in enumerate(zip(frame.dtypes, meta.dtypes, strict=True)):
        if dtype != wanted or wanted.name == "category":
            frame.isetitem(place, _cast(frame.iloc[:, place], wanted))
    if layout.levels:
        pairs = (
            (frame.index.get_level_values(at), meta.index.get_level_values(at)) for at in range(meta.index.nlevels)
        )
        frame.index = _joined([_cast(level, like.dtype) for level, like in pairs])
    return frame


def _cast(values: Any, dtype: Any) -> Any:
    if values.dtype == "category" and dtype == "category":  # astype ignores the order of unordered categories
        return getattr(values, "cat", values).set_categories(dtype.categories, ordered=dtype.ordered)
    return values.astype(dtype)


def to_dask_store(
    frame: Any,
    folder: Path,
    *,
    compression: Compression | Mapping[str, Compression] = "auto",
    overwrite: bool = False,
) -> Table:
    """Computes a Dask frame into a folder with one file per partition, and returns it opened.

    The folder appears only once it is complete. `overwrite=True` replaces one that holds nothing but `.cln` files.
    The index is stored unless the frame's is an unnamed `RangeIndex`."""
    dask = require("dask", "to_dask_store()")
    if not is_instance(frame, "dask.dataframe", "DataFrame"):
        raise UnsupportedTypeError(f"expected a Dask DataFrame, not {type(frame).__name__}")
    check_compression(compression)
    target = os.path.realpath(absolute(folder))
    job = uuid.uuid4().hex.encode()
    staged = os.path.join(os.path.dirname(target), b".colonnade-%s.tmp" % job)
    numbered = is_instance(frame._meta.index, "pandas", "RangeIndex") and frame._meta.index.name is None
    with as_storage_error(target):
        _check_replaceable(target, overwrite)
        os.makedirs(staged)
    try:
        write = dask.delayed(_write)
        parts = frame.to_delayed()  # the optimizer may change their number
        # With names of its own, a job's files cannot be mixed with those that a reader listed before the swap.
        paths = [os.path.join(staged, b"part-%06d-%s.cln" % (number, job[:8])) for number in range(len(parts))]
        dask.compute(*(write(part, path, numbered, compression) for part, path in zip(parts, paths, strict=True)))
        _unify(paths)
        open(paths)[:0]._core.read()  # raises if the files are not one table
        with as_storage_error(target):
            _check_replaceable(target, overwrite)
            _publish(staged, target)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return open(target)


def _check_replaceable(folder: bytes, overwrite: bool) -> None:
    names = os.listdir(folder) if os.path.lexists(folder) else []
    if names and not overwrite:
        raise storage_error(
            errno.EEXIST, os.fsdecode(folder), "Folder is not empty (pass overwrite=True to replace it)"
        )
    ours = {os.path.basename(path) for path in files_in(folder) if os.path.isfile(path)} if names else set()
    for name in names:
        if name not in ours and not name.startswith(b".colonnade-"):
            raise InvalidArgumentError(f"replacing {os.fsdecode(folder)} would delete {os.fsdecode(name)!r}")


def _write(frame: Any, path: bytes, numbered: bool, compression: Compression | Mapping[str, Compression]) -> None:
    if numbered:
        frame = frame.reset_index(drop=True)
    elif is_instance(frame.index, "pandas", "RangeIndex"):  # else the file that starts at zero would lack the column
        frame = frame.set_axis(require("pandas", "Dask").Index(frame.index.to_numpy(), name=frame.index.name))
    store(frame, path, compression=compression, overwrite=True)  # a task may run twice


def _unify(paths: list[bytes]) -> None:
    """Rewrites the files whose types are not the common ones: a partition of objects may hold only None, say."""
    from colonnade.interop._merge import _united
    from colonnade.interop._widening import widened

    files = {path: _core.Table.open(path) for path in paths}
    first, *others = [file for file in files.values() if file.num_rows] or [files[paths[0]]]
    fields = _fields(first)
    for file in others:
        if file.names() != first.names():
            raise InvalidArgumentError(f"one partition has the columns {first.names()}, and another {file.names()}")
        for place, (ours, theirs) in enumerate(zip(fields, _fields(file), strict=True)):
            if (common := _united(ours, theirs, True)) is None:
                raise UnsupportedTypeError(
                    f"column {ours.name!r} is {ours.type_name} in one partition and {theirs.type_name} in another"
                )
            fields[place] = common
    types = [(field.name, field.type_name) for field in fields]
    for path, file in files.items():
        if [(field.name, field.type_name) for field in _fields(file)] == types:
            continue
        with contextlib.closing(_core.Writer(path, fields, first.metadata, _chosen(first, None), True, True)) as writer:
            for arrays in _batches.batches(file, "32 MiB", False) if file.num_rows else []:
                fitted = [widened(field.name, array, field) for array, field in zip(arrays, fields, strict=True)]
                writer.write(fitted, len(arrays[0]), False)
            writer.commit()


def _fields(file: _core.Table) -> list[_core.Field]:
    return [file.field(place) for place in range(file.num_columns)]


def _publish(staged: bytes, target: bytes) -> None:
    """A folder cannot be renamed over a full one, so the old one steps aside, whole, for an instant."""
    old = staged.removesuffix(b".tmp") + b".old"
    try:
        if os.path.lexists(target):
            shutil.copymode(target, staged)
            if os.listdir(target):
                os.rename(target, old)
        os.rename(staged, target)
    except BaseException:
        if os.path.lexists(old):
            os.rename(old, target)
        raise
    sync(os.path.dirname(target))
    shutil.rmtree(old, ignore_errors=True)
