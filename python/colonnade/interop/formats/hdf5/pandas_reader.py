"""What `to_hdf` wrote, in its `fixed` or `table` layout, as the columns that storing the frame itself would give."""

import contextlib
import datetime as dt
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from colonnade._core import Array, Field
from colonnade._dtypes import TEXT, view
from colonnade._input import numpy
from colonnade._input import pandas as frames
from colonnade._optional import require
from colonnade._zones import pandas_zone
from colonnade.errors import CorruptFileError, InvalidArgumentError, UnsupportedTypeError
from colonnade.interop import _schema
from colonnade.interop.formats._arrays.stream import Column, Contents, remembering
from colonnade.interop.formats.hdf5 import nodes, pickles

h5py, pd = require("h5py", "HDF5"), require("pandas", "reading a pandas store")

_SCAN_BYTES = 8 << 20


class _Values(NamedTuple):
    read: Callable[[int, int], Any]  # a NumPy or a pandas array
    width: int  # bytes per row; 0 for a pickle, which is read whole


class _Frame(NamedTuple):
    rows: int
    labels: Any
    columns: list[_Values]
    levels: list[tuple[Any, _Values]]  # of the index, with their names
    freq: Any


def contents_of(group: Any) -> Contents:
    kind = _attribute(group, "pandas_type")
    if kind not in ("frame", "series", "frame_table", "series_table"):
        raise UnsupportedTypeError(f"{group.name!r} is a pandas {kind!r}, not a frame or a series; pick another key=")
    try:
        frame = _table(group) if kind.endswith("_table") else _fixed(group)
    except (KeyError, IndexError, AttributeError) as error:
        raise CorruptFileError(f"the pandas store {group.name!r} is incomplete: {error}") from None
    fields, metadata, extra = _schema.loads(group.attrs[nodes.NOTE]) if nodes.NOTE in group.attrs else ([], [], {})
    names, stored = extra.get("stored", []), frame.columns + [values for _, values in frame.levels]
    if not fields or len(names) not in (len(frame.columns), len(stored)):
        fields, (names, metadata) = [], _described(frame)
    noted, found = {field.name: field for field in fields}, dict(zip(names, stored, strict=False))
    nulls = extra.get("nan_is_null", ())
    columns = {
        name: partial(_column, name, found[name], frame.rows, noted.get(name), name in nulls) for name in noted or names
    }
    return Contents({**columns}, metadata)


def _described(frame: _Frame) -> tuple[list[str], list[tuple[bytes, bytes]]]:
    """The names and metadata that storing the frame would give, which depend only on its labels."""
    levels = [] if _numbers_rows(frame) else [label for label, _ in frame.levels]
    blank = pd.DataFrame(np.zeros((0, len(frame.labels))), columns=frame.labels)
    if len(levels) > 1:
        blank.index = pd.MultiIndex.from_arrays([[]] * len(levels), names=levels)
    elif levels:
        blank.index = pd.DatetimeIndex([], name=levels[0], freq=frame.freq)
    described = frames.source_of(blank, (), 0)
    names = [field.name for field in described.fields]
    if len(set(names)) < len(names):
        raise InvalidArgumentError(f"column {max(names, key=names.count)!r} appears twice; rename one in pandas")
    return names, described.metadata


def _column(name: str, values: _Values, rows: int, noted: Field | None, nan_is_null: bool) -> Column:
    def convert(start: int, stop: int) -> tuple[Field, Array]:
        data = values.read(start, stop)
        if not isinstance(data, np.ndarray) or data.dtype.hasobject:
            return frames.column_of(name, data)
        array = numpy.from_numpy(name, data, np.isnan(data) if nan_is_null else None)
        return array.field, array

    def read(start: int, stop: int) -> Array:
        array = convert(start, stop)[1] if values.width else whole.slice(start, stop - start)
        if noted and noted.kind == "date32" and array.field.type_name == "timestamp[s]":
            seconds = view(array.values, "M8[s]")
            return numpy.from_numpy(name, seconds.astype("M8[D]"), view(array.mask(), bool))
        if noted and noted.kind == array.field.kind == "categorical" and not len(array.children[0]):
            (child,) = noted.children  # pandas keeps no type for categories if there are none
            none = Array.from_objects(child, []) if child.kind in TEXT else Array.from_buffers(child, 0, b"")
            codes = np.zeros(len(array), noted.index)
            return Array.from_buffers(noted, len(array), codes.data, array.mask(), children=[none])
        return array

    field, whole = convert(0, 0 if values.width else rows)
    if noted and _nature(noted) in (_nature(field), _nature(read(0, 0).field)):
        field = noted
    return Column(rows, rows * (values.width or 64), read, field)


def _nature(field: Field) -> object:
    if field.kind == "categorical":
        return field.ordered, _nature(field.children[0])
    return "text" if field.kind in TEXT else field.type_name


def _numbers_rows(frame: _Frame) -> bool:
    """pandas stores its default index like any other."""
    (label, index), *others = frame.levels
    if others or label is not None or not index.width or index.read(0, 0).dtype != np.int64:
        return False
    step = max(1, _SCAN_BYTES // sum(values.width for values in (index, *frame.columns)))
    bounds = ((start, min(start + step, frame.rows)) for start in range(0, frame.rows, step))
    return all(np.array_equal(index.read(*rows), np.arange(*rows)) for rows in bounds)


def _attribute(node: Any, name: str, default: Any = None) -> Any:
    """PyTables stores `str` as UTF-8, bool as a bit field, and most else as a pickle in an ASCII string."""
    if name not in node.attrs:
        return default
    stored = node.attrs.get_id(name)
    kind = stored.get_type()
    if stored.shape is None:
        return ""
    if kind.get_class() != h5py.h5t.BITFIELD and (kind.get_class() != h5py.h5t.STRING or kind.is_variable_str()):
        return node.attrs[name]
    raw = np.zeros(stored.shape, f"V{kind.get_size()}")
    stored.read(raw, mtype=kind)  # as it is: a conversion would stop at the first NUL
    data = raw.tobytes().rstrip(b"\0")
    if kind.get_class() == h5py.h5t.BITFIELD:
        return bool(data)
    if kind.get_cset() == h5py.h5t.CSET_ASCII and data.endswith(b"."):
        return pickles.loads(data, f"the attribute {name!r} of {node.name!r}")
    return data.decode()


def _offset(freq: Any) -> Any:
    """None for one that cannot be rebuilt. The times of an index do not depend on it."""
    if isinstance(freq, pickles.Offset) and freq.arguments is not None and freq.name in pd.offsets.__all__:
        with contextlib.suppress(TypeError, ValueError):
            return getattr(pd.offsets, freq.name)(*freq.arguments)
    return None


def _typed(values: Any, kind: str, zone: str | None = None, period: Any = None) -> Any:
    """Stored numbers as the dtype that `kind` names."""
    if kind.startswith(("datetime64", "timedelta64")):
        dtype = np.dtype(kind.split(",")[0].rstrip("]") + "]" if "[" in kind else f"{kind}[ns]")
        ticks = np.ascontiguousarray(values, "i8")
        if not zone:
            return ticks.view(dtype)
        zone = zone.removeprefix("dateutil/").rpartition("zoneinfo/")[2]
        return pd.DatetimeIndex(ticks, dtype=pd.DatetimeTZDtype(np.datetime_data(dtype)[0], pandas_zone(zone, kind)))
    if kind.startswith("period") or (period is not None and kind == "integer"):
        if not kind.startswith("period") and _offset(period) is None:
            raise UnsupportedTypeError(f"the periods of the index have the unknown frequency {period!r}")
        dtype = pd.PeriodDtype(kind if kind.startswith("period") else _offset(period))
        return pd.arrays.PeriodArray(np.ascontiguousarray(values, "i8"), dtype=dtype)
    if kind == "date":
        return (values.astype("i8") - dt.date(1970, 1, 1).toordinal()).view("M8[D]")
    return values.astype(bool) if kind == "bool" else values


def _text(group: Any, missing: str | None) -> Callable[[Any], Any]:
    codec = _attribute(group, "encoding") or "utf-8", _attribute(group, "errors") or "strict"

    def decode(values: Any) -> Any:
        text = np.array([value.decode(*codec) for value in values.tolist()], object)
        if missing is not None:
            text[text == missing] = None
        return _strings(text)

    return decode


def _strings(objects: Any, dtype: str = "str") -> Any:
    """With the dtype that this pandas gives to text, or before version 3 one that still says it is text."""
    return pd.array(objects, dtype if isinstance(pd.api.types.pandas_dtype(dtype), pd.StringDtype) else "string")


def _categorical(codes: Any, categories: Any, ordered: Any) -> Any:
    known = ~np.asarray(pd.isna(categories))
    recoded = np.append(np.where(known, np.cumsum(known) - 1, -1), -1)[codes]
    return pd.Categorical.from_codes(recoded, pd.Index(categories)[known], bool(ordered))


def _table(group: Any) -> _Frame:
    layout = _attribute(group, "table_type")
    ((axis, order),) = _attribute(group, "non_index_axes")
    if axis != 1 or layout not in [f"appendable_{multi}{of}" for multi in ("", "multi") for of in ("frame", "series")]:
        raise UnsupportedTypeError(f"{group.name!r} has a layout that is not read; write it again with to_hdf")
    table, info = nodes.readable(group.name, group["table"]), _attribute(group, "info", {})
    rows, levels = remembering(nodes.Rows(group.name, table)), _attribute(group, "levels")
    levels = levels if isinstance(levels, list) else []

    def member(name: str, place: int, kind: str, is_index: bool = False) -> _Values:
        about, dtype = info.get(name, {}), table.dtype[name].base
        convert: Callable[[Any], Any] = partial(_typed, kind=kind, zone=about.get("tz"), period=about.get("freq"))
        if f"meta/{name}/meta" in group:
            stored = _table(group[f"meta/{name}/meta"])
            convert = partial(
                _categorical, categories=stored.columns[0].read(0, stored.rows), ordered=about.get("ordered")
            )
        elif _attribute(table, f"{name}_meta") == "category":
            convert = partial(_categorical, categories=np.zeros(0), ordered=about.get("ordered"))
        elif dtype.kind == "S" and is_index:
            convert = _text(group, _attribute(table, f"{name}_nan_rep", "nan") or None)
        elif dtype.kind == "S":
            own = _attribute(group, "data_col_nan_rep") or (name in levels and _attribute(group, "mi_level_nan_rep"))
            shared = _attribute(group, "nan_rep")
            convert = _text(group, _attribute(table, f"{name}_nan_rep") if own else "nan" if shared is None else shared)

        def read(start: int, stop: int) -> Any:
            values = rows(start, stop)[name]
            return convert(values[:, place] if values.ndim > 1 else values)

        return _Values(read, dtype.itemsize + 64 * (dtype.kind == "S"))

    found = {
        repr(label): member(name, place, _attribute(table, f"{name}_dtype"))
        for name in _attribute(group, "values_cols")
        for place, label in enumerate(_attribute(table, f"{name}_kind"))
    }
    if len(found) < len(order):
        raise InvalidArgumentError(f"column {max(order, key=order.count)!r} appears twice; rename one in pandas")
    ((_, name),) = _attribute(group, "index_cols")
    index = [(None if label == f"level_{at}" else label, found[repr(label)]) for at, label in enumerate(levels)]
    about, kind = info.get(name, {}), _attribute(table, f"{name}_kind")
    index = index or [(about.get("index_name"), member(name, 0, kind, True))]
    kept, names = [label for label in order if label not in levels], info.get(1, {}).get("names") or [None]
    if info.get(1, {}).get("type") == "MultiIndex":
        labels = pd.MultiIndex.from_tuples(kept, names=names)
    else:
        labels = pd.Index(kept, object, name=names[0], tupleize_cols=False)
    freq = _offset(about.get("freq")) if kind != "integer" else None
    return _Frame(len(table), labels, [found[repr(label)] for label in kept], index, freq)


def _fixed(group: Any) -> _Frame:
    if _attribute(group, "pandas_type") == "series":
        rows, levels, freq = _axis(group, "index")
        name = _attribute(group, "name")
        labels = pd.Index(["values" if name is None else name], tupleize_cols=False)
        return _Frame(rows, labels, _block(group["values"], labels), levels, freq)
    labels, found = _labels(group, "axis0"), dict[str, _Values]()
    for block in range(_attribute(group, "nblocks")):
        items = _labels(group, f"block{block}_items")
        found.update(zip(map(repr, items), _block(group[f"block{block}_values"], items), strict=True))
    rows, levels, freq = _axis(group, "axis1")
    return _Frame(rows, labels, [found[repr(label)] for label in labels], levels, freq)


def _labels(group: Any, key: str) -> Any:
    count, levels, _ = _axis(group, key)
    arrays = [pd.Index(values.read(0, count), name=name, tupleize_cols=False) for name, values in levels]
    return arrays[0] if len(arrays) == 1 else pd.MultiIndex.from_arrays(arrays)


def _axis(group: Any, key: str) -> tuple[int, list[tuple[Any, _Values]], Any]:
    if _attribute(group, f"{key}_variety") != "multi":
        rows, values = _index(group, key)
        freq = None if _attribute(group[key], "kind") == "integer" else _offset(_attribute(group[key], "freq"))
        return rows, [(_attribute(group[key], "name"), values)], freq

    def level(number: int) -> tuple[Any, _Values]:
        count, distinct = _index(group, f"{key}_level{number}")
        known, (codes,) = distinct.read(0, count), _block(group[f"{key}_label{number}"], [key])
        known = known.array if isinstance(known, pd.Index) else known

        def read(start: int, stop: int) -> Any:
            return pd.api.extensions.take(known, codes.read(start, stop).astype("i8"), allow_fill=True)

        has_gaps = any(codes.read(at, min(at + _SCAN_BYTES, rows)).min() < 0 for at in range(0, rows, _SCAN_BYTES))
        if has_gaps and isinstance(known, np.ndarray) and known.dtype.kind in "biu":
            known = pd.array(known)
        return _attribute(group[f"{key}_level{number}"], "name"), _Values(read, distinct.width)

    rows = _length(group[f"{key}_label0"])
    return rows, [level(number) for number in range(_attribute(group, f"{key}_nlevels"))], None


def _length(node: Any) -> int:
    """An empty array is stored as a placeholder of one value."""
    return 0 if "shape" in node.attrs else len(node)


def _index(group: Any, key: str) -> tuple[int, _Values]:
    node = nodes.readable(key, group[key])
    kind, rows = _attribute(node, "kind"), _length(node)
    convert: Callable[[Any], Any] = partial(
        _typed, kind=kind, zone=_attribute(node, "tz"), period=_attribute(node, "freq")
    )
    if node.dtype.hasobject:
        objects = np.asarray(pickles.loads(node[0].tobytes(), "the index"))
        return len(objects), _Values(lambda start, stop: objects[start:stop], 0)
    if kind == "category":
        count, known = _index(group, f"{key}_categories")
        convert = partial(_categorical, categories=known.read(0, count), ordered=_attribute(node, "ordered"))
    elif kind == "string":
        convert = _text(group, _attribute(node, "nan_rep", "nan") or None)
    stored = nodes.Rows(key, node) if rows else np.zeros(0, _attribute(node, "value_type", node.dtype))
    return rows, _Values(lambda start, stop: convert(stored[start:stop]), node.dtype.itemsize)


def _block(node: Any, labels: Any) -> list[_Values]:
    """The columns that pandas kept together because they have one dtype."""
    kind, what = _attribute(nodes.readable(str(labels[0]), node), "value_type") or "", f"column {labels[0]!r}"
    if len(labels) > 1:
        what = f"the block of the columns {', '.join(map(repr, labels))}"
    is_pickle, is_empty = node.dtype.hasobject, "shape" in node.attrs or not node.size
    if node.ndim > 1 and not is_empty and not _attribute(node, "transposed"):
        raise UnsupportedTypeError(f"{node.name!r} has a layout that is not read; write it again with to_hdf")
    kind = kind or ("bool" if node.id.get_type().get_class() == h5py.h5t.BITFIELD else "")
    rows, zone = remembering(nodes.Rows(what, node)), _attribute(node, "tz")
    unpickled = cache(lambda: pickles.loads(node[0].tobytes(), what))

    def read(place: int, start: int, stop: int) -> Any:
        if is_empty:
            values = np.zeros(0, "i8" if kind.startswith(("datetime", "timedelta", "period")) else kind or node.dtype)
        else:
            values = unpickled()[start:stop] if is_pickle else rows(start, stop)
            values = values[:, place] if values.ndim > 1 else values
        return _strings(values, kind) if kind.startswith("str") else _typed(values, kind, zone)

    return [_Values(partial(read, place), 0 if is_pickle else node.dtype.itemsize) for place in range(len(labels))]
