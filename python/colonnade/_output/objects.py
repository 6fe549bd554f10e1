"""Values as Python objects, for the types and the columns that have no better form."""

import datetime as dt
import itertools
from decimal import Decimal
from typing import Any

import numpy as np

from colonnade._core import Array
from colonnade._dtypes import BINARY, DECIMAL_BYTES, NANOSECONDS, PLAIN, TEXT, view
from colonnade._optional import require
from colonnade._zones import zone_named
from colonnade.errors import UnsupportedTypeError

_EPOCH = dt.datetime(1970, 1, 1)


def to_objects(array: Array) -> list[Any]:
    """One object per row, and None for a null."""
    kind = array.field.kind
    if kind in TEXT or kind in BINARY or kind == "fixed_binary":
        return array.to_objects()
    if array.null_count == len(array):
        return [None] * len(array)
    values = _values(array)
    if array.null_count:
        for row in np.flatnonzero(view(array.mask(), bool)).tolist():
            values[row] = None
    return values


def _values(array: Array) -> list[Any]:
    """Any object may stand in a null's place."""
    field = array.field
    kind = field.kind
    if kind in PLAIN:
        return list(view(array.values, PLAIN[kind]).tolist())
    if width := DECIMAL_BYTES.get(kind):
        exponent = -field.scale
        raw = view(array.values, f"V{width}").tolist()
        return [Decimal(f"{int.from_bytes(value, 'little', signed=True)}e{exponent}") for value in raw]
    if kind in ("timestamp", "duration", "date32", "date64", "time32", "time64"):
        try:
            return _times(array)
        except OverflowError:
            raise UnsupportedTypeError(
                f"column {field.name!r}: Python's objects cannot hold a {field.type_name} value of it; use arrow()"
            ) from None
    if kind == "categorical":
        categories = to_objects(array.children[0])
        return [categories[code] for code in view(array.values, field.index).tolist()]
    if kind == "struct":
        names = [child.name for child in field.children]
        if len(set(names)) == len(names):
            members = [to_objects(child) for child in array.children]
            return [
                {name: member[row] for name, member in zip(names, members, strict=True)} for row in range(len(array))
            ]
    if kind == "fixed_list":
        items = to_objects(array.children[0])
        return [items[row * field.size : (row + 1) * field.size] for row in range(len(array))]
    if kind in ("list", "large_list", "map"):
        child = array.children[0]
        items = list(zip(*map(to_objects, child.children), strict=True)) if kind == "map" else to_objects(child)
        return [items[start:end] for start, end in itertools.pairwise(view(array.offsets(), "i8").tolist())]
    raise UnsupportedTypeError(f"column {field.name!r}: {field.type_name} has no form as Python objects; use arrow()")


def _times(array: Array) -> list[Any]:
    field = array.field
    kind, unit = field.kind, field.unit or "ms"
    ticks = view(array.values, "i4" if kind.endswith("32") else "i8")
    if array.null_count:
        ticks = np.where(view(array.mask(), bool), 0, ticks)
    if kind == "date32":
        return [_EPOCH.date() + dt.timedelta(days) for days in ticks.tolist()]
    if unit == "ns" and kind != "time64":  # only pandas' subclasses count nanoseconds
        pd = require("pandas", "a nanosecond time as an object")
        if kind == "duration":
            return [pd.Timedelta(tick) for tick in ticks.tolist()]
        zone = zone_named(field.zone, field.name) if field.zone else None
        return [pd.Timestamp(tick, tz=zone) for tick in ticks.tolist()]
    if unit == "ns" and (ticks % 1000).any():
        raise OverflowError
    deltas = [dt.timedelta(microseconds=tick * NANOSECONDS[unit] // 1000) for tick in ticks.tolist()]
    if kind == "duration":
        return deltas
    if field.zone:
        epoch, zone = _EPOCH.replace(tzinfo=dt.timezone.utc), zone_named(field.zone, field.name)
        return [(epoch + delta).astimezone(zone) for delta in deltas]
    moments = [_EPOCH + delta for delta in deltas]
    return moments if kind == "timestamp" else [m.date() if kind == "date64" else m.time() for m in moments]
