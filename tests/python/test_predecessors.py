"""CemirCol's and colstore's files, both ways against the real packages, and CemirCol's API."""

import json
import struct
import subprocess
import sys
import zlib

import cemircol
import colstore
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import colonnade as cn
from colonnade.cemircol import CemircolReader, CemircolWriter, from_csv, from_parquet

NUMBERS = {"z": np.arange(40_000) ** 2 - 2**62, "a": np.r_[np.nan, -0.0, np.random.default_rng(0).normal(size=39_998)]}
TYPES = {
    "flag": np.array([True, False, True]),
    "é/x": np.array([1.5, np.nan, -0.0]),
    **{kind: np.array([0, 1, 100], kind) for kind in ("i1", "u2", "i4", "u8", "f2", "f4")},
    **{kind: np.array([-5, "NaT", 7], kind) for kind in ("M8[ns]", "M8[D]", "M8[m]", "M8[M]", "M8[10ms]", "m8[h]")},
    "text": np.array(["", "añb", "😀"], "U5"),
    "bytes": np.array([b"a\0b", b"", b"\xff"]),
}


def same(actual, expected):
    assert list(actual) == list(expected)
    for name, values in expected.items():
        assert (actual[name].dtype, actual[name].tobytes()) == (values.dtype, values.tobytes()), name


def test_reads_what_cemircol_wrote(tmp_path):
    path = tmp_path / "named.oddly"
    cemircol.CemircolWriter.write(str(path), {name: values.tolist() for name, values in NUMBERS.items()})
    table = cn.open(path)
    same(table.dict(), NUMBERS)
    same(table[[39_999, 3]].dict(), {name: values[[39_999, 3]] for name, values in NUMBERS.items()})
    assert len(table.where("a > 1")) == (NUMBERS["a"] > 1).sum()
    table["z"].array()[:] = 0
    assert table["z"].array()[1] == NUMBERS["z"][1]


def test_cemircol_reads_what_we_wrote(tmp_path):
    cn.store(NUMBERS, tmp_path / "t.cln")
    cn.convert(tmp_path / "t.cln", tmp_path / "t.cemir")
    reader = cemircol.CemircolReader(str(tmp_path / "t.cemir"))
    same({name: reader.query(name) for name in NUMBERS}, NUMBERS)
    same(cn.convert(tmp_path / "t.cemir", tmp_path / "back.cln").dict(), NUMBERS)


def old_cemir(path, rows, **changes):
    block = zlib.compress(struct.pack("<3q", 1, -2, 3))
    column = {"offset": 4, "compressed_length": len(block), "uncompressed_length": 8 * rows, "data_type": "int64"}
    footer = json.dumps({"num_rows": rows, "columns": {"x": {**column, **changes}}}).encode()
    path.write_bytes(b"CEM1" + block + footer + struct.pack("<Q", len(footer)) + b"CEM1")
    return path


def test_zlib_cemir(tmp_path):
    assert cn.open(old_cemir(tmp_path / "t.cemir", 3))["x"].array().tolist() == [1, -2, 3]


@pytest.mark.parametrize(("rows", "changes"), [(4, {}), (2**40, {}), (3, {"offset": 999}), (3, {"offset": -1})])
def test_damaged_cemir(tmp_path, rows, changes):
    with pytest.raises(cn.CorruptFileError):
        cn.open(old_cemir(tmp_path / "t.cemir", rows, **changes)).dict()


def test_reads_what_colstore_wrote(tmp_path):
    colstore.store(TYPES, tmp_path / "one.cstore", show_progress=False, statistics=True)
    same(cn.open(tmp_path / "one.cstore").dict(), TYPES)
    with colstore.create(tmp_path / "two.cstore") as writer:
        writer.write(TYPES)
        writer.write(TYPES)
    table = cn.open(tmp_path / "two.cstore")
    same(table[2:5].dict(), {name: values[[2, 0, 1]] for name, values in TYPES.items()})
    assert table.where("text == 'añb'")["M8[ns]"].arrow().null_count == 2


def test_a_cstore_column_is_a_view(tmp_path):
    colstore.store(NUMBERS, tmp_path / "t.cstore", show_progress=False)
    assert cn.open(tmp_path / "t.cstore")["a"].array(copy=False).tobytes() == NUMBERS["a"].tobytes()


@pytest.mark.parametrize("rows", [0, 3])
def test_colstore_reads_what_we_wrote(tmp_path, rows):
    data = {name: values[:rows] for name, values in TYPES.items()}
    cn.store(data, tmp_path / "t.cln")
    same(cn.convert(tmp_path / "t.cln", tmp_path / "t.cstore").dict(), data)
    same(colstore.open(tmp_path / "t.cstore").dict(), data)


def test_every_cut_or_flip_of_a_cstore_header_is_noticed_or_harmless(tmp_path):
    path = tmp_path / "t.cstore"
    colstore.store({"x": np.arange(3)}, path, show_progress=False)
    whole = path.read_bytes()
    for at in range(len(whole) - 24):
        for number, damaged in enumerate((whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])):
            (copy := tmp_path / f"{at}-{number}").write_bytes(damaged)
            try:
                result = cn.open(copy).dict()
            except cn.ColonnadeError:
                continue
            same(result, {"x": np.arange(3)})


def test_older_cstore_layouts_are_named(tmp_path):
    counters, manifest = struct.pack("<2q", 1, 0), b'{"n_rows": 0, "columns": []}'
    layouts = {
        "32-byte counters": counters + struct.pack("<I", zlib.crc32(counters)) + bytes(64),
        "flat": struct.pack("<Q", len(manifest)) + manifest + bytes(64),
    }
    for name, content in layouts.items():
        (tmp_path / "old").write_bytes(b"CSTORE\0\1" + content)
        with pytest.raises(cn.UnsupportedTypeError, match=name):
            cn.open(tmp_path / "old")


@pytest.mark.parametrize("extension", [".cemir", ".cstore"])
@pytest.mark.parametrize("values", [[1.5, None], [[1], [2]], pa.array([1, 2], pa.timestamp("s", "UTC"))])
def test_what_they_cannot_hold_is_refused_by_column(tmp_path, extension, values):
    table = cn.store({"odd": values}, tmp_path / "t.cln")
    with pytest.raises(cn.ColonnadeError, match=r"'odd'.*columns="):
        table.saveas(tmp_path / f"t{extension}")
    assert [path.name for path in tmp_path.iterdir()] == ["t.cln"]


@pytest.mark.parametrize("name", ["t.cemir", "t.data"])
def test_cemircols_api(tmp_path, name):
    path = tmp_path / name
    CemircolWriter.write(path, {"old": [1]})
    CemircolWriter.write(path, {"id": [1, 2], "value": [1, 2.5]})
    assert path.read_bytes().startswith(b"CEM1") == name.endswith(".cemir")
    reader = CemircolReader(path)
    assert (reader.columns(), reader.num_rows()) == (["id", "value"], 2)
    same({name: reader.query(name) for name in reader.columns()}, {"id": np.array([1, 2]), "value": np.array([1, 2.5])})
    assert reader.query("id").flags.writeable
    with pytest.raises(KeyError):
        reader.query("absent")
    for bad in {"a": [1], "b": [1, 2]}, {"a": [2**53 + 1, 0.5]}, {"a": [object()]}:
        with pytest.raises(cn.ColonnadeError, match="column"):
            CemircolWriter.write(path, bad)
    assert CemircolReader(path).num_rows() == 2

    (tmp_path / "in.csv").write_text("n,v\n9007199254740993,0.5\n")
    from_csv(tmp_path / "in.csv", path)
    assert CemircolReader(path).query("n").tolist() == [2**53 + 1]
    pq.write_table(pa.table({"v": pa.array([0.25], pa.float32())}), tmp_path / "in.parquet")
    from_parquet(tmp_path / "in.parquet", path)
    assert CemircolReader(path).query("v").tolist() == [0.25]


@pytest.mark.parametrize("name", ["table.cln", "t.cemir", "t.csv"])
def test_cemircols_converters_place_their_output_as_convert_does(tmp_path, name):
    source, real, link = tmp_path / "in.csv", tmp_path / "real", tmp_path / name
    source.write_text("n\n7\n")
    real.touch(0o600)
    link.symlink_to(real)
    from_csv(source, link)
    assert (CemircolReader(real).query("n").tolist(), real.stat().st_mode & 0o777) == ([7], 0o600)
    with pytest.raises(cn.PathNotFoundError, match="create the folder"):
        from_csv(source, tmp_path / "absent" / name)
    with pytest.raises(cn.PathIsFolderError):
        from_csv(source, tmp_path)
    assert set(tmp_path.iterdir()) == {source, real, link}


def test_cemircols_api_without_numpy(tmp_path):
    cn.store({"flag": [True, None], "when": np.array([1, 2], "M8[s]")}, tmp_path / "rich.cln")
    script = """
import sys
sys.modules["numpy"] = None
from colonnade.cemircol import CemircolReader, CemircolWriter
CemircolWriter.write("t.cemir", {"id": [1, 2], "value": [0.5, 1]})
CemircolWriter.write("t.cln", {"id": range(2), "name": ["a", None]})
for path in "t.cemir", "t.cln", "rich.cln":
    reader = CemircolReader(path)
    print(*map(reader.query, reader.columns()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).splitlines() == [
        "array('q', [1, 2]) array('d', [0.5, 1.0])",
        "array('q', [0, 1]) ['a', None]",
        "[True, None] [datetime.datetime(1970, 1, 1, 0, 0, 1), datetime.datetime(1970, 1, 1, 0, 0, 2)]",
    ]
