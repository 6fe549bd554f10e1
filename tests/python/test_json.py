"""JSON and JSON Lines, in and out."""

import datetime as dt
import json
import math
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import colonnade as cn
from colonnade.errors import ColumnNotFoundError, InvalidArgumentError, UnsupportedTypeError
from colonnade.interop.formats import json as json_format


@pytest.fixture
def load(tmp_path):
    def load(text, name="in.json", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return cn.convert(tmp_path / name, tmp_path / "in.cln", overwrite=True, **options).arrow()

    return load


@pytest.fixture
def dump(tmp_path):
    def dump(table, name="out.json", **options):
        cn.store(table, tmp_path / "out.cln", overwrite=True)
        cn.convert(tmp_path / "out.cln", tmp_path / name, overwrite=True, **options)
        return (tmp_path / name).read_text(encoding="utf-8")

    return dump


def column(*values):
    return "".join(f'{{"a":{value}}}\n' for value in values)


@pytest.mark.parametrize("batch_size", ["1 B", "32 MiB"])
@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([1] * 200 + [2.7], pa.float64(), [1.0] * 200 + [2.7]),
        ([2**53 + 1, "null"], pa.int64(), [2**53 + 1, None]),
        ([0, 2**64 - 1], pa.uint64(), [0, 2**64 - 1]),
        ([-1, 2**63], pa.decimal128(38, 0), [-1, 2**63]),
        ([0.5, 2**53 + 1], pa.decimal128(38, 1), [Decimal("0.5"), 2**53 + 1]),
        (["0.12345678901234567891"], pa.decimal128(38, 20), [Decimal("0.12345678901234567891")]),
        (["0.10000000000000001", "4.9406564584124654e-324"], pa.float64(), [0.1, 5e-324]),
        (['"007"', '""', "null"], pa.string(), ["007", "", None]),
        (["true", "null"], pa.bool_(), [True, None]),
        (['"2024-02-28"', '"2024-02-30"'], pa.string(), ["2024-02-28", "2024-02-30"]),
        (['"2024-02-29"', "null"], pa.date32(), [dt.date(2024, 2, 29), None]),
        (["[]", "[null]", "[1]", "[0.5]"], pa.list_(pa.float64()), [[], [None], [1.0], [0.5]]),
        (["{}", "null", '{"b":1}'], pa.struct({"b": pa.int64()}), [{"b": None}, None, {"b": 1}]),
    ],
)
def test_the_type_holds_every_value(load, values, kind, expected, batch_size):
    read = load(column(*values), "in.jsonl", batch_size=batch_size)["a"]
    assert (read.type, read.to_pylist()) == (kind, expected)


def test_a_late_key_is_kept(load):
    assert load(column(*[1] * 200) + '{"a":2,"b":5}', batch_size="64 B")["b"].to_pylist() == [None] * 200 + [5]


def test_a_name_decides_no_type(load):
    assert load('[{"run_time":1700000000}]').equals(pa.table({"run_time": [1700000000]}))


def test_encodings(load):
    assert load(b'\xef\xbb\xbf{"v":2}').to_pylist() == [{"v": 2}]
    assert load('{"v":"é"}'.encode("cp1252"), encoding="cp1252").to_pylist() == [{"v": "é"}]


@pytest.mark.parametrize("size", [1, 7, 50, 1000])
@pytest.mark.parametrize("indent", [None, 2])
def test_pieces_may_end_anywhere(load, size, indent):
    rows = [{"s": '"},{"\n\u2028😀' * i, "n": [{"x": i}, {"x": -1.5e-7}]} for i in range(12)]
    for text in json.dumps(rows, indent=indent), "\r\n\r\n".join(json.dumps(row, indent=indent) for row in rows):
        assert load(text, batch_size=f"{size} B").to_pylist() == rows


def test_floats_keep_their_bits(load, dump):
    special = [4.7e-12, 0.30000000000000004, 5e-324, 1.7976931348623157e308, -0.0, 2.0, 1e15, 1e22, 2.0**60]
    random = np.random.default_rng(0).integers(0, 2**64, 5000, np.uint64).view(float).tolist()
    values = [*special, math.nan, math.inf, -math.inf, None, *random]
    text = dump({"a": pa.array(values)})
    assert text.startswith('[\n{"a":4.7e-12},\n{"a":0.30000000000000004},')
    assert repr(load(text)["a"].to_pylist()) == repr(values) == repr([row["a"] for row in json.loads(text)])


TABLE = pa.table(
    {
        "int": [-(2**63), None, 2**63 - 1],
        "whole": [1.0, 2.0, None],
        'te"xt': ['\\"\0\x1f\n😀', "", None],
        "ns": pa.array([-1, 1_700_000_000_123_456_789, None], pa.timestamp("ns", "-03:30")),
        "ends": pa.array([1 - 2**63, 2**63 - 1, None], pa.timestamp("ns")),
        "far": pa.array([dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31), None], pa.timestamp("us")),
        "day": [dt.date(1969, 12, 31), None, dt.date(2024, 2, 29)],
        "clock": pa.array([1, 86399_999_999_999, None], pa.time64("ns")),
        "span": pa.array([-1, 2**63 - 1, None], pa.duration("ns")),
        "money": pa.array([Decimal("99999999999999.99"), Decimal("0.01"), None], pa.decimal128(38, 4)),
        "nested": [[{"on": dt.date(2020, 1, 1), "v": [1, None]}, None], [], None],
        "nothing": pa.nulls(3),
    }
)


@pytest.mark.parametrize("orient", ["records", "split", "table", "index", "columns", "values", "lines"])
def test_every_layout_comes_back(load, dump, orient):
    name, options = ("a.jsonl", {}) if orient == "lines" else ("a.json", {"orient": orient})
    back = load(dump(TABLE, name, batch_size=2, **options), name)
    assert back.equals(TABLE.rename_columns(list(map(str, range(TABLE.num_columns)))) if orient == "values" else TABLE)


@pytest.mark.parametrize("digits", ["99999999999999.99", "0.9007199254740993", "9007199254740993.5"])
def test_decimals_just_beyond_a_float(load, dump, digits):
    assert load(dump(pa.table({"a": [Decimal(digits)]})))["a"].to_pylist() == [Decimal(digits)]


def test_a_named_zone_keeps_its_instants(load, dump):
    times = pa.array([1_700_000_000, 1_690_000_000, -4_000_000_000], pa.timestamp("s", "Europe/Paris"))
    text = dump(pa.table({"t": times}))
    assert "2023-11-14T23:13:20+01:00" in text
    assert load(text)["t"].chunk(0).equals(times.cast(pa.timestamp("s", "UTC")))


@pytest.mark.parametrize("rows", [0, 2])
def test_the_table_layout_keeps_types(load, dump, rows):
    table = pa.table(
        {
            "narrow": pa.array([0.1, None], pa.float32()),
            "text": ["2024-01-01", None],
            "zoned": pa.array([0, 1], pa.timestamp("ms", "Asia/Tokyo")),
            "kind": pa.array(["b", "a"]).dictionary_encode(),
            "pair": pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2)),
        }
    ).slice(0, rows)
    back = load(dump(table, orient="table"))
    assert (back.schema, back.to_pylist()) == (table.schema, table.to_pylist())


@pytest.mark.parametrize("orient", ["records", "split", "table", "index", "columns"])
def test_pandas_agrees(load, dump, tmp_path, orient):
    frame = pd.DataFrame({"a": [1, 2], "b": [0.5, 1.5], "c": ["x", "y"]})
    assert load(frame.to_json(orient=orient)).to_pydict() == frame.to_dict("list")
    dump(frame, orient=orient)
    assert pd.read_json(tmp_path / "out.json", orient=orient).to_dict("list") == frame.to_dict("list")
    if orient != "records":
        labelled = load(frame.set_axis(["p", "q"]).to_json(orient=orient), orient=orient)
        assert labelled["index"].to_pylist() == ["p", "q"]


def test_options(load):
    assert load('[["a","b"],[1,"x"]]', header=True).to_pylist() == [{"a": 1, "b": "x"}]
    assert load('{"a":[1,2]}', orient="columns").to_pydict() == {"a": [1, 2]}
    assert load('[{"a":1,"b":1},{"a":"x","b":2}]', columns=["b"]).to_pydict() == {"b": [1, 2]}
    assert load(column(1, '"x"', "[1e400]"), dtypes={"a": "str"})["a"].to_pylist() == ["1", "x", "[1e400]"]
    assert load(column(10**80, "NaN"), dtypes={"a": "float64"})["a"][0].as_py() == 1e80
    with pytest.raises(ColumnNotFoundError, match="'b'"):
        load(column(1), columns=["b"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a":1},\n{"a":{"k":1,"k":2}},{}]', "line 2: the key 'k' appears twice"),
        ('{"a":1}\n{"a":1,}\n{"a":1}\n', "line 2: this is not valid JSON"),
        ('{"a":1}\n{"a":1\n"b":2}\n', "line 3: this is not valid JSON"),
        ('[{"a":1},\n{"a":2}', "line 2: the file ends inside the array"),
        ('[{"a":1},]', "line 1: this is not valid JSON"),
        ("", "the file is empty"),
        ('[["a"],[1]]', "header=True"),
        ("[1]\n[2]", "row 1 is 1, not an object"),
        ("[[1]]\n[[2]]", "line 2: more follows.*lines=True"),
        ("[[1],[1,2]]", "row 2 has 2 values for 1 columns"),
        (column(1.5, "true"), "column 'a' has true in row 2.*dtypes="),
        (column("1e400"), "column 'a': no type holds"),
        (column("1e-400"), "column 'a': no type holds"),
        (column('"\\ud800"'), "column 'a'.*surrogate"),
        ('{"a":{"x":1}}', "orient='columns'.*'index'"),
        (b'{"a":1}\n{"a":"\xe9"}', "line 2 is not utf-8 text; pass encoding="),
    ],
)
def test_bad_input_is_explained(load, text, message):
    with pytest.raises(InvalidArgumentError, match=message):
        load(text)


def test_what_json_cannot_hold_is_refused(dump, tmp_path):
    with pytest.raises(UnsupportedTypeError, match="column 'a': JSON cannot hold binary"):
        dump(pa.table({"a": [[b"x"]]}))
    with pytest.raises(InvalidArgumentError, match=r"column 'a'.*9999"):
        dump(pa.table({"a": pa.array([2**40], pa.timestamp("s"))}))
    with pytest.raises(InvalidArgumentError, match="orient='table'"):
        dump(TABLE.slice(0, 0))
    assert not (tmp_path / "out.json").exists()
    assert json.loads(dump(TABLE.slice(0, 0), orient="records")) == []


@pytest.mark.parametrize(("start", "separator", "end"), [("[", ",", "]"), ("", "\n", "")])
def test_records_stream(tmp_path, start, separator, end):
    (tmp_path / "a.json").write_text(start + separator.join([json.dumps({"a": "x" * 4000})] * 10_000) + end)
    tracemalloc.start()
    try:
        rows = sum(count for _, count in json_format.read(str(tmp_path / "a.json"), None, "32 MiB").batches)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert rows == 10_000
    assert peak < 16 << 20


@pytest.mark.parametrize("usual", ["1", "0.5", '"x"', '"2024-01-01"', "true", "null"])
def test_a_surprise_deep_in_flat_records_is_read_as_at_the_start(load, usual):
    """The first piece goes through the standard parser, and later ones through pyarrow's."""

    def outcome(text, size):
        try:
            table = load(text, "in.jsonl", batch_size=size)
        except InvalidArgumentError as error:
            return str(error)
        return table.schema, repr(table.to_pylist())

    numbers = ["2.5", "2.0", "-0", "-1", "NaN", "-Infinity", "1e400", "1e-400", 2**53 + 1, 2**63, 10**30]
    others = ['"7"', '"\\udc00"', '"\\u0000"', "false", "[1]", "{}", '1,"b":2', f'{usual},"a":{usual}']
    for surprise in [*numbers, *others]:
        text = column(*[usual] * 30, surprise, *[usual] * 30)
        assert outcome(text, "100 B") == outcome(text, "1 MB"), surprise


def test_a_long_number_may_name_a_column(load):
    assert load("[[1.00000000000000000001], [2]]", header=True).column_names == ["1.00000000000000000001"]


def test_rounding_reaches_the_greatest_float(load):
    table = load('[{"a": 0}, {"a": 1.7976931348623157000e308}]', dtypes={"a": "float64"})
    assert table["a"].to_pylist() == [0, np.finfo("f8").max]


def test_an_exponent_beyond_any_type_is_named(load):
    with pytest.raises(InvalidArgumentError, match="line 1: a number's exponent is out of range"):
        load('[{"a": 1e999999999999999999999}]')
