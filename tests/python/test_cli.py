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
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["trips.parquet", "empty.PQ", "2"]
    assert_same_arrow(cn.open("empty.cln").arrow(), TRIPS[:0])


def test_every_flag(capsys):
    Path("out").mkdir()
    Path("trips.parquet").rename("trips.dat")
    flags = "--format parquet --columns zone,fare --dtype fare=float32 --rename trips=rides --output-dir out"
    command = f"convert trips.dat {flags} --batch-size 2 --no-compact --max-workers auto".split()
    assert main([*command, "--dry-run"]) == 0
    assert capsys.readouterr().out == "would convert trips.dat -> out/rides.cln: 2 columns\n"
    assert not list(Path("out").iterdir())
    assert main(command) == 0
    assert list(cn.open("out/rides.cln").schema.items()) == [("zone", "string"), ("fare", "float32")]


def test_format_options_follow_their_annotations():
    options = "-O row-group-size=2 --write-option write_statistics=false -O data_page_version=2.0 --compression none"
    assert main(f"convert trips.parquet -o x.pq {options}".split()) == 0
    stored = pq.read_metadata("x.pq")
    first = stored.row_group(0).column(0)
    assert (stored.num_row_groups, first.is_stats_set, first.compression) == (2, False, "UNCOMPRESSED")


def test_a_warning_is_one_line(capsys):
    cn.store(TRIPS.drop_columns("at"), "part.cln")
    assert main(["convert", "trips.parquet", "part.cln", "-o", "all.cln", "--on-mismatch", "drop"]) == 0
    output = capsys.readouterr()
    assert output.err == "colonnade: warning: column 'at' is in trips.parquet but not in part.cln, so it is dropped\n"
    assert "6 rows, 2 columns" in output.out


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
        ("convert old.cln -o x.dat", "with --format"),
        ("convert old.cln", "Colonnade file already"),
        ("convert trips.parquet --compression zip", "compression must be"),
        ("convert trips.parquet -O sheet=1", "unknown option 'sheet'"),
        ("convert trips.parquet --batch-size lots", "not a size"),
        ("convert trips.parquet --dtype fare=int8", "column 'fare'"),
        ("convert trips.parquet old.cln -o x.cln --dry-run", "--on-mismatch drop"),
        ("convert trips.parquet -o old.cln", "--overwrite"),
        ("convert trips.parquet -o trips.parquet --overwrite --columns z", "no column 'z'"),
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


@pytest.mark.parametrize(
    "command", ["", "info", "convert a --dtype x", "convert a --max-workers 0", "convert a --on-mismatch pad"]
)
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
