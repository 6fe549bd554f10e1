"""NumPy arrays of fixed-width values. Contiguous little-endian ones are not copied."""

from collections.abc import Callable

import numpy as np

from colonnade._core import Array, Field
from colonnade._dtypes import Mask, Values, cast_times, field_for
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError

_NAT = -(2**63)


def from_numpy(name: str, values: Values, mask: Mask | None = None) -> Array:
    return shaped(name, values, mask, _flat)


def shaped(name: str, values: Values, mask: Mask | None, flat: Callable[[str, Values, Mask | None], Array]) -> Array:
    """Takes a mask apart from its values, makes a fixed_list of each axis after the first, and calls `flat`."""
    if type(values) is not np.ndarray:
        if isinstance(values, np.ma.MaskedArray):
            mask = np.ma.getmaskarray(values)
        values = np.asarray(values)
    if values.ndim == 1:
        return flat(name, values, mask)
    if values.ndim == 0:
        raise UnsupportedTypeError(f"column {name!r}: expected a list or an array, not a single value")
    rows, size, *rest = values.shape
    shape = (rows * size, *rest)
    items = shaped(name, values.reshape(shape), None if mask is None else mask.reshape(shape), flat)
    item = items.field.replace("item", items.field.metadata)
    return Array.from_buffers(Field(name, "fixed_list", size=size, children=[item]), rows, children=[items])


def _flat(name: str, values: Values, mask: Mask | None) -> Array:
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    if not (values.flags.c_contiguous and values.flags.aligned):
        values = values.copy()
    field = field_for(name, values.dtype)
    rows, letter = len(values), values.dtype.kind
    if letter in "Mm":
        return _times(field, values, mask)
    if letter in "US":
        return Array.from_padded(field, rows, values.view("u1").data, _buffer(mask))
    if letter == "c":
        parts = _flat("item", values.view(values.real.dtype), None)
        return Array.from_buffers(field, rows, mask=_buffer(mask), children=[parts])
    return from_fixed(field, values, mask)


def from_fixed(field: Field, values: Values, mask: Mask | None) -> Array:
    """Contiguous values that already have the layout of `field`."""
    return Array.from_buffers(field, len(values), values.view("u1").data, _buffer(mask))


def _buffer(mask: Mask | None) -> memoryview | None:
    return np.ascontiguousarray(mask).data if mask is not None and mask.any() else None


def _times(field: Field, values: Values, mask: Mask | None) -> Array:
    if len(values) and values.view("i8").min() == _NAT:
        mask = np.isnat(values) if mask is None else np.isnat(values) | mask
    if field.kind == "date32" or (field.unit and field.metadata):
        ticks = values.view("i8") if mask is None else np.where(mask, 0, values.view("i8"))
        if field.unit:
            cast = cast_times(ticks.view(values.dtype), np.dtype(f"{values.dtype.kind}8[{field.unit}]"))
        elif not np.array_equal(cast := ticks.astype("i4"), ticks):
            cast = None
        if cast is None:
            raise InvalidArgumentError(
                f"column {field.name!r}: a {values.dtype} value is outside the range of {field.type_name}"
            )
        values = cast
    return from_fixed(field, values, mask)
