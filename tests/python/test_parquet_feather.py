"""Parquet and Feather give back what they were given."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal
from support import assert_same, assert_same_arrow, varied_columns

import colonnade as cn


def coded(codes, values, index="int8", ordered=False):
    return pa.DictionaryArray.from_arrays(pa.array(codes, index), values, ordered=ordered)


LEVELS = coded([2, None, 0], pa.array([9, 7, 5]), ordered=True)
SECONDS = pa.array([1, None, 2**40], pa.timestamp("s", "Asia/Baku"))
COLUMNS = {
    "seconds": SECONDS,
    "clock": pa.array([1, None, 86399], pa.time32("s")),
    "date64": pa.array([0, None, -86400000], pa.date64()),
    "duration": pa.array([1, None, -(2**62)], pa.duration("s")),
    "uint64": pa.array([2**64 - 1, None, 0], "uint64"),
    "floats": pa.array([float("nan"), None, -0.0]),
    "half": pa.array(np.array([1.5, np.nan, -0.0], "f2")),
    "decimal": pa.array([Decimal("1.10"), None, Decimal(-3)], pa.decimal32(5, 2)),
    "views": pa.array(["a\0", None, "long enough to be out of line"], pa.string_view()),
    "nothing": pa.nulls(3),
    "integer categories": LEVELS,
    "text categories": coded([2, None, 0], pa.array(["S", "M", "L"]), ordered=True),
    "time categories": coded([1, None, 1], SECONDS.drop_null(), "uint16"),
    "struct categories": coded([1, None, 1], pa.array([{"a": 1}, {"a": 2}])),
    "no categories": coded([None] * 3, pa.array([], "string")),
    "listed categories": pa.ListArray.from_arrays([0, 2, 2, 3], LEVELS),
    "struct": pa.StructArray.from_arrays([SECONDS, LEVELS], ["t", "level"]),
    "points": pa.array([[1, 2], None, [3, None]], pa.list_(pa.int8(), 2)),
    "no items": pa.array([[], None, []], pa.list_(pa.int8(), 0)),
    "map": pa.array([[("a", 1)], None, []], pa.map_(pa.string(), pa.timestamp("s"))),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["x.parquet", "x.feather", "x.arrows"])
def name(request):
    return request.param


def there_and_back(table, name, **options):
    return cn.convert(table.saveas(name, **options), "back.cln", **options)


@pytest.mark.parametrize("column", COLUMNS)
def test_types_come_back(name, column):
    table = cn.store(pa.table({column: COLUMNS[column]}, metadata={"by": b"\xff"}), "t.cln")
    back, expected = there_and_back(table, name, batch_size=2).arrow(), table.arrow()
    if pa.types.is_dictionary(expected[0].type):
        assert back.equals(expected, check_metadata=True)  # the categories too
    else:
        assert_same_arrow(back, expected)


def test_no_rows(name):
    table = cn.store(pa.table(COLUMNS), "t.cln")[:0]
    back = there_and_back(table, name)
    assert (len(back), back.schema) == (0, table.schema)


def test_numpy_dtypes_come_back(name):
    data = varied_columns(3000)
    data |= {"complex": np.arange(3000) * 1j, "grid": np.ones((3000, 2, 3), "f4"), "hours": np.zeros(3000, "M8[h]")}
    back = there_and_back(cn.store(data, "t.cln"), name, batch_size="64 kB").dict(masked=True)
    for column, values in data.items():
        assert_same(back[column], values)


def test_a_frame_comes_back(name):
    frame = pd.DataFrame(
        {"bins": pd.cut([1, 5, 99], [0, 2, 9]), "n": pd.array([1, None, 2]), 7: pd.Categorical([5, 9, 5], [9, 7, 5])},
        pd.date_range("2024-01-01", periods=3, freq="h", unit="s", name="at"),
    )
    assert_frame_equal(there_and_back(cn.store(frame, "t.cln"), name).frame(), frame)


def test_categories_that_grow(name):
    with cn.create("t.cln") as writer:
        for word in "ba":
            writer.write({"c": coded([0], pa.array([word]))})
            writer.commit()
    assert list(there_and_back(cn.open("t.cln"), name, batch_size=1)["c"]) == ["b", "a"]


def test_a_dotted_name_is_not_a_member(name):
    cn.store({"a": [{"b": 1}], "a.b": [2], "c": [3]}, "t.cln").saveas(name)
    assert cn.convert(name, "x.cln", columns=["c", "a.b"])[0] == {"c": 3, "a.b": 2}
    with pytest.raises(cn.ColumnNotFoundError, match=f"{name}: .*'z'"):
        cn.convert(name, "y.cln", columns=["z"])


def test_other_programs_read_the_files():
    table = cn.store({"x": [1, 2, 3], "s": ["a", None, "c"]}, "t.cln")
    assert pq.read_table(table.to_parquet("p", row_group_size=2, compression="gzip")).equals(table.arrow())
    stored = pq.read_metadata("p")
    assert (stored.num_row_groups, stored.row_group(0).column(0).compression) == (2, "GZIP")
    assert pa.ipc.open_file(table.to_feather("f", compression="zstd")).read_all().equals(table.arrow())


def test_a_stale_note_is_ignored():
    edited = pq.read_table(cn.store({"t": SECONDS}, "t.cln").saveas("a.parquet"))
    pq.write_table(edited.set_column(0, "t", pa.array(["a", "b", "c"])), "b.parquet")
    assert list(cn.convert("b.parquet")["t"]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
        pa.array([{}], pa.struct([])),
        pa.array([2**62], pa.timestamp("s")),
        pa.array([1], pa.date64()),
    ],
)
def test_what_parquet_cannot_hold_is_refused(values, tmp_path):
    with pytest.raises(cn.ColonnadeError, match=r"x\.parquet: column 'odd'.*Feather"):
        cn.store({"odd": values}, "t.cln").saveas("x.parquet")
    assert [path.name for path in tmp_path.iterdir()] == ["t.cln"]


def test_a_flipped_bit_in_parquet_is_found():
    path = cn.store({"x": np.arange(999)}, "t.cln").saveas("x.parquet", compression="none", use_dictionary=False)
    data = bytearray(path.read_bytes())
    data[4000] ^= 1
    path.write_bytes(data)
    with pytest.raises(cn.CorruptFileError, match=r"x\.parquet: .*checksum"):
        cn.convert(path)


def test_int96_columns_that_are_left_out_cost_no_precision():
    table = pa.table({"far": [dt.datetime(9999, 1, 1)], "fine": pa.array([1], pa.timestamp("ns"))})
    pq.write_table(table, "x.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert cn.convert("x.parquet", columns=["fine"]).arrow().equals(table.select(["fine"]))
