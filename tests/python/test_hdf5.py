import datetime as dt
import pickle

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from array_formats import NAMES, assert_round_trip, awkward_names, every_type, exported, imported
from dateutil import tz

import colonnade as cn

pytestmark = pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning", "ignore:serializing objects")

INDEXES = {
    "default": pd.RangeIndex(3),
    "numbers": pd.Index([5, 3, 9]),
    "text": pd.Index(["a", "é", "c"], name="N."),
    "gaps": pd.Index(["nan", None, "c"]),
    "times": pd.date_range("2020", periods=3, tz="Europe/Paris", name="when"),
    "offset": pd.date_range("2020", periods=3, freq="B", tz=dt.timezone(dt.timedelta(hours=-3))),
    "periods": pd.period_range("2020-01", periods=3, freq="M"),
    "levels": pd.MultiIndex.from_arrays([["a", "a", "b"], [1, 2, 1]], names=["k", "n"]),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.h5"


def frame(index=None):
    data = {
        "z": [1, 2, 3],
        "m/s": [0.5, np.nan, -0.0],
        "text": ["a", None, "a longer süd"],
        "flag": [True, False, True],
        "utc": pd.to_datetime(["2020-01-01", None, "2021-01-01"], utc=True),
        "span": pd.to_timedelta([1, None, 3], unit="s"),
        "a": [4, 5, 6],
    }
    return pd.DataFrame(data).set_axis(INDEXES["default"] if index is None else index)


@pytest.mark.parametrize(("rows", "batch_size"), [(3, 1), (3, "1 MB"), (0, 2)])
def test_every_type_comes_back(path, rows, batch_size):
    assert_round_trip(every_type().slice(0, rows), path, batch_size)


@pytest.mark.parametrize("key", ["/", "a/b"])
def test_any_name_comes_back_in_its_place(path, key):
    assert pa.table(assert_round_trip(awkward_names(), path, key=key)).column_names == NAMES


def test_h5py_reads_the_columns(path):
    assert_round_trip({"z": np.array([1j, 2]), "t": ["é", None], "d": np.array([1, 2], "M8[s]")}, path)
    with h5py.File(path, "r+") as file:
        group = file["data"]
        assert list(group) == ["z", "t", "t.mask", "d"]
        assert (group["z"][0], group["t"].asstr()[0], group["d"].attrs["np_dtype"]) == (1j, "é", "datetime64[s]")
        del group["t.mask"]
    with pytest.raises(cn.CorruptFileError, match=r"'t\.mask' was removed"):
        imported(path)


def test_plain_datasets_and_compound_tables(path):
    colour = h5py.enum_dtype({"red": 7, "blue": 2}, "i1")
    records = np.array([(1, "é", 7), (2, "", 2)], [("n", ">i2"), ("t", h5py.string_dtype()), ("c", colour)])
    with h5py.File(path, "w") as file:
        file["records"], file["run/m/s"] = records, [[1, 2], [3, 4]]
        file.create_dataset("run/hits", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2, 3]
    with pytest.raises(cn.InvalidArgumentError, match=r"key=.*'/records' \(a table of 2 rows\), '/run'"):
        imported(path)
    with pytest.raises(cn.InvalidArgumentError, match=r"'absent'.*'/records'"):
        imported(path, key="absent")
    assert pa.table(imported(path, key="records")).to_pydict() == {"n": [1, 2], "t": ["é", ""], "c": ["red", "blue"]}
    assert pa.table(imported(path, key="run", batch_size=1)).to_pydict() == {
        "hits": [[1, 2, 3], []],
        "m/s": [[1, 2], [3, 4]],
    }


@pytest.mark.parametrize("layout", ["fixed", "table"])
@pytest.mark.parametrize("index", INDEXES)
def test_pandas_stores_keep_their_index(path, layout, index):
    expected = frame(INDEXES[index])
    if layout == "table":
        expected["kind"] = pd.Categorical(["b", None, "a"], ["b", "x", "a"], ordered=True)
    expected.to_hdf(path, key="k", format=layout)
    pd.testing.assert_frame_equal(imported(path, batch_size=2).frame(), expected)


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_series_labels_and_compression(path, layout):
    wide = pd.DataFrame(np.zeros((3000, 2)), columns=pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["p", "q"]))
    wide.to_hdf(path, key="wide", format=layout, complib="blosc", complevel=5)
    frame()["text"].to_hdf(path, key="series", format=layout)
    pd.testing.assert_frame_equal(imported(path, key="wide").frame(), wide)
    pd.testing.assert_frame_equal(imported(path, key="series").frame(), frame()[["text"]])


def test_no_pickle_runs(path, tmp_path):
    class Maker:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    pd.DataFrame({"n": [1], "o": [Maker()]}).to_hdf(path, key="k")
    with h5py.File(path, "r+") as file:
        file["k"].attrs["unused"] = np.bytes_(pickle.dumps(Maker(), 0))
    with pytest.raises(cn.UnsupportedTypeError, match=r"column 'o' holds a pickled _?io\.open"):
        imported(path)
    assert imported(path, columns=["n"])["n"].array().tolist() == [1]
    with h5py.File(path, "r+") as file:
        file["k/axis1"].attrs["name"] = np.bytes_(pickle.dumps(Maker(), 0))
    with pytest.raises(cn.UnsupportedTypeError, match=r"attribute 'name'.*io\.open"):
        imported(path, columns=["n"])
    assert not (tmp_path / "made").exists()


def test_pickled_containers_and_arrays_are_read(path):
    pd.DataFrame({"o": [[1, 2], None], "a": [np.array([1.5]), np.array([2.5, 3.5])]}).to_hdf(path, key="k")
    assert pa.table(imported(path)).to_pydict() == {"o": [[1, 2], None], "a": [[1.5], [2.5, 3.5]]}


@pytest.mark.parametrize("index", INDEXES)
def test_pandas_reads_what_its_backend_wrote(path, index):
    expected = frame(INDEXES[index]).assign(text=["nan", None, "a longer süd"], kind=pd.Categorical(["nan", None, "a"]))
    assert_round_trip(expected, path, 1, backend="pandas")
    pd.testing.assert_frame_equal(pd.read_hdf(path), expected, check_freq=False)


@pytest.mark.parametrize("rows", [0, 2])
def test_pandas_backend_keeps_types_and_nulls(path, rows):
    data = pa.table({"f": [1.5, None], "index": ["", None], "d": [dt.date(2020, 1, 2), None], "u": np.ones(2, "u8")})
    assert_round_trip(data.slice(0, rows), path, backend="pandas")


@pytest.mark.parametrize("values", [[1, None], [float("nan"), None], ["a\0"], [[1]], [b"x"]])
def test_pandas_backend_refuses_by_column(path, values):
    with pytest.raises(cn.UnsupportedTypeError, match=r"column 'v'.*backend='h5py'"):
        exported(pa.table({"v": values}), path, backend="pandas")
    assert not path.exists()


def test_pandas_backend_keeps_an_index_that_counts_rows(path):
    assert "__index_0__" in pa.table(assert_round_trip(frame(pd.Index([0, 1, 2])), path, backend="pandas")).column_names


def test_nul_inside_text_of_a_pandas_table(path):
    assert_round_trip({"t": ["a\0b", "c"]}, path, backend="pandas")


def test_pandas_backend_keeps_a_categorical_without_categories(path):
    assert_round_trip(pa.table({"c": pa.array([None, None], pa.string()).dictionary_encode()}), path, backend="pandas")


@pytest.mark.parametrize("zone", [tz.gettz("Asia/Tokyo"), tz.tzoffset(None, 9 * 3600)])
def test_pickled_zones(path, zone):
    pd.DataFrame({"t": pd.date_range("2020", periods=1, tz=zone)}).to_hdf(path, key="k", format="table")
    assert imported(path).frame()["t"][0].isoformat() == "2020-01-01T00:00:00+09:00"
