"""No value of a CSV file is misread."""

import datetime as dt

import numpy as np
import pytest
from support import assert_same, random_bits

import colonnade as cn
from colonnade.cli import main
from colonnade.interop import csv


@pytest.fixture
def convert(path):
    def run(content):
        path.with_suffix(".csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return cn.open(path) if main(["convert", str(path.with_suffix(".csv"))]) == 0 else None

    return run


@pytest.mark.parametrize(
    ("cells", "type", "expected"),
    [
        (["4611686018427387905", "", "-3"], "int64", [2**62 + 1, None, -3]),
        (["18446744073709551614", "0"], "uint64", [2**64 - 2, 0]),
        (["1", "2.5", "-1e-3", "inf"], "float64", [1, 2.5, -0.001, np.inf]),
        (["TRUE", "false", "True"], "bool", [True, False, True]),
        (["2020-02-29", ""], "date32", [dt.date(2020, 2, 29), None]),
        (["9999-01-02 03:04", "2020-01-02T03:04:05.5"], "timestamp[us]", None),
        (["2020-01-02 03:04:05.123456789"], "timestamp[ns]", None),
        (["2020-01-02T03:04:05Z", "2020-01-02T03:04:05+02:00"], "timestamp[us, UTC]", None),
        (['""', "", "NA", '"a,""b""\nc"'], "string", ["", None, "NA", 'a,"b"\nc']),
        (["", ""], "string", [None, None]),
    ],
)
def test_types(convert, cells, type, expected):
    column = convert("x\n" + "".join(f"{cell}\n" for cell in cells))["x"]
    assert column.type == type
    if expected is None:
        assert np.array_equal(column.array(), [np.datetime64(_in_utc(cell)) for cell in cells])
    else:
        assert column.arrow().to_pylist() == expected


def _in_utc(cell):
    return cell.removesuffix("Z").replace("03:04:05+02:00", "01:04:05")


@pytest.mark.parametrize(
    "cells",
    [
        ["0071", "12"],
        ["01.5", "2"],
        ["+4712345678"],
        ["0x2A"],
        ["18446744073709551616", "1"],
        ["9223372036854775808", "-1"],
        ["9007199254740995", "0.5"],
        ["123456789012345678901.25"],
        ["1e999"],
        ["1e-999"],
        ["1", "true"],
        ["2021-02-29"],
        ["03/04/2021"],
        ["9999-01-01 00:00:00.123456789"],
        ["2020-01-01 00:00:00Z", "2020-01-01 00:00:00"],
    ],
    ids=str,
)
def test_what_no_type_holds_stays_text(convert, cells):
    assert convert("\n".join(["x", *cells]))["x"].array().tolist() == cells


@pytest.mark.parametrize("spelling", ["{!r}", "{:.17g}", "{:.18e}"])
def test_doubles_keep_their_bits(convert, spelling):
    values = random_bits(np.random.default_rng(0), "f8", 500)
    values = np.append(values[np.isfinite(values)], [-0.0, 5e-324, 0.1 + 0.2])
    assert_same(convert("\n".join(["x", *map(spelling.format, values.tolist())]))["x"].array(), values)


def test_late_values_decide_the_type(convert, monkeypatch):
    monkeypatch.setattr(csv, "_BLOCK_BYTES", 1000)
    table = convert("fraction,word,late,big\n" + "1,2,,9007199254740993\n" * 2000 + "0.25,oops,7,0.5\n")
    assert table.schema == {"fraction": "float64", "word": "string", "late": "int64", "big": "string"}
    assert len(table) == 2001
    assert table.arrow()[-1:].to_pylist() == [{"fraction": 0.25, "word": "oops", "late": 7, "big": "0.5"}]


@pytest.mark.parametrize("content", ["\ufeffa,b\n1,x\n", "a,b\r\n1,x\r\n", "a,b\n\n1,x", '"a","b"\n"1","x"\n'])
def test_forms_of_one_table(convert, content):
    assert convert(content).arrow().to_pydict() == {"a": [1], "b": ["x"]}


def test_header_alone(convert):
    assert convert("a,b\n").arrow().to_pydict() == {"a": [], "b": []}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Empty"),
        ("a,b\n1,2\n3\n", "#3"),
        ("a,a\n1,2\n", "'a' appears twice"),
        ("a;b\n1;2\n", "commas"),
        ("1,2.5\n3,4\n", "header"),
        ('a,b\n1,"open\n2,x\n', "never closed"),
        (b"a\ncaf\xe9\n", "UTF8"),
        (b"caf\xe9\n1\n", "utf-8"),
    ],
)
def test_unclean_files_are_refused(convert, capsys, content, message):
    assert convert(content) is None
    assert message in capsys.readouterr().err
