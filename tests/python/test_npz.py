import zipfile

import numpy as np
import pyarrow as pa
import pytest
from array_formats import assert_round_trip, awkward_names, every_type, exported, imported
from support import assert_same, varied_columns

import colonnade as cn


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.npz"


@pytest.mark.parametrize(("rows", "batch_size", "compress"), [(3, 1, False), (3, "1 MB", True), (0, 2, False)])
def test_every_type_comes_back(path, rows, batch_size, compress):
    back = assert_round_trip(every_type().slice(0, rows), path, batch_size, compress=compress)
    if rows:
        assert pa.table(back)["levels"].chunk(0).dictionary.to_pylist() == ["z", "unused", "a"]
    with np.load(path) as arrays:
        assert not any(arrays[name].dtype.hasobject for name in arrays)


def test_any_name_comes_back_in_its_place(path):
    assert_round_trip(awkward_names(), path)
    with np.load(path) as arrays:
        assert [arrays[name][0] for name in ("file", "allow_pickle", "x", "x.mask")] == [9, 10, 11, 13]


def test_numpy_loads_the_columns_as_they_were(path):
    data = {**varied_columns(500), "grid": np.ones((500, 2, 3), "c8"), "bytes": np.full(500, b"a\0b", "S5")}
    assert_round_trip(data, path, 64)
    with np.load(path) as arrays:
        assert set(arrays) == {*data, "gaps.mask"}
        for name, values in data.items():
            assert_same(np.ma.MaskedArray(arrays[name], arrays.get(f"{name}.mask", False)), values)


def test_categories_of_all_batches_are_merged(path):
    parts = [pa.table({"c": pa.array(values).dictionary_encode()}) for values in (["a", "b"], ["c", None, "a"])]
    assert_round_trip(pa.concat_tables(parts), path, 2)


def test_one_long_text_does_not_pad_the_rest(path):
    assert_round_trip({"t": ["x" * 50_000] + ["a"] * 999}, path)
    assert path.stat().st_size < 100_000


def test_a_schema_too_long_for_the_comment(path):
    assert_round_trip(pa.table({"a": [1]}, metadata={"k": "v" * 70_000}), path)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_reads_what_numpy_saved(path, save):
    data = {"b": np.arange(5, dtype=">i4"), "f": np.arange(15.0).reshape(3, 5).T, "u": np.array(list("abcdé"))}
    save(path, **data)
    back = imported(path, batch_size=2)
    for name, values in data.items():
        assert_same(back[name].array(), values)


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_a_lone_structured_array_is_the_table(path):
    np.savez(path, np.array([(1, 2.5), (3, 4.5)], [("温度", "i2"), ("b", "f4")]))
    assert pa.table(imported(path, batch_size=1)).to_pydict() == {"温度": [1, 3], "b": [2.5, 4.5]}


def test_what_is_no_table_is_described(path):
    np.savez(path, a=[1, 2], b=[1], version=3, objects=np.array([{}, {}]))
    with pytest.raises(cn.UnsupportedTypeError, match=r"'objects' holds pickled.*columns="):
        imported(path)
    with pytest.raises(cn.InvalidArgumentError, match=r"'a' \(2 rows\).*'version' \(a single value\).*columns="):
        imported(path, columns=["a", "b", "version"])
    with pytest.raises(cn.ColumnNotFoundError, match="'c'"):
        imported(path, columns=["c"])
    assert imported(path, columns=["a"])["a"].array().tolist() == [1, 2]


def test_an_added_array_is_a_column(path):
    exported({"a": [1, None]}, path)
    with zipfile.ZipFile(path, "a") as archive, archive.open("b.npy", "w") as member:
        np.save(member, [3, 4])
    assert pa.table(imported(path)).to_pydict() == {"a": [1, None], "b": [3, 4]}


def test_damage_is_noticed(path):
    exported({"a": np.arange(10_000)}, path)
    data = path.read_bytes()
    for damaged in (data[:40_000], data[:40_000] + b"\xff" + data[40_001:]):
        path.write_bytes(damaged)
        with pytest.raises(cn.CorruptFileError, match="damaged"):
            imported(path)
