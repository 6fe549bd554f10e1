"""Fits a later batch to the schema that the first one set. The core refuses whatever type still differs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from colonnade import _metadata
from colonnade._core import Array, Field
from colonnade._dtypes import BINARY, DECIMAL_BYTES, FLOATS, INTEGERS, PLAIN, TEXT, noted_dtype
from colonnade._input.nested import as_map
from colonnade._input.numpy import from_fixed
from colonnade._input.objects import decimals, from_values, spread
from colonnade._input.source import Source
from colonnade._output.numpy import decode, mask_of
from colonnade._output.objects import to_objects
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError


def fitted(source: Source, schema: Mapping[str, Field]) -> Iterator[tuple[list[Array], int]]:
    places = list(zip(positions(source.fields, schema), schema.values(), strict=True))
    for arrays, rows in source.batches:
        yield [fit(arrays[at], source.fields[at], field) for at, field in places], rows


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
    if (given.kind, field.kind) == ("struct", "map"):  # dicts that by themselves did not call for a map
        dicts = [row for row in to_objects(array) if row is not None]
        array = as_map(field.name, dicts, mask_of(array), partial(from_values, field.name))
        given = array.field
    if _same_nesting(given, field):
        return _fit_items(array, given, field)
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


def _same_nesting(given: Field, field: Field) -> bool:
    """Whether both are lists, maps or structs. Intervals and complex numbers only look so."""
    if _is_noted(given) or _is_noted(field) or any(_meaning(f).startswith("interval[") for f in (given, field)):
        return False
    kinds = {given.kind, field.kind}
    return kinds <= {"list", "large_list"} or kinds in ({"fixed_list"}, {"struct"}, {"map"})


def _fit_items(array: Array, given: Field, field: Field, by_name: bool = True) -> Array:
    """A struct's members are matched by name, as dicts have no order; one that the batch lacks is null."""
    parts = list(zip(array.children, given.children, strict=True))
    names = [child.name for child in field.children]
    if by_name and given.kind == "struct" and [child.name for child in given.children] != names:
        found = {child.name: (items, child) for items, child in parts}
        if len(found) < len(parts) or not found.keys() <= set(names):
            raise UnsupportedTypeError(
                f"column {field.name!r} has {field.type_name}, but this batch has {given.type_name}"
            )
        nulls = Array.from_buffers(Field("", "null"), len(array))
        parts = [found.get(name, (nulls, nulls.field)) for name in names]
    children = []
    for (items, child), target in zip(parts, field.children, strict=True):
        wanted = target.replace(field.name, target.metadata)  # errors name the column, not its part
        children.append(_fit_items(items, child, wanted, False) if given.kind == "map" else fit(items, child, wanted))
    fields = [child.field.replace(name, []) for name, child in zip(names, children, strict=True)]
    return Array.from_buffers(
        Field(field.name, given.kind, size=given.size, children=fields),
        len(array),
        mask=array.mask() if array.null_count else None,
        offsets=None if given.kind in ("struct", "fixed_list") else array.offsets(),
        children=children,
    )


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
