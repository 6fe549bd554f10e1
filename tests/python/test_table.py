"""Tables and columns: selections, nulls, views and lifetime."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same, varied_columns

import colonnade as cn

DATA = {"z": [1, 2, 3], "c10": [0.5, None, 2.0], "c2": ["a", None, "c"], "n": [None, 5, 6]}


@pytest.fixture
def table(path):
    return cn.store(DATA, path, metadata={"origin": "test"}, column_metadata={"z": {"unit": "kg"}})


def test_info_of_a_file_object(table, path):
    with path.open("rb") as file:
        assert cn.info(file) == cn.info(path)


def test_description(table):
    assert table.columns == list(table) == list(DATA)
    assert table.num_rows == len(table) == len(table["z"]) == 3
    assert table.schema == {"z": "int64", "c10": "float64", "c2": "string", "n": "int64"}
    assert (table.metadata, table["z"].metadata, table["n"].metadata) == ({"origin": "test"}, {"unit": "kg"}, {})
    assert "3 rows, 4 columns" in repr(table)
    assert " ".join(repr(table["z"]).split()) == "<colonnade.Column 'z': int64, 3 rows> z int64 0 1 1 2 2 3"


def test_selections_compose(table):
    selection = table[["n", "c2", "z"]][["z", "n"]]
    assert selection.arrow().to_pydict() == {"z": DATA["z"], "n": DATA["n"]}
    assert selection["n"].name == "n"
    assert (len(table[[]]), table[[]].dict(), table[[]].arrow().shape) == (3, {}, (3, 0))
    with pytest.raises(KeyError, match="c2"):
        selection["c2"]


@pytest.mark.parametrize(
    ("key", "error"), [("zz", KeyError), (["z", "zz"], KeyError), (["z", "z"], ValueError), (1.5, TypeError)]
)
def test_bad_selections(table, key, error):
    with pytest.raises(error) as caught:
        table[key]
    assert isinstance(caught.value, cn.ColonnadeError)


def test_integer_nulls_are_never_hidden(table):
    for read in table["n"].array, table.dict, lambda: np.asarray(table["n"]), lambda: np.asarray(table):
        with pytest.raises(cn.InvalidArgumentError, match=r"'n'.*fill=.*masked=True.*frame\(\)"):
            read()
    assert table["n"].array(fill=-1).tolist() == [-1, 5, 6]
    assert table["n"].array(masked=True).tolist() == DATA["n"]
    result = table.dict(fill={"n": 0, "c2": "?"})
    assert (result["n"].tolist(), result["c2"].tolist()) == ([0, 5, 6], ["a", "?", "c"])
    assert np.isnan(result["c10"]).tolist() == [False, True, False]


def with_null(dtype):
    return np.ma.MaskedArray(np.zeros(2, dtype), [False, True])


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("u1", 255), ("i8", 2.0), ("?", True), ("f4", -1), ("c8", 1j), ("U1", "wider"), ("m8[s]", np.timedelta64(1, "h"))],
)
def test_fill(stored, dtype, fill):
    column = stored({"x": with_null(dtype)})["x"]
    assert column.array(fill=fill, copy=None)[1] == fill
    assert column.array(masked=True).mask.tolist() == [False, True]


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("u1", -1),
        ("i8", 0.5),
        ("i8", np.nan),
        ("?", 2),
        ("f4", 1e300),
        ("f8", "1"),
        ("M8[D]", "2020-01-01T12"),
        ("i4", [1]),
    ],
)
def test_a_fill_that_would_change_is_refused(path, dtype, fill):
    with pytest.raises(cn.InvalidArgumentError, match="'x': fill="):
        cn.store({"x": with_null(dtype)}, path)["x"].array(fill=fill)


def test_results_are_the_callers_own(stored):
    table = stored(varied_columns(100))
    before = table.dict(fill=0)
    for values in table.dict(fill=0).values():
        values[:] = values[0]
    for name, values in table.dict(fill=0).items():
        assert_same(values, before[name])


def test_views_share_the_mapping_and_outlive_the_table(path):
    values = np.arange(1_100_000)
    table = cn.store({"plain": values, "packed": values}, path, compression={"plain": "none"})
    view = table["plain"].array(copy=False)
    assert not view.flags.writeable
    assert np.shares_memory(view, np.asarray(table["plain"]))
    assert np.shares_memory(view, table.frame(copy=False)["plain"].to_numpy())
    assert table["plain"].arrow().chunk(0).buffers()[1].address == view.ctypes.data
    assert not np.shares_memory(view, np.array(table["plain"]))
    with pytest.raises(ValueError, match="'packed' cannot be read without a copy"):
        table["packed"].array(copy=False)
    table.close()
    del table
    gc.collect()
    path.unlink()
    assert_same(view, values)


def test_close(table):
    with table:
        column = table["z"]
    table.close()
    assert "closed" in repr(table)
    assert np.asarray(column, "f4").tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="closed"):
        table.dict()


def test_a_pickle_finds_its_commit_or_raises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with cn.create("t.cln") as writer:
        writer.write({"a": [1], "b": [2]})
        writer.commit()
        table = cn.open("t.cln")
        pickled = pickle.dumps((table, table[["b"]], table["a"]))
        monkeypatch.chdir(tmp_path.parent)
        writer.write({"a": [3], "b": [4]})
    whole, selection, column = pickle.loads(pickled)
    assert (len(whole), selection.arrow().to_pydict(), column.array().tolist()) == (1, {"b": [2]}, [1])
    cn.store({"a": [9], "b": [9]}, tmp_path / "t.cln", overwrite=True)
    assert table["a"].array().tolist() == [1]
    with pytest.raises(cn.CorruptFileError):
        pickle.loads(pickled)


def test_threads_share_a_table(stored):
    columns = varied_columns(70_000)
    table = stored(columns)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda name: table[name].array(masked=True), list(columns) * 2)
    for values, expected in zip(results, list(columns.values()) * 2, strict=True):
        assert_same(values, expected)


def test_repr_is_short_and_escaped(path):
    text = repr(cn.store({f"\x1b[2J{number}": [1] for number in range(30)}, path))
    assert "\x1b" not in text
    assert text.endswith(f"and {30 - text.count('int64')} more columns")


def test_info(path):
    columns = {"n": [5, None, -2], "f": [np.nan, 1.5, np.inf], "t": np.array([3, 1, 2], "M8[ns]"), "none": [None] * 3}
    cn.store(columns, path, metadata={"k": "v"})
    info = cn.info(path)
    assert (info.num_rows, info.file_bytes, info.metadata) == (3, path.stat().st_size, {"k": "v"})
    assert [(column.nulls, column.has_nan, column.min, column.max) for column in info.columns.values()] == [
        (1, False, -2, 5),
        (0, True, 1.5, np.inf),
        (0, False, np.datetime64(1, "ns"), np.datetime64(3, "ns")),
        (3, False, None, None),
    ]
