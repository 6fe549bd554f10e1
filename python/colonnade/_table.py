"""Opening and reading a table."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, final, overload

from colonnade import _core, _metadata, _text
from colonnade._column import Column
from colonnade._output.arrow import to_arrow
from colonnade._paths import Path, absolute
from colonnade._snapshot import Snapshot
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_COLUMNS_SHOWN = 20


def open(path: Path, *, verify: bool = True) -> Table:
    """Opens a file's newest commit, and decodes nothing. `verify=False` skips the checksums of the data."""
    snapshot = Snapshot(absolute(path), bool(verify))
    return Table(snapshot, snapshot.core)


def verify(path: Path) -> None:
    """Reads a whole file, and raises `CorruptFileError` naming the columns and rows that are damaged."""
    _core.Table.open(absolute(path)).verify()


@final
class Table:
    """Some or all of the columns of one commit of a file. Immutable, and safe to share between threads."""

    __slots__ = ("_state",)

    def __init__(self, snapshot: Snapshot, core: _core.Table) -> None:
        self._state: tuple[Snapshot, _core.Table] | None = (snapshot, core)

    def _open(self) -> tuple[Snapshot, _core.Table]:
        if (state := self._state) is None:
            raise InvalidArgumentError("the table is closed")
        return state

    @property
    def _core(self) -> _core.Table:
        return self._open()[1]

    @property
    def columns(self) -> list[str]:
        return self._core.names()

    @property
    def num_rows(self) -> int:
        return self._core.num_rows

    @property
    def schema(self) -> builtins.dict[str, str]:
        """Each column's type, by name. `pyarrow.schema(table)` gives Arrow's schema."""
        core = self._core
        return {field.name: field.type_name for field in map(core.field, range(core.num_columns))}

    @property
    def metadata(self) -> builtins.dict[str, str | bytes]:
        return _metadata.visible(self._core.metadata)

    def __len__(self) -> int:
        return self._core.num_rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    @overload
    def __getitem__(self, key: str) -> Column: ...
    @overload
    def __getitem__(self, key: list[str]) -> Table: ...
    def __getitem__(self, key: str | list[str]) -> Column | Table:
        """A column by its name, or a table of the columns in a list. Both are lazy."""
        snapshot, core = self._open()
        if isinstance(key, str):
            return Column(snapshot, core.select([core.index_of(key)]))
        if not isinstance(key, list) or not all(isinstance(name, str) for name in key):
            raise UnsupportedTypeError(f"expected a column's name or a list of names, not {key!r}")
        if len(set(key)) < len(key):
            raise InvalidArgumentError(f"column {max(key, key=key.count)!r} is selected twice")
        return Table(snapshot, core.select([core.index_of(name) for name in key]))

    def dict(
        self, *, fill: object = None, masked: bool = False, copy: bool | None = True
    ) -> builtins.dict[str, NDArray[Any]]:
        """NumPy arrays by name. The options are those of `Column.array`, and `fill` may be a dict by column."""
        from colonnade._output.numpy import to_numpy

        core = self._core
        names = core.names()
        if fill is not None and isinstance(fill, Mapping):
            for name in fill:
                core.index_of(name)
            fills = [fill.get(name) for name in names]
        else:
            fills = [fill] * len(names)
        return {
            name: to_numpy(array, filler, masked, copy)
            for name, array, filler in zip(names, core.read(bool(copy)), fills, strict=True)
        }

    def frame(self, *, copy: bool = True) -> Any:
        """A pandas frame, with the index and dtypes that were stored. `copy=False` avoids the copies it can."""
        from colonnade._output.pandas import to_frame

        snapshot, core = self._open()
        return to_frame(core, snapshot.core, bool(copy))

    def arrow(self) -> Any:
        """A `pyarrow.Table`. Uncompressed columns are views of the file."""
        return to_arrow(self._core, column=False)

    def to(self, format: str) -> Any:
        """The table in the named in-memory format: `"arrow"`."""
        if format != "arrow":
            raise InvalidArgumentError(f"unknown format {format!r}; the formats are: 'arrow'")
        return self.arrow()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        from colonnade._output.numpy import to_structured

        if copy is False:
            raise InvalidArgumentError("a table cannot become a structured array without a copy")
        values = to_structured(self.dict(copy=None), len(self))
        return values if dtype is None else values.astype(dtype)

    def __arrow_c_schema__(self) -> object:
        return self._core.arrow_schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._core.arrow_stream()

    def close(self) -> None:
        """Lets go of the file. Its mapping lives on while any selection, column or view of it does."""
        self._state = None

    def __enter__(self) -> Table:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        snapshot, core = self._open()
        return _reopen, (snapshot, None if core is snapshot.core else core.names())

    def __repr__(self) -> str:
        if self._state is None:
            return "<colonnade.Table, closed>"
        snapshot, core = self._state
        shape = f"{_text.count(core.num_rows, 'row')}, {_text.count(core.num_columns, 'column')}"
        fields = [core.field(index) for index in range(min(core.num_columns, _COLUMNS_SHOWN))]
        lines = _text.grid([("", field.name, field.type_name) for field in fields])
        if core.num_columns > len(fields):
            lines.append(f"  and {core.num_columns - len(fields):,} more")
        return "\n".join([f"<colonnade.Table {os.fsdecode(snapshot.path)!r}: {shape}>", *lines])


def _reopen(snapshot: Snapshot, names: list[str] | None) -> Table:
    return Table(snapshot, snapshot.core if names is None else snapshot.select(names))
