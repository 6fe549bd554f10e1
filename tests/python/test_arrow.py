"""Arrow data, from pyarrow, Polars and Colonnade itself."""

import datetime as dt
import itertools
import json
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, assert_same_arrow

import colonnade as cn
from colonnade.cli import main

UNITS = ["s", "ms", "us", "ns"]
NUMBERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)] + ["float32", "float64"]
COUNTS, WORDS = [0, 100, None, 7, 7], ["", "ünï", None, "a\0", "longer than twelve bytes"]
AMOUNTS = [Decimal("-1.25"), None, Decimal("9999999.99"), Decimal(0), Decimal("0.01")]
SAMPLES = [
    *((name, COUNTS) for name in NUMBERS),
    *((pa.timestamp(unit, zone), COUNTS) for unit in UNITS for zone in (None, "America/Lima")),
    *((pa.duration(unit), COUNTS) for unit in UNITS),
    *((name, COUNTS) for name in ("date32", "time32[s]", "time32[ms]", "time64[us]", "time64[ns]")),
    *((name, WORDS) for name in ("string", "large_string", "string_view", "binary", "large_binary", "binary_view")),
    *((make(9, 2), AMOUNTS) for make in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)),
    ("null", [None] * 5),
    ("bool", [True, None, False, True, True]),
    ("float16", [np.float16(0.25), None, np.float16(-0.0), np.float16("nan"), np.float16(65504)]),
    ("date64", [0, None, 86_400_000, -86_400_000, 0]),
    (pa.binary(2), [b"a\0", None, b"\0\0", b"zz", b"zz"]),
    (pa.month_day_nano_interval(), [(1, 2, 3), None, (-1, 0, 2**62), (0, 0, 0), (0, 0, 0)]),
    (pa.dictionary(pa.int8(), pa.string(), ordered=True), WORDS),
    (pa.dictionary(pa.uint32(), pa.int64()), COUNTS),
    (pa.list_(pa.int32()), [[1, None], None, [], [2], [3, 4, 5]]),
    (pa.list_(pa.int8(), 2), [[1, None], None, [0, 0], [2, 3], [4, 5]]),
    (pa.struct({"a": pa.int8(), "b": pa.string()}), [{"a": 1, "b": None}, None, *[{"a": None, "b": "x"}] * 3]),
    (pa.map_(pa.string(), pa.int8()), [[("k", 1)], None, [], [("a", None), ("b", 2)], []]),
]


def every_type(repeats):
    return pa.table({str(type): pa.array(values * repeats, type) for type, values in SAMPLES})


@pytest.mark.parametrize("repeats", [0, 1, 900])
def test_every_type(stored, repeats):
    source = every_type(repeats)
    table = stored(source)
    assert_same_arrow(table.arrow(), source)
    assert_same_arrow(stored(table).to("arrow"), source)
    assert pa.schema(table) == source.schema


@given(cuts=st.lists(st.integers(0, 100), min_size=2, max_size=5).map(sorted))
def test_sliced_and_chunked_input(stored, cuts):
    whole = every_type(20)
    source = pa.concat_tables([whole[start:end] for start, end in itertools.pairwise(cuts)])
    assert_same_arrow(stored(source).arrow(), source)
    assert_same_arrow(stored({name: source[name] for name in source.column_names}).arrow(), source)


@pytest.mark.parametrize("repeats", [0, 2])
def test_every_type_reaches_numpy_and_pandas_with_its_nulls(stored, repeats):
    source = every_type(repeats)
    table = stored(source)
    frame = table.frame()
    samples = {str(type): values for type, values in SAMPLES}
    for name, values in table.dict(masked=True).items():
        nulls = [value is None for value in samples[name] * repeats]
        mask = np.ma.getmaskarray(values["months"] if values.dtype.names else values)
        assert (mask.all(axis=1) if mask.ndim == 2 else mask).tolist() == nulls, name
        assert name == "float16" or frame[name].isna().tolist() == nulls, name


def test_every_type_can_be_described(path, capsys):
    source = every_type(1)
    cn.store(source, path)
    assert len(str(cn.info(path)).splitlines()) == 2 + source.num_columns
    assert main(["info", str(path), "--json"]) == 0
    columns = json.loads(capsys.readouterr().out)["columns"]
    assert [column["nulls"] for column in columns] == [column.null_count for column in source.columns]


def test_numpy_forms_of_arrow_types(stored):
    source = {
        "day": pa.array([dt.date(1969, 12, 31), None]),
        "clock": pa.array([61, None], pa.time32("s")),
        "zoned": pa.array([5, None], pa.timestamp("ms", "Asia/Kolkata")),
        "label": pa.array([None, "b"]).dictionary_encode(),
        "code": pa.array([b"a\0", None], pa.binary(2)),
    }
    result = stored(source).dict()
    assert_same(result["day"], np.array(["1969-12-31", "NaT"], "M8[D]"))
    assert_same(result["clock"], np.array([61, "NaT"], "m8[s]"))
    assert_same(result["zoned"], np.array([5, "NaT"], "M8[ms]"))
    assert result["label"].tolist() == [None, "b"]
    assert result["code"].tolist() == [b"a\0", None]


def test_dictionaries_that_differ_repeat_or_hold_null(stored):
    pieces = [([0, 1, 2, None], ["a", None, "a"]), ([1, 0], ["a", "z"])]
    column = pa.chunked_array(
        [pa.DictionaryArray.from_arrays(pa.array(codes, "int8"), words) for codes, words in pieces]
    )
    expected = ["a", None, "a", None, "z", "a"]
    table = stored(pa.table({"x": column}))
    assert table["x"].arrow().to_pylist() == table["x"].array().tolist() == expected
    assert table.frame()["x"].cat.add_categories("-").fillna("-").tolist() == [word or "-" for word in expected]


def test_metadata_and_nullability(stored):
    schema = pa.schema([pa.field("x", pa.int8(), False, {"unit": "m"})], {b"raw": b"\xff\0", b"by": b"me"})
    source = pa.table([[1]], schema=schema)
    table = stored(source)
    assert_same_arrow(table.arrow(), source)
    assert (table.metadata, table["x"].metadata) == ({"raw": b"\xff\0", "by": "me"}, {"unit": "m"})


def test_polars_in_and_out(stored):
    frame = pl.DataFrame(
        {
            "n": [1, None, 2**62 + 1],
            "f": [float("nan"), None, -0.0],
            "s": ["a", None, "longer than twelve bytes"],
            "e": pl.Series(["hi", None, "lo"], dtype=pl.Enum(["lo", "mid", "hi"])),
            "t": pl.Series([1, 2, None], dtype=pl.Datetime("ns", "Europe/Oslo")),
        }
    )
    table = stored(frame)
    result = pl.DataFrame(table)
    assert result.schema == frame.schema
    assert result.equals(frame)
    assert pl.Series(table["n"]).to_list() == stored({"n": frame["n"]})["n"].arrow().to_pylist() == frame["n"].to_list()


def test_a_column_speaks_the_capsule_interface(stored):
    column = stored({"x": [1, None]})["x"]
    assert pa.field(column) == pa.field("x", pa.int64())
    assert pa.array(column).to_pylist() == pa.chunked_array(column).to_pylist() == [1, None]
    assert stored({"y": column}).arrow().to_pydict() == {"y": [1, None]}


def test_a_stream_may_reuse_its_buffers(stored):
    def batches(values):
        for number in range(3):
            values[:] = number
            yield pa.record_batch({"x": values})

    stream = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches(np.empty(2, "i8")))
    assert stored(stream)["x"].array().tolist() == [0, 0, 1, 1, 2, 2]


def test_types_that_cannot_be_stored_are_named(path):
    union = pa.UnionArray.from_sparse(pa.array([0], "int8"), [pa.array([1])])
    for data in pa.table({"culprit": union}), {"culprit": union}:
        with pytest.raises(cn.UnsupportedTypeError, match="culprit"):
            cn.store(data, path)
