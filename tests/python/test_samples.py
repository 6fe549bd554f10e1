"""Every file under the folder that COLONNADE_SAMPLES names converts to the values that its own library reads."""

import datetime as dt
import functools
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal
from support import assert_same_arrow

import colonnade as cn

FOLDER = os.environ.get("COLONNADE_SAMPLES")
FILES = sorted(file for file in Path(FOLDER).rglob("*.*") if file.is_file() and file.suffix != ".md") if FOLDER else []

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_sample(file, path):
    def convert(**options):
        return cn.convert(file, path, overwrite=True, **options)

    CHECKS[cn.interop.file_format_for_path(file).name](file, convert)


def assert_values(table, expected):
    actual = table.arrow().to_pydict()
    assert sorted(actual) == sorted(expected)
    for name, values in expected.items():
        assert plain(actual[name]) == plain(values), name


def plain(value):
    """Python values that compare exactly, NaN included."""
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        return list(map(plain, value)) if value.ndim else {name: plain(value[name]) for name in value.dtype.names}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(plain, value))
    return ("NaN",) if value != value else value


def assert_explained(convert, option, names):
    with pytest.raises(cn.InvalidArgumentError, match=f"{option}=") as error:
        convert()
    message = str(error.value)
    more = re.search(r"and (\d+) more", message)
    assert sum(f"{name}'" not in message for name in names) <= (int(more[1]) if more else 0), message


def check_parquet(file, convert):
    actual = convert().arrow()
    units = {field.type.unit for field in actual.schema if pa.types.is_timestamp(field.type)}
    expected = pq.read_table(file, coerce_int96_timestamp_unit="us" if units == {"us"} else "ns")
    assert actual.schema == expected.schema  # which overlooks the name that pyarrow gives to a map's entries
    assert actual.schema.metadata == expected.schema.metadata
    assert_same_arrow(actual, expected.cast(actual.schema))


def check_feather(file, convert):
    assert_same_arrow(convert().arrow(), pyarrow.feather.read_table(file))


def check_csv(file, convert):
    options = {}
    try:
        cells = pd.read_csv(file, sep=None, engine="python", dtype=str, na_filter=False, encoding="utf-8-sig")
    except UnicodeDecodeError:
        assert_explained(convert, "encoding", [])
        options = {"encoding": "latin-1"}
        cells = pd.read_csv(file, sep=None, engine="python", dtype=str, na_filter=False, **options)
    actual = convert(**options).arrow()
    assert [re.sub(r"_\d$", "", name) for name in actual.column_names] == [
        re.sub(r"[._]\d$", "", name.strip()) for name in cells
    ]
    parsers = {str: str, int: int, float: lambda text: float(text.replace(",", ".")), dt.date: dt.date.fromisoformat}
    for column, name in zip(actual.columns, cells, strict=True):
        for value, text in zip(column.to_pylist(), cells[name], strict=True):
            assert text == "" if value is None else value == parsers[type(value)](text), name


def check_json(file, convert):
    text, options = file.read_text("utf-8"), {}
    try:
        rows = json.loads(text)
    except ValueError:
        rows = [json.loads(line) for line in text.splitlines() if line.strip()]
    if isinstance(rows, dict):
        rows = rows["data"]
    elif isinstance(rows[0], list):
        assert_explained(convert, "header", [])
        rows, options = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]], {"header": True}
    table = convert(**options)
    expected = {name: [row.get(name) for row in rows] for name in {name for row in rows for name in row}}
    for name, type in table.schema.items():
        if type.startswith("timestamp"):
            expected[name] = list(map(pd.Timestamp, expected[name]))
    assert_values(table, expected)


def check_arrays(arrays, convert):
    """Arrays of one length are a table. Otherwise, each length is picked in turn."""
    lengths = {array.shape[:1] for array in arrays.values()}
    if len(lengths) == 1:
        assert_values(convert(), arrays)
        return
    assert_explained(convert, "columns", arrays)
    for length in lengths - {()}:
        picked = {name: array for name, array in arrays.items() if array.shape[:1] == length}
        assert_values(convert(columns=list(picked)), picked)


def check_npz(file, convert):
    with np.load(file) as arrays:
        check_arrays(dict(arrays), convert)


def check_hdf5(file, convert):
    h5py = pytest.importorskip("h5py")
    pytest.importorskip("hdf5plugin")

    def values(dataset):
        if labels := h5py.check_enum_dtype(dataset.dtype):
            names = {code: name for name, code in labels.items()}
            return np.array([names[code] for code in dataset[:]])
        text = h5py.check_string_dtype(dataset.dtype)
        return dataset.asstr()[:] if text and text.length is None else dataset[()]

    def tables(group):
        if "pandas_type" in group.attrs:
            yield group.name, group
            return
        arrays = {}
        for name, node in group.items():
            if isinstance(node, h5py.Group):
                yield from () if name.startswith("_i_") else tables(node)  # a PyTables index
            elif node.dtype.names:
                yield node.name, {member: node[:][member] for member in node.dtype.names}
            else:
                arrays[name] = values(node)
        if arrays:
            yield group.name, arrays

    with h5py.File(file) as root:
        found = dict(tables(root))
        if len(found) > 1:
            assert_explained(convert, "key", found)
        for key, table in found.items():
            picked = functools.partial(convert, key=key if len(found) > 1 else None)
            if isinstance(table, dict):
                check_arrays(table, picked)
            else:
                check_pandas_store(file, table, picked().frame())


def check_pandas_store(file, group, actual):
    try:
        expected = pd.read_hdf(file, group.name)
    except TypeError:  # pandas no longer reads what Python 2 wrote
        rows = group["table"][:]
        blocks = [rows[name] for name in rows.dtype.names if name != "index"]
        np.testing.assert_array_equal(actual.to_numpy(), np.column_stack(blocks), strict=True)
        np.testing.assert_array_equal(actual.index.asi8, rows["index"])
    else:
        assert_frame_equal(actual, expected, check_exact=True)


def check_root(file, convert):
    uproot = pytest.importorskip("uproot")
    with uproot.open(file) as root:
        kinds = root.classnames(cycle=False)
        names = [name for name, kind in kinds.items() if kind in ("TTree", "TNtuple", "ROOT::RNTuple")]
        if len(names) != 1:
            assert_explained(convert, "treename", names or kinds)
        for name in names:
            tree = root[name]
            table = convert(treename=name if len(names) > 1 else None)
            if kinds[name] == "ROOT::RNTuple":
                arrays = tree.arrays()
                assert_values(table, {field: arrays[field] for field in arrays.fields})
            else:
                leaves = [branch for branch in tree.itervalues(recursive=True) if not branch.branches]
                assert_values(table, {branch.name: branch.array() for branch in leaves})


CHECKS = {
    "csv": check_csv,
    "feather": check_feather,
    "hdf5": check_hdf5,
    "json": check_json,
    "npz": check_npz,
    "parquet": check_parquet,
    "root": check_root,
}
