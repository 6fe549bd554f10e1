"""Single values: what `Column.array` holds in a row, but None for every null."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from colonnade._core import Array
from colonnade._dtypes import PLAIN, view
from colonnade._output.numpy import decode


def scalar(array: Array) -> Any:
    """The value of an array of one row."""
    if array.null_count:
        return None
    field = array.field
    kind = field.kind
    if kind in PLAIN and not field.metadata:
        return view(array.values, PLAIN[kind])[0]
    if kind == "categorical":  # without converting the other categories
        return scalar(array.children[0].slice(int(view(array.values, field.index)[0]), 1))
    return next(scalars(array))


def scalars(array: Array) -> Iterator[Any]:
    values, mask = decode(array)
    if mask is None:
        return iter(values)
    if values.ndim == 1:
        return (None if null else value for value, null in zip(values, mask.tolist(), strict=True))
    nulls = view(array.mask(), bool).tolist()
    return (
        None if null else np.ma.MaskedArray(row, holes) if holes.any() else row
        for row, holes, null in zip(values, mask, nulls, strict=True)
    )
