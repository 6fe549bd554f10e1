"""The command line."""

import datetime as dt
import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import assert_same_arrow

import colonnade as cn
from colonnade.cli import main

TRIPS = pa.table(
    {"fare": [7.5, None, np.inf], "at": pa.array([1, 2, None], pa.timestamp("us", "UTC")), "zone": ["a", "", None]},
    metadata={"city": "Bergen"},
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(TRIPS, "trips.parquet", row_group_size=2)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_convert(capsys, compression):
    assert main(["convert", "trips.parquet", "--compression", compression]) == 0
    output = capsys.readouterr()
    assert output.err == ""
    assert output.out.startswith("trips.parquet (")
    assert "-> trips.cln (" in output.out
    assert_same_arrow(cn.open("trips.cln").arrow(), TRIPS)


def test_convert_several_and_empty(capsys):
    pq.write_table(TRIPS[:0], "empty.PQ")
    assert main(["convert", "trips.parquet", "empty.PQ"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2
    assert_same_arrow(cn.open("empty.cln").arrow(), TRIPS[:0])


def test_uncompressed_output_is_in_one_piece():
    pq.write_table(pa.table({"x": np.arange(1_100_000, dtype="i4")}), "long.parquet", use_dictionary=False)
    assert main(["convert", "long.parquet", "--compression", "none"]) == 0
    assert np.array_equal(cn.open("long.cln")["x"].array(copy=False), np.arange(1_100_000))


def test_far_int96_times_do_not_wrap():
    far = dt.datetime(9999, 12, 31, 1, 2, 3, 4)
    for columns in {"t": [far, None]}, {"t": [[far]]}, {"t": pa.array([1], pa.timestamp("ns"))}:
        pq.write_table(pa.table(columns), "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
        assert main(["convert", "spark.parquet", "--overwrite"]) == 0
        assert cn.open("spark.cln").arrow().to_pydict() == pa.table(columns).to_pydict()


def test_progress_shows_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["convert", "trips.parquet"]) == 0
    assert "%|" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert absent.csv", "absent.csv: No such file"),
        ("convert trips.parquet absent.csv", "absent.csv: No such file"),
        ("convert old.cln -o x.cln", "unknown format"),
        ("convert trips.parquet -o old.cln", "--overwrite"),
        ("convert trips.parquet -o trips.parquet --overwrite", "must end in .cln"),
        ("convert trips.parquet -o absent/x.cln", "No such file"),
        ("convert trips.parquet trips.csv --overwrite", "would both become"),
        ("convert junk.parquet -o old.cln --overwrite", "junk.parquet: "),
        ("convert trips.csv -o old.cln --overwrite", "trips.csv: "),
        ("info trips.parquet", "not a Colonnade file"),
        ("verify absent.cln", "absent.cln: No such file"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(capsys, command, message):
    cn.store({"x": [1]}, "old.cln")
    Path("junk.parquet").write_bytes(b"PAR1 junk")
    Path("trips.csv").write_text('a,b\n1,2\n"\x1b[2J\n",4,5\n')
    before = files()
    assert main(command.split()) == 1
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err.startswith("colonnade: ")
    assert output.err[:-1].isprintable()
    assert message in output.err
    assert files() == before


@pytest.mark.parametrize("command", ["", "info", "convert a.csv --compression zip", "convert a.csv b.csv -o c.cln"])
def test_bad_usage(command):
    with pytest.raises(SystemExit) as caught:
        main(command.split())
    assert caught.value.code == 2


def test_info_escapes_the_files_text(capsys):
    cn.store({"na\x1bme": ["\x07bell", "line\nbreak\u202e"]}, "t.cln", metadata={"\x9b": "\r"})
    assert main(["info", "t.cln"]) == 0
    lines = capsys.readouterr().out.split("\n")
    assert all(line.isprintable() for line in lines)
    assert lines[0].startswith("t.cln: 2 rows, 1 column")
    assert lines[3].startswith(r"na\x1bme")


def test_info_as_json(capsys):
    cn.store(TRIPS, "t.cln")
    assert main(["info", "t.cln", "--json"]) == 0
    report = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert (report["num_rows"], report["metadata"]) == (3, {"city": "Bergen"})
    assert [(column["name"], column["nulls"], column["min"], column["max"]) for column in report["columns"][:2]] == [
        ("fare", 1, 7.5, "inf"),
        ("at", 1, "1970-01-01T00:00:00.000001", "1970-01-01T00:00:00.000002"),
    ]


def test_verify_goes_on_after_a_bad_file(capsys):
    cn.store(TRIPS, "good.cln")
    Path("bad.cln").write_bytes(Path("good.cln").read_bytes()[:-1])
    assert main(["verify", "bad.cln", "good.cln"]) == 1
    output = capsys.readouterr()
    assert output.out == "good.cln: ok\n"
    assert "bad.cln" in output.err
