"""A frame comes back equal."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import colonnade as cn

HOURS = pd.date_range("2024-03-31", periods=3, freq="h", tz="Europe/Oslo")

COLUMNS = {
    "int": np.array([1, -2, 3], "i2"),
    "float": [0.5, np.nan, -0.0],
    "half": np.array([0.5, np.nan, 2], "f2"),
    "bool": [True, False, True],
    "complex": [1j, 2, 3],
    "Int64": pd.array([2**62 + 1, None, 0], "Int64"),
    "UInt8 without nulls": pd.array([1, 2, 255], "UInt8"),
    "Float32": pd.array([1.5, None, 0], "Float32"),
    "boolean": pd.array([True, None, False], "boolean"),
    "text": ["a", None, ""],
    "python string": pd.array(["a", None, "nan"], "string[python]"),
    "arrow string": pd.array(["a", None, "nan"], "string[pyarrow]"),
    "object text": pd.Series(["a", None, ""], dtype=object),
    "object ints": pd.Series([2**63, None, 1], dtype=object),
    "object stamps": pd.Series([pd.Timestamp(1, tz="Asia/Baku"), None, None], dtype=object),
    "bytes": [b"\0", None, b""],
    "dates": [dt.date(1, 1, 1), None, dt.date(2024, 2, 29)],
    "times": [dt.time(1, 2, 3, 4), None, dt.time()],
    "decimals": [Decimal("1.10"), None, Decimal("-3.00")],
    "seconds": np.array([1, "NaT", 2**35], "M8[s]"),
    "durations": np.array([1, "NaT", -1], "m8[ns]"),
    "zoned": HOURS.as_unit("ms").insert(1, pd.NaT)[:3],
    "utc": HOURS.tz_convert("UTC"),
    "offset": HOURS.tz_convert("-02:30"),
    "ordered": pd.Categorical(["L", None, "S"], ["S", "M", "L"], ordered=True),
    "integer categories": pd.Categorical([5, 9, 5], [9, 7, 5]),
    "zoned categories": pd.Categorical(list(HOURS)),
    "no categories": pd.Categorical([None] * 3),
    "bins": pd.cut([1, 5, 99], [0, 2, 9]),
    "intervals": pd.arrays.IntervalArray.from_tuples([(0, 1), None, (2, 3)], closed="left"),
    "periods": pd.array(["2024-01", None, "1960-05"], "period[M]"),
    "arrow ints": pd.array([2**62 + 1, None, 0], pd.ArrowDtype(pa.int64())),
    "arrow lists": pd.array([[1], None, []], pd.ArrowDtype(pa.list_(pa.int8()))),
}
INDEXES = {
    "range": pd.RangeIndex(10, 4, -2),
    "named range": pd.RangeIndex(3, name="row"),
    "repeats": pd.Index([7, 7, 1]),
    "named like a column": pd.Index(["a", "b", None], name="x"),
    "named by a tuple": pd.Index([0.5, np.nan, 1], name=(1, "a")),
    "hours": HOURS,
    "periods": pd.period_range("2020", periods=3, freq="Q"),
    "categories": pd.CategoricalIndex(["b", "a", "b"]),
    "levels": pd.MultiIndex.from_arrays([["a", "a", "b"], list(HOURS), [1, 2, 3]], names=["k", None, "k"]),
}
LABELS = {
    "range": pd.RangeIndex(2),
    "floats": pd.Index([0.1, np.inf]),
    "mixed": pd.Index([1, "a"], name="kind"),
    "int and float": pd.Index([2**60 + 1, 0.5], dtype=object),
    "bools": pd.Index([True, False]),
    "named": pd.Index(["a", "b"], name="kind"),
    "times": pd.DatetimeIndex(HOURS[:2], freq=None),
    "dates": pd.Index([dt.date(2020, 1, 1), dt.date(2020, 1, 2)]),
    "levels": pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["outer", None]),
}


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("rows", [3, 0])
def test_dtypes(stored, name, rows):
    frame = pd.DataFrame({name: COLUMNS[name]})[:rows]
    table = stored(frame)
    assert table.columns == [name]
    assert_frame_equal(table.frame(), frame, check_exact=True)
    assert_frame_equal(table.frame(copy=False), frame, check_exact=True)


@pytest.mark.parametrize("name", INDEXES)
def test_indexes(stored, name):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}, INDEXES[name])
    table = stored(frame)
    assert_frame_equal(table.frame(), frame, check_index_type=True)
    assert_frame_equal(table[1:].frame(), frame[1:], check_index_type=True)
    assert_frame_equal(table[[2, 0, 0]].frame(), frame.iloc[[2, 0, 0]])
    assert_frame_equal(table[["y"]].frame(), frame[["y"]])
    assert_frame_equal(stored(table).frame(), frame)


@pytest.mark.parametrize("name", [name for name in INDEXES if name not in ("named by a tuple", "levels")] + ["pairs"])
def test_pyarrow_converted_indexes(stored, name):
    index = INDEXES.get(name, pd.MultiIndex.from_arrays([["a", "a", "b"], [1, 2, 3]], names=["k", None]))
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}, index)
    table = stored(pa.Table.from_pandas(frame))
    assert_frame_equal(table.frame(), frame, check_index_type=True, check_freq=False)  # pyarrow keeps no frequency
    for rows in slice(None, None, -2), [2, 0, 0]:
        assert_frame_equal(table[rows, ["y"]].frame(), frame.iloc[rows][["y"]], check_freq=False)


def test_pyarrow_converted_dtypes_labels_and_attrs(stored):
    names = ["UInt8 without nulls", "Float32", "arrow string", "arrow ints", "periods", "intervals", "ordered", "zoned"]
    frame = pd.DataFrame({number: COLUMNS[name] for number, name in enumerate(names)}).rename_axis(columns="place")
    frame.attrs = {"run": 7}
    result = stored(pa.Table.from_pandas(frame)).frame()
    assert_frame_equal(result, frame)
    assert result.attrs == frame.attrs


def test_pyarrow_converted_metadata_that_no_longer_holds(stored):
    source = pa.Table.from_pandas(pd.DataFrame({"x": [1, 2, 3]}, INDEXES["range"]))
    assert stored(source[1:]).frame().index.tolist() == [0, 1]
    assert stored({"x": [1]}, metadata={"pandas": "3.1"}).frame()["x"].tolist() == [1]


@pytest.mark.parametrize(
    "freq",
    [
        "2W-TUE",
        pd.DateOffset(months=2, days=1),
        pd.offsets.CustomBusinessDay(weekmask="Mon Wed", holidays=["2020-01-08"]),
        pd.offsets.BusinessHour(start="10:30", end="12:30"),
    ],
    ids=str,
)
def test_frequencies(stored, freq):
    frame = pd.DataFrame({"x": range(4)}, pd.date_range("2020-01-06 10:30", periods=4, freq=freq))
    assert_frame_equal(stored(frame).frame(), frame, check_freq=True)


@pytest.mark.parametrize("name", LABELS)
def test_labels(stored, name):
    frame = pd.DataFrame([[1, 2], [3, 4]], columns=LABELS[name])
    assert_frame_equal(stored(frame).frame(), frame)


def test_attrs_and_rows_without_columns(stored):
    frame = pd.DataFrame(index=range(4))
    frame.attrs = {"run": 7, "limits": (0.5, None), "nested": {1: [b"x"]}}
    table = stored(frame)
    assert (table.frame().shape, table.frame().attrs, table.metadata) == ((4, 0), frame.attrs, {})


def test_nan_is_not_null(stored):
    floats = pd.arrays.ArrowExtensionArray(pa.array([np.nan, None]))
    table = stored(pd.DataFrame({"plain": [np.nan, 1], "arrow": floats}))
    assert [column.null_count for column in table.arrow().columns] == [0, 1]


def test_nulls_get_nullable_dtypes(stored):
    expected = pd.DataFrame({"n": pd.array([2**53 + 1, None], "Int64"), "b": pd.array([None, True], "boolean")})
    assert_frame_equal(stored({"n": [2**53 + 1, None], "b": [None, True]}).frame(), expected, check_exact=True)


def test_a_frame_is_writable(stored):
    table = stored({"x": [1, 2], "n": [1, None], "t": HOURS[:2]})
    frame = table.frame()
    frame.iloc[0] = frame.iloc[1]
    assert (frame["x"].tolist(), table.frame()["x"].tolist()) == ([2, 2], [1, 2])


def test_series_and_arrays_in_a_dict(stored):
    columns = {name: pd.Series(values) for name, values in COLUMNS.items()}
    assert_frame_equal(stored(columns).frame(), pd.DataFrame(columns))
    assert_frame_equal(stored({name: series.array for name, series in columns.items()}).frame(), pd.DataFrame(columns))


@pytest.mark.parametrize("index", [pd.RangeIndex(6), pd.Index([5, 1, 2, 3, 4, 0]), HOURS.append(HOURS)])
def test_a_frame_in_slices(path, index):
    frame = pd.DataFrame({"x": range(6)}, index)
    with cn.create(path) as writer:
        for start in range(0, 6, 2):
            writer.write(frame[start : start + 2])
    assert_frame_equal(cn.open(path).frame(), frame)


def test_a_late_index_is_not_dropped(path):
    with cn.create(path) as writer:
        writer.write(pd.DataFrame({"x": [1]}))
        with pytest.raises(cn.InvalidArgumentError, match="reset_index"):
            writer.write(pd.DataFrame({"x": [2]}, ["key"]))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["e", "e"]), "'e' appears twice"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "'1' appears twice"),
        (pd.DataFrame({frozenset(): [1]}), "label"),
        (pd.DataFrame({"s": pd.arrays.SparseArray([1])}), "'s'.*Sparse"),
    ],
)
def test_refused_frames(path, frame, message):
    with pytest.raises(cn.ColonnadeError, match=message):
        cn.store(frame, path)


@pytest.mark.parametrize("note", ["{", "[]", '{"index": 3}', '{"labels": {"x": {"eval": "1"}}}'])
def test_malformed_layout(stored, note):
    table = stored(pa.table({"x": [1]}, metadata={"colonnade:pandas": note}))
    with pytest.raises(cn.CorruptFileError, match="pandas metadata"):
        table.frame()
