"""One column of a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, final

from colonnade import _metadata, _text
from colonnade._output.arrow import to_arrow
from colonnade.errors import InvalidArgumentError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from colonnade import _core
    from colonnade._snapshot import Snapshot


@final
class Column:
    """What `table[name]` gives. Nothing is decoded until values are asked for."""

    __slots__ = ("_core", "_snapshot")

    def __init__(self, snapshot: Snapshot, core: _core.Table) -> None:
        self._snapshot = snapshot
        self._core = core

    @property
    def name(self) -> str:
        return self._core.field(0).name

    @property
    def type(self) -> str:
        """Such as `float32` or `timestamp[us, UTC]`."""
        return self._core.field(0).type_name

    @property
    def metadata(self) -> dict[str, str | bytes]:
        return _metadata.visible(self._core.field(0).metadata)

    def __len__(self) -> int:
        return self._core.num_rows

    def array(self, *, fill: object = None, masked: bool = False, copy: bool | None = True) -> NDArray[Any]:
        """The values as a NumPy array.

        A null is NaN among floats, NaT among times and None among objects. Integers and bools have no such value,
        so their nulls raise unless `fill` replaces them or `masked` asks for a masked array.

        The array is writable and the caller's own. With `copy=None` it is a read-only view of the file if the
        column is uncompressed and in one piece; with `copy=False` it is that view, or the call raises.
        """
        from colonnade._output.numpy import to_numpy

        return to_numpy(self._core.read(bool(copy))[0], fill, masked, copy)

    def arrow(self) -> Any:
        """The values as a `pyarrow.ChunkedArray`."""
        return to_arrow(self._core, column=True)

    def to(self, format: str) -> Any:
        """The values in the named in-memory format: `"arrow"`."""
        if format != "arrow":
            raise InvalidArgumentError(f"unknown format {format!r}; the formats are: 'arrow'")
        return self.arrow()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        values = self.array(copy=copy)
        if dtype is None or values.dtype == dtype:
            return values
        if copy is False:
            raise InvalidArgumentError(f"column {self.name!r} cannot change its dtype without a copy")
        return values.astype(dtype)

    def __arrow_c_schema__(self) -> object:
        return self._core.arrow_schema(True)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._core.read()[0].__arrow_c_array__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._core.arrow_stream(True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._snapshot, self.name)

    def __repr__(self) -> str:
        return _text.escape(f"<colonnade.Column {self.name!r}: {self.type}, {_text.count(len(self), 'row')}>")


def _reopen(snapshot: Snapshot, name: str) -> Column:
    return Column(snapshot, snapshot.select([name]))
