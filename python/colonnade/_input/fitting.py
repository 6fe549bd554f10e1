"""Fits a later batch to the schema that the first one set. The core refuses whatever type still differs."""

from collections.abc import Mapping, Sequence

import numpy as np

from colonnade import _metadata
from colonnade._core import Array, Field
from colonnade._dtypes import BINARY, DECIMAL_BYTES, FLOATS, INTEGERS, PLAIN, TEXT, noted_dtype
from colonnade._input.numpy import from_fixed
from colonnade._input.objects import decimals, spread
from colonnade._output.numpy import decode, mask_of
from colonnade._output.objects import to_objects
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError


def positions(given: Sequence[Field], schema: Mapping[str, Field]) -> list[int]:
    """Where each column of the schema is among those given."""
    found: dict[str, int] = {}
    for position, field in enumerate(given):
        if field.name not in schema:
            raise InvalidArgumentError(f"column {field.name!r} is not in the table, whose first batch set its columns")
        if found.setdefault(field.name, position) != position:
            raise InvalidArgumentError(f"column {field.name!r} appears twice")
    for name in schema:
        if name not in found:
            raise InvalidArgumentError(f"column {name!r} is missing from this batch")
    return [found[name] for name in schema]


def fit(array: Array, given: Field, field: Field) -> Array:
    """Integers and decimals take their column's type if no value changes, since a list cannot state its type."""
    if given.kind == "null":
        return array
    if _meaning(given) != _meaning(field):
        raise UnsupportedTypeError(
            f"column {field.name!r} is {_meaning(field) or field.type_name}, "
            f"but this batch has {_meaning(given) or given.type_name}"
        )
    if given.kind in INTEGERS and field.kind in INTEGERS | FLOATS and given.kind != field.kind:
        return _as_numbers(array, field)
    if field.kind in DECIMAL_BYTES and given.kind in {*INTEGERS, *DECIMAL_BYTES} and given.type_name != field.type_name:
        mask = mask_of(array)
        _, values = decimals(field.name, [value for value in to_objects(array) if value is not None], field)
        return from_fixed(field, spread(values, mask), mask)
    becomes_padded = {given.kind, field.kind} <= TEXT | BINARY and _is_noted(field) and not _is_noted(given)
    if becomes_padded and any(value and value[-1] in ("\0", 0) for value in array.to_objects()):
        raise InvalidArgumentError(f"column {field.name!r} has NumPy's fixed width, which drops a trailing NUL")
    return array


def _is_noted(field: Field) -> bool:
    return noted_dtype(field) is not None


def _as_numbers(integers: Array, field: Field) -> Array:
    values, mask = decode(integers, notes=False)
    if mask is not None:
        values = np.where(mask, 0, values)
    with np.errstate(over="ignore"):
        cast = values.astype(PLAIN[field.kind])
    if cast.tolist() != values.tolist():  # Python compares exactly, where NumPy would round
        raise InvalidArgumentError(f"column {field.name!r} is {field.kind}, which cannot hold this batch's values")
    return from_fixed(field, cast, mask)


def _meaning(field: Field) -> str:
    """What a column's notes make of its values, where the type alone does not say: the unit of an int64, say."""
    note = _metadata.note(field.metadata, _metadata.PANDAS)
    if note.startswith(("period[", "interval[")):
        return note
    dtype = noted_dtype(field) if field.kind == "int64" else None
    return "".join(map(_meaning, field.children)) if dtype is None else str(dtype)
