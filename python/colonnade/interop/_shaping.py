"""`columns=` and `dtypes=`, applied to a source."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from colonnade._input.source import Source
from colonnade.errors import ColumnNotFoundError, InvalidArgumentError, UnsupportedTypeError


def check(columns: Sequence[str] | None, dtypes: Mapping[str, Any] | None) -> None:
    if columns is not None:
        if (
            isinstance(columns, str)
            or not isinstance(columns, Collection)
            or not all(isinstance(c, str) for c in columns)
        ):
            raise UnsupportedTypeError(f"columns= must be a list of names, not {columns!r}")
        if not len(columns):
            raise InvalidArgumentError("columns= is empty; leave it out to keep every column")
        _check_unique(list(columns), "is selected twice")
    if dtypes is not None and not isinstance(dtypes, Mapping):
        raise UnsupportedTypeError(f"dtypes= must be a dict from a column's name to a dtype, not {dtypes!r}")
    for name, dtype in (dtypes or {}).items():
        from colonnade.interop._casts import parse_dtype

        parse_dtype(name, dtype)


def shaped(source: Source, columns: Sequence[str] | None, dtypes: Mapping[str, Any]) -> Source:
    names = [field.name for field in source.fields]
    wanted = set(names if columns is None else columns)
    _check_unique([name for name in names if name in wanted], "appears twice; leave it out with columns=")
    places = {name: place for place, name in enumerate(names)}
    for option, asked, known in ("columns", columns or (), places), ("dtypes", dtypes, wanted):
        for name in asked:
            if name not in known:
                raise ColumnNotFoundError(f"{option}= names the column {name!r}, which the data does not have")
    if columns is not None:
        source = picked(source, [places[name] for name in columns])
    if dtypes:
        from colonnade.interop._casts import with_dtypes

        source = with_dtypes(source, dtypes)
    return source


def picked(source: Source, places: list[int]) -> Source:
    batches = (([arrays[at] for at in places], rows) for arrays, rows in source.batches)
    return source._replace(fields=[source.fields[at] for at in places], batches=batches)


def _check_unique(names: list[str], complaint: str) -> None:
    if len(set(names)) < len(names):
        raise InvalidArgumentError(f"column {max(names, key=names.count)!r} {complaint}")
