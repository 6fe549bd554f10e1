"""Dask reads and writes tables, on a cluster of worker processes."""

import doctest
import os
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import colonnade as cn
from colonnade.engines import dask as engine
from colonnade.engines.dask import read_dask, to_dask_store

pd = pytest.importorskip("pandas")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

WORKERS, MEMORY_LIMIT = 2, 800 << 20


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=WORKERS, threads_per_worker=1, memory_limit=MEMORY_LIMIT, **options) as pool,
        distributed.Client(pool),
    ):
        yield


@pytest.fixture
def folder(tmp_path):
    for first in 0, 3, 6:
        cn.append(f"{tmp_path}/data/", {"a": range(first, first + 3), "b": [b"\xff", b"", None]})
    return tmp_path / "data"


def frame_of(*partitions):
    with pytest.importorskip("dask").config.set({"dataframe.convert-string": False}):
        return dd.from_map(partitions.__getitem__, range(len(partitions)), meta=partitions[0].iloc[:0])


def test_guide(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "dask.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    code = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0]
    examples = doctest.DocTestParser().get_doctest(code, {}, "dask.md", None, 0)
    assert tuple(doctest.DocTestRunner().run(examples)) == (0, 6)


def test_rows_columns_and_filters(folder):
    whole = cn.open(folder).frame()
    pd.testing.assert_frame_equal(read_dask(folder).compute(), whole)
    for where in "a > 4", cn.col("a") > 4:
        pd.testing.assert_frame_equal(read_dask(folder, ["b"], where).compute(), whole.loc[5:, ["b"]])
    assert (len(read_dask(folder)), len(read_dask(folder, where="a > 4")), len(read_dask(folder, []))) == (9, 4, 9)
    assert len(read_dask(folder, where="a > 6")) == 2
    assert read_dask(folder)[[]].compute().shape == (9, 0)
    for options in {"columns": ["c"]}, {"where": "c > 1"}:
        with pytest.raises(cn.ColumnNotFoundError):
            read_dask(folder, **options)


def test_a_task_decodes_only_its_columns_of_its_file(tmp_path):
    marked = np.full(1000, 0x0123456789ABCDEF)
    for name in "12":
        cn.store({"a": np.arange(1000), "b": marked}, tmp_path / f"{name}.cln", compression="none")
    damaged = bytearray((tmp_path / "1.cln").read_bytes())
    damaged[damaged.index(marked.tobytes()) + 80] ^= 1
    (tmp_path / "1.cln").write_bytes(damaged)
    frame = read_dask(tmp_path)
    (tmp_path / "2.cln").unlink()
    assert frame.partitions[0]["a"].sum().compute() == 499_500
    with pytest.raises(cn.CorruptFileError):
        frame.partitions[0].compute()


def test_a_frame_keeps_to_its_commit(tmp_path):
    cn.append(path := tmp_path / "t.cln", {"a": [1, 2]})
    frame = read_dask(path)
    cn.append(path, {"a": [4]})
    assert (frame["a"].sum().compute(), read_dask(path)["a"].sum().compute()) == (3, 7)
    cn.compact(path)
    with pytest.raises(cn.ColonnadeError):
        frame["a"].max().compute()


def test_partitions_have_the_dtypes_of_the_meta(tmp_path):
    cn.store({"i": [2**62 + 1, 2], "f": [True, False], "c": pd.Categorical(["y", "z"])}, tmp_path / "1.cln")
    cn.store({"i": [None, 3], "f": [None, True], "c": pd.Categorical(["x", "y"])}, tmp_path / "2.cln")
    frame = read_dask(tmp_path)
    for part in frame.partitions:
        pd.testing.assert_frame_equal(part.compute().iloc[:0], frame._meta, check_index_type=False)
    pd.testing.assert_frame_equal(frame.compute(), cn.open(tmp_path).frame())


def test_an_index_that_has_nulls_in_one_file(tmp_path):
    pa = pytest.importorskip("pyarrow")
    first = pa.Table.from_pandas(pd.DataFrame({"v": [0.5]}, pd.Index([7], name="k")))
    cn.store(first, tmp_path / "1.cln")
    cn.store({"v": [1.5, 2.5], "k": [None, 8]}, tmp_path / "2.cln")
    pd.testing.assert_frame_equal(read_dask(tmp_path).compute(), cn.open(tmp_path).frame())
    assert read_dask(tmp_path).partitions[0].compute().index.dtype == "Int64"


def test_no_rows(tmp_path):
    empty = pd.DataFrame({"a": [1]}).iloc[:0]
    to_dask_store(frame_of(empty, empty), tmp_path / "out")
    pd.testing.assert_frame_equal(read_dask(tmp_path / "out").compute(), empty)


@pytest.mark.parametrize(
    "index",
    [None, [3, 5, 7, 9], pd.RangeIndex(4, name="n"), pd.CategoricalIndex([*"aabc"]), pd.date_range("2020", periods=4)],
)
def test_round_trip(tmp_path, index):
    whole = pd.DataFrame({0: [1.5, np.nan, 2, 3], "s": [*"abcd"], "n": pd.array([1, 2, None, 4])}, index)
    table = to_dask_store(frame_of(whole.iloc[:2], whole.iloc[:0], whole.iloc[2:]), tmp_path / "out")
    assert len(os.listdir(tmp_path / "out")) == 3
    for back in table.frame(), read_dask(tmp_path / "out").compute():
        pd.testing.assert_frame_equal(back, whole, check_freq=False)


def test_partitions_of_objects_get_one_schema(tmp_path):
    parts = [[None], [Decimal("1.5")], [], [Decimal("100.25")]]
    frames = [pd.DataFrame({"d": part, "c": part}, dtype=object).astype({"c": "category"}) for part in parts]
    back = to_dask_store(frame_of(*frames), tmp_path / "out").frame()
    assert back["d"].tolist() == [None, Decimal("1.5"), Decimal("100.25")]
    assert back["c"].dropna().tolist() == [Decimal("1.5"), Decimal("100.25")]
    with pytest.raises(cn.UnsupportedTypeError, match="'a'"):
        to_dask_store(frame_of(*(pd.DataFrame({"a": [value]}, dtype=object) for value in (1, "x"))), tmp_path / "bad")
    assert os.listdir(tmp_path) == ["out"]


def test_a_failed_job_changes_nothing(folder):
    frame = read_dask(folder)
    failing = frame.map_partitions(lambda part: part if part["a"].min() < 6 else 1 / 0, meta=frame._meta)
    for target in folder, folder.parent / "new":
        with pytest.raises(ZeroDivisionError):
            to_dask_store(failing, target, overwrite=True)
    assert [name for name in os.listdir(folder.parent) if not name.startswith(".")] == ["data"]
    assert cn.open(folder)["a"].array().tolist() == list(range(9))


def test_a_failed_swap_restores_the_old_folder(folder, monkeypatch):
    def rename(source, target, real=os.rename):
        if os.fsdecode(source).endswith(".tmp"):
            raise PermissionError(13, "refused")
        real(source, target)

    monkeypatch.setattr(os, "rename", rename)
    with pytest.raises(cn.PathPermissionError):
        to_dask_store(read_dask(folder, where="a > 7"), folder, overwrite=True)
    assert (os.listdir(folder.parent), len(cn.open(folder))) == (["data"], 9)


def test_overwrite(folder):
    frame = read_dask(folder, ["a"]).repartition(npartitions=1) * 2
    with pytest.raises(cn.PathExistsError):
        to_dask_store(frame, folder)
    (folder / "notes.txt").touch()
    with pytest.raises(cn.InvalidArgumentError, match="notes"):
        to_dask_store(frame, folder, overwrite=True)
    (folder / "notes.txt").unlink()
    table = to_dask_store(frame, folder, overwrite=True)
    assert (table.columns, table["a"].array().tolist()) == (["a"], list(range(0, 18, 2)))
    assert os.listdir(folder.parent) == ["data"]


def test_more_data_than_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "_PARTITION_BYTES", 64 << 20)
    batch = np.arange(1 << 22)
    batches = WORKERS * MEMORY_LIMIT // batch.nbytes + 10
    with cn.create(tmp_path / "large.cln") as writer:
        for _ in range(batches):
            writer.write({"a": batch})
    to_dask_store(read_dask(tmp_path / "large.cln") + 1, tmp_path / "out")
    assert read_dask(tmp_path / "out")["a"].sum().compute() == batches * (batch + 1).sum()
