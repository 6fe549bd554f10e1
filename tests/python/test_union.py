"""Merging files whose schemas drifted."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

import colonnade as cn

NOON = dt.datetime(2024, 3, 1, 12)


def union(folder, *tables):
    paths = [folder / f"{number}.cln" for number in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        cn.store(pa.table(table), path)
    return cn.convert(paths, folder / "all.cln", on_mismatch="union").arrow()


def test_absent_columns_become_null(tmp_path):
    required = pa.table({"a": [1]}, pa.schema([pa.field("a", pa.int64(), nullable=False)]))
    assert union(tmp_path, required, {"b": ["x"], "c": [[1]]}, {"b": ["y"], "a": [2]}).to_pydict() == {
        "a": [1, None, 2],
        "b": [None, "x", "y"],
        "c": [None, [1], None],
    }


@pytest.mark.parametrize(
    ("first", "second", "common"),
    [
        (pa.array([-1, None], "int8"), pa.array([255], "uint8"), pa.int16()),
        (pa.array([-1]), pa.array([2**63 - 1], "uint64"), pa.int64()),
        (pa.array([2**60, None]), pa.array([2.75]), pa.float64()),
        (pa.array([0.1], "float32"), pa.array([0.1]), pa.float64()),
        (pa.array([Decimal("1.5")]), pa.array([Decimal("10.25"), None]), pa.decimal128(4, 2)),
        (pa.array([NOON], pa.timestamp("s", "UTC")), pa.array([1000], pa.timestamp("ns", "UTC")), None),
        (pa.array([dt.time(1)], pa.time32("s")), pa.array([dt.time(1, 0, 0, 5)]), None),
        (pa.array([[1], None], pa.list_(pa.int8())), pa.array([[2.5]]), None),
        (pa.array([{"x": 1}, None]), pa.array([{"y": "s", "x": 0.5}]), pa.struct({"x": "float64", "y": "string"})),
        (pa.array([1], "int8").dictionary_encode(), pa.array([300]).dictionary_encode(), None),
    ],
)
def test_types_widen_exactly(tmp_path, first, second, common):
    common = common or second.type
    column = union(tmp_path, {"v": first}, {"v": second})["v"]
    assert column.type == common
    assert column.to_pylist() == first.cast(common, safe=False).to_pylist() + second.cast(common).to_pylist()


def test_dates_join_timestamps(tmp_path):
    assert union(tmp_path, {"v": [NOON.date()]}, {"v": [NOON]})["v"].to_pylist() == [NOON.replace(hour=0), NOON]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([2**53 + 1]), pa.array([0.5])),
        (pa.array([-1]), pa.array([2**63], "uint64")),
        (pa.array([10**10], pa.timestamp("s")), pa.array([1], pa.timestamp("ns"))),
        (pa.array([1], pa.timestamp("s", "UTC")), pa.array([1], pa.timestamp("s"))),
        (pa.array([7]), pa.array(["007"])),
        (pa.array([True]), pa.array([2])),
    ],
)
def test_what_would_change_is_refused(tmp_path, first, second):
    with pytest.raises(cn.InvalidArgumentError, match=r"column 'v'.*dtypes="):
        union(tmp_path, {"v": first}, {"v": second})
    assert not (tmp_path / "all.cln").exists()
