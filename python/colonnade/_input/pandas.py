"""pandas frames, column by column. What a Colonnade type does not say about a dtype goes in a note."""

import contextlib
import datetime as dt
import json
from collections.abc import Collection
from typing import Any

import numpy as np

from colonnade import _labels, _metadata
from colonnade._core import Array, Field
from colonnade._input import arrow, numpy, objects
from colonnade._input.source import Source, blame, checked_name, single_batch
from colonnade._optional import require
from colonnade._zones import zone_name
from colonnade.errors import ColonnadeError, InvalidArgumentError, UnsupportedTypeError

pd = require("pandas", "storing a frame")


def source_of(frame: Any, written_names: Collection[str], written_rows: int) -> Source:
    """The frame's columns, then the levels of its index unless that only numbers the rows."""
    labels = frame.columns.tolist()
    names = [checked_name(str(label)) for label in labels]
    columns = [column_of(name, series) for name, (_, series) in zip(names, frame.items(), strict=True)]
    layout: dict[str, Any] = {
        "labels": {name: _labels.encode(label) for name, label in zip(names, labels, strict=True) if name != label},
        "attrs": frame.attrs and _labels.encode(frame.attrs),
    }
    if isinstance(frame.columns, pd.MultiIndex):
        layout["label_levels"] = _labels.encode(list(frame.columns.names))
    elif frame.columns.name is not None:
        layout["label_levels"] = [_labels.encode(frame.columns.name)]

    index = frame.index
    table_has_index = _level_name(0) in written_names and _level_name(0) not in names
    if table_has_index or not _numbers_rows(index, written_rows):
        layout["index"] = {}
        layout["freq"] = _frequency(index)
        layout["step"] = index.step if isinstance(index, pd.RangeIndex) else None
        for level, label in enumerate(index.names):
            name = checked_name(label) if isinstance(label, str) and label not in names else _level_name(level)
            while name in names:
                name += "_"
            if written_names and name not in written_names:
                raise InvalidArgumentError(
                    f"this frame's index ({name!r}) is not in the table; drop it with reset_index(drop=True)"
                )
            names.append(name)
            columns.append(column_of(name, index.get_level_values(level)))
            layout["index"][name] = _labels.encode(label)

    layout = {key: value for key, value in layout.items() if value}
    return single_batch(columns, [(_metadata.PANDAS, json.dumps(layout).encode())] if layout else [], len(frame))


def _frequency(index: Any) -> Any:
    """Its alias or, where that leaves out holidays and the like, its class and arguments."""
    if not isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) or index.freq is None:
        return None
    freq = index.freq
    with contextlib.suppress(ValueError):
        if pd.tseries.frequencies.to_offset(freq.freqstr) == freq:
            return freq.freqstr
    arguments = {"n": freq.n, "normalize": freq.normalize, **freq.kwds}
    arguments.pop("calendar", None)  # the holidays and the weekmask say the same
    for key, value in arguments.items():
        if key in ("holidays", "start", "end") and isinstance(value, tuple):
            arguments[key] = [f"{item:%H:%M}" if isinstance(item, dt.time) else str(item) for item in value]
    return _labels.encode([type(freq).__name__, arguments])


def _level_name(level: int) -> str:
    return f"__index_{level}__"


def _numbers_rows(index: Any, written_rows: int) -> bool:
    """Whether the index counts the rows of its frame, or carries on counting those of the table."""
    if not isinstance(index, pd.RangeIndex) or index.name is not None:
        return False
    return len(index) == 0 or (index.step == 1 and index.start in (0, written_rows))


def column_of(name: str, values: Any) -> tuple[Field, Array]:
    """A Series, an Index or an extension array."""
    try:
        array, note = _convert(name, values)
    except ColonnadeError as error:
        blame(name, error)
        raise
    notes = [(_metadata.PANDAS, note.encode())] if note else []
    return array.field.replace(name, array.field.metadata + notes), array


def _convert(name: str, values: Any) -> tuple[Array, str]:
    dtype = values.dtype.numpy_dtype if type(values) is pd.arrays.NumpyExtensionArray else values.dtype
    if isinstance(dtype, np.dtype):
        if dtype.kind in "OT":
            return objects.from_values(name, np.asarray(values), exact=True), "object"
        return numpy.from_numpy(name, values.to_numpy()), ""
    values = getattr(values, "array", values)
    if isinstance(dtype, pd.StringDtype):
        note = f"string[{dtype.storage}]" if dtype.na_value is pd.NA else ""
        if dtype.storage == "python":
            return Array.from_objects(Field(name, "large_string"), np.asarray(values).tolist(), (pd.NA,)), note
        return arrow.column_of(name, values.__arrow_array__())[1], note
    if isinstance(dtype, pd.ArrowDtype):
        return arrow.column_of(name, values.__arrow_array__())[1], "arrow"

    mask = np.asarray(values.isna())
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        plain = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return numpy.from_numpy(name, plain, mask), "nullable"
    if isinstance(dtype, pd.DatetimeTZDtype):
        field = Field(name, "timestamp", unit=dtype.unit, zone=zone_name(dtype.tz, name))
        return numpy.from_fixed(field, np.ascontiguousarray(values.asi8), mask), ""
    if isinstance(dtype, pd.PeriodDtype):
        return numpy.from_numpy(name, values.asi8, mask), dtype.name
    if isinstance(dtype, pd.CategoricalDtype):
        child, categories = _child(name, "", dtype.categories)
        codes = np.ascontiguousarray(values.codes)
        field = Field(name, "categorical", index=codes.dtype.name, ordered=bool(dtype.ordered), children=[child])
        return Array.from_buffers(field, len(codes), codes.data, mask.data, children=[categories]), ""
    if isinstance(dtype, pd.IntervalDtype):
        members = [_child(name, side, getattr(values, side)) for side in ("left", "right")]
        field, ends = Field(name, "struct", children=[end for end, _ in members]), [end for _, end in members]
        return Array.from_buffers(field, len(values), mask=mask.data, children=ends), f"interval[{dtype.closed}]"
    raise UnsupportedTypeError(f"column {name!r}: pandas' {dtype} cannot be stored; convert it with astype")


def _child(column: str, name: str, values: Any) -> tuple[Field, Array]:
    field, array = column_of(column, values)  # errors name the column, not its part
    return field.replace(name, field.metadata), array
