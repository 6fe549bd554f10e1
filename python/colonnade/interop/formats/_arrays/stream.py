"""Reads the columns of a file side by side, a batch at a time."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from colonnade._batches import parse_size
from colonnade._core import Array, Field
from colonnade._dtypes import Values
from colonnade._input.source import Source, checked_name
from colonnade._text import listing
from colonnade.errors import ColumnNotFoundError, InvalidArgumentError

Reader = Callable[[int, int], Array]  # from a start to a stop; each call starts where the last one stopped


class Stored(Protocol):
    """An array in a file. It is sliced along its first axis, from front to back."""

    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, rows: slice, /) -> Values: ...


class Column(NamedTuple):
    rows: int | None  # None for a single value
    nbytes: int  # about what reading all of it takes
    read: Reader
    field: Field | None = None  # if it says more than the arrays' own


class Contents(NamedTuple):
    """Only the columns that are asked for are opened, so one that cannot be read does not stop the others."""

    columns: dict[str, Callable[[], Column]]
    metadata: list[tuple[bytes, bytes]]


def size_of(stored: Stored) -> int:
    return math.prod(stored.shape) * stored.dtype.itemsize


def remembering(stored: Stored) -> Callable[[int, int], Values]:
    """For an array that holds several columns, each of which asks for the same rows."""
    last: dict[tuple[int, int], Values] = {}

    def read(start: int, stop: int) -> Values:
        if (start, stop) not in last:
            last.clear()
            last[start, stop] = stored[start:stop]
        return last[start, stop]

    return read


def source_of(
    opened: Callable[[], AbstractContextManager[Contents]], names: list[str] | None, batch_size: int | str
) -> Source:
    with opened() as contents:
        columns, rows = _chosen(contents, names)
        fields = [column.field or column.read(0, 0).field for column in columns.values()]
    fields = [field.replace(checked_name(name), field.metadata) for name, field in zip(columns, fields, strict=True)]
    nbytes = sum(column.nbytes for column in columns.values())
    step = max(1, parse_size(batch_size) * rows // max(nbytes, 1)) if isinstance(batch_size, str) else batch_size
    names = list(columns)

    def batches() -> Iterator[tuple[list[Array], int]]:
        with opened() as contents:
            columns, rows = _chosen(contents, names)
            for start in range(0, max(rows, 1), step):  # a batch without rows still has the categories
                stop = min(start + step, rows)
                yield [column.read(start, stop) for column in columns.values()], stop - start

    return Source(fields, contents.metadata, batches(), False, rows)


def _chosen(contents: Contents, names: list[str] | None) -> tuple[dict[str, Column], int]:
    for name in names or ():
        if name not in contents.columns:
            raise ColumnNotFoundError(f"no column {name!r}; there are {listing(map(repr, contents.columns))}")
    columns = {name: contents.columns[name]() for name in (contents.columns if names is None else names)}
    lengths = {column.rows for column in columns.values()}
    if len(lengths) > 1 or None in lengths:
        held = listing(
            f"{name!r} ({'a single value' if column.rows is None else f'{column.rows:,} rows'})"
            for name, column in columns.items()
        )
        raise InvalidArgumentError(f"{held} do not make a table; pick arrays of one length with columns=")
    return columns, next(iter(lengths), 0) or 0
