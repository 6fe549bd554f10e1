"""`on_mismatch="union"`: the type that holds two others, and casts to it that change no value."""

import numpy as np

from colonnade._core import Array, Field
from colonnade._dtypes import DECIMAL_BYTES, FLOATS, INTEGERS, NANOSECONDS, PLAIN, view
from colonnade._input.numpy import from_fixed
from colonnade._input.objects import decimals, spread
from colonnade._output.numpy import mask_of
from colonnade._output.objects import to_objects
from colonnade.errors import InvalidArgumentError
from colonnade.interop._schema import changed

_NUMBERS = INTEGERS | FLOATS
_DAY = 86_400 * 10**9


def widest(a: Field, b: Field) -> Field | None:
    """For two flat types that differ. Where no type holds all of both, such as int64 and float64, it is the one that
    users expect, and `widened` checks each value."""
    kinds = {a.kind, b.kind}
    if kinds <= _NUMBERS:
        kind = np.promote_types(a.kind, b.kind).name
        return changed(a, kind="int64" if kinds <= INTEGERS and kind == "float64" else kind)
    if kinds <= {*DECIMAL_BYTES, *INTEGERS}:
        scale = max(a.scale, b.scale)
        precision = scale + max(field.precision - field.scale if field.precision else 20 for field in (a, b))
        kind = "decimal128" if precision <= 38 else "decimal256"
        return changed(a, kind=kind, precision=precision, scale=scale) if precision <= 76 else None
    if a.zone == b.zone and (
        kinds <= {"timestamp", "date32"} or kinds <= {"time32", "time64"} or kinds == {"duration"}
    ):
        finer = min(a, b, key=_tick)
        return changed(a, kind=finer.kind, unit=finer.unit)
    return None


def widened(name: str, array: Array, field: Field, by_place: bool = False) -> Array:
    """`array` as `field`, wherever the writer would not take it as it is. `name` is the column's."""
    given = array.field
    if given.kind == "null" or given.type_name == field.type_name:
        return array
    mask = array.mask() if array.null_count else None
    if field.kind == "struct":
        members = array.children
        if not by_place and [member.name for member in given.children] != [member.name for member in field.children]:
            named = {member.name: child for member, child in zip(given.children, members, strict=True)}
            members = [named.get(member.name, nulls(len(array))) for member in field.children]
        children = [widened(name, child, member) for child, member in zip(members, field.children, strict=True)]
        types = [child.field.replace(member.name, []) for member, child in zip(field.children, children, strict=True)]
        return Array.from_buffers(changed(given, children=types), len(array), None, mask, None, children)
    if field.children:
        child = widened(name, array.children[0], field.children[0], field.kind == "map")
        values = array.values if field.kind == "categorical" else None
        offsets = None if field.kind in ("categorical", "fixed_list") else array.offsets()
        return Array.from_buffers(changed(given, children=[child.field]), len(array), values, mask, offsets, [child])
    if field.kind in DECIMAL_BYTES:
        _, packed = decimals(name, [value for value in to_objects(array) if value is not None], field)
        return from_fixed(field, spread(packed, mask_of(array)), mask_of(array))
    return _numbers(name, array, field) if field.kind in _NUMBERS or field.unit else array


def nulls(rows: int) -> Array:
    return Array.from_buffers(Field("", "null"), rows)


def _tick(field: Field) -> int:
    return NANOSECONDS.get(field.unit, _DAY)


def _numbers(name: str, array: Array, field: Field) -> Array:
    given, mask = array.field, mask_of(array)
    source, target = (PLAIN.get(f.kind) or np.dtype("i4" if f.kind.endswith("32") else "i8") for f in (given, field))
    values = view(array.values, source)
    values = values if mask is None else np.where(mask, source.type(0), values)
    factor = _tick(given) // _tick(field)
    if target.kind != "f":
        exact = np.abs(values.astype("f8")) * factor < np.iinfo(target).max / 2
    else:
        exact = np.ones(len(values), bool) if source.kind == "f" else np.abs(values.astype("f8")) < 2**53
    for value in values[~exact].tolist():  # Python's arithmetic settles the few that are near a limit
        if not (float(value) == value if target.kind == "f" else _holds(target, value * factor)):
            raise InvalidArgumentError(
                f"column {name!r}: the inputs' common type, {field.type_name}, cannot hold the {given.type_name} value "
                f"{value} exactly; choose a type with dtypes="
            )
    cast = values.astype(target)
    return from_fixed(field, cast if factor == 1 else cast * target.type(factor), mask)


def _holds(dtype: np.dtype[np.integer], value: int) -> bool:
    return bool(np.iinfo(dtype).min <= value <= np.iinfo(dtype).max)
