"""Appending and compacting: what fits, what a reader sees, and one writer at a time."""

import contextlib
import itertools
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import assert_same, assert_same_arrow, varied_columns

import colonnade as cn


def numbers(source):
    return cn.open(source)["n"].array().tolist()


@pytest.fixture
def log(path, compression):
    """The numbers below 30, in ten commits."""
    for first in range(0, 30, 3):
        cn.append(path, {"n": np.arange(first, first + 3)}, compression=compression)
    return path


def test_every_kind_of_column_survives_appends_and_compaction(path, compression):
    data = varied_columns(9000)
    cuts = [0, 1, 1, 8, *range(100, 7000, 100), 9000]  # enough segments for two levels of index
    for start, stop in itertools.pairwise(cuts):
        cn.append(path, {name: values[start:stop] for name, values in data.items()}, compression=compression)
    appended, before = cn.open(path), cn.info(path)
    cn.verify(path)
    cn.compact(path)
    cn.verify(path)
    assert cn.info(path).num_segments == 1 < before.num_segments
    assert path.stat().st_size < before.file_bytes
    for table in appended, cn.open(path):
        for name, values in data.items():
            assert_same(table[name].array(masked=True), values)
            assert_same(table[::-97, name].array(masked=True), values[::-97])
        assert_same(table.where("prices > 490")["noise"].array(), data["noise"][data["prices"] > 490])
    assert os.listdir(path.parent) == [path.name]


def test_arrow_types_and_metadata_are_kept(path, compression):
    batch = pa.table(
        {
            "list": [[1, None], None, []],
            "struct": [{"a": "x"}, None, {"a": None}],
            "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int8())),
            "decimal": [Decimal("1.25"), None, Decimal("-3.00")],
            "time": pa.array([1, None, 3], pa.timestamp("ns", "Asia/Tokyo")),
            "null": pa.nulls(3),
        },
        metadata={"site": "Bergen"},
    )
    cn.store(batch, path, compression=compression)
    cn.append(path, batch.slice(1).replace_schema_metadata({"site": "Lima"}))
    expected = pa.concat_tables([batch, batch.slice(1)])
    assert_same_arrow(cn.open(path).arrow(), expected)
    cn.compact(path)
    assert_same_arrow(cn.open(path).arrow(), expected)


def test_what_fits(path, compression):
    first = {"n": np.array([1], "i1"), "x": [0.5], "u": np.array(["a"]), "b": np.array([b"a"]), "s": ["a"]}
    cn.store(first, path, compression=compression)
    cn.append(path, {"s": [None], "b": np.array([b"longer"]), "u": np.array(["längre"]), "x": [2], "n": [127]})
    expected = {"n": [1, 127], "x": [0.5, 2], "u": ["a", "längre"], "b": [b"a", b"longer"], "s": ["a", None]}
    assert {name: values.tolist() for name, values in cn.open(path).dict().items()} == expected
    cn.compact(path)
    assert {name: values.tolist() for name, values in cn.open(path).dict().items()} == expected


@pytest.mark.parametrize(
    ("change", "column"),
    [
        ({"n": [128]}, "n"),
        ({"n": [1.5]}, "n"),
        ({"n": ["1"]}, "n"),
        ({"n": [True]}, "n"),
        ({"x": [0.1]}, "x"),
        ({"x": [2**24 + 1]}, "x"),
        ({"s": [b"\xff"]}, "s"),
        ({"s": ["a", "b"]}, "s"),
        ({"t": np.array([1], "M8[ns]")}, "t"),
        ({"t": pd.to_datetime([0], utc=True).as_unit("s")}, "t"),
        ({"t": None}, "t"),
        ({"extra": [1]}, "extra"),
    ],
)
def test_a_batch_that_does_not_fit_changes_nothing(path, change, column):
    good = {"n": np.array([1], "i1"), "x": np.array([1], "f4"), "s": ["a"], "t": np.array([1], "M8[s]")}
    bad = {name: values for name, values in (good | change).items() if values is not None}
    cn.store(good, path)
    content = path.read_bytes()
    with pytest.raises(cn.ColonnadeError, match=f"'{column}'"):
        cn.append(path, bad)
    assert path.read_bytes() == content
    with cn.update(path) as writer:
        writer.write(good)
        with pytest.raises(cn.ColonnadeError, match=f"'{column}'"):
            writer.write(bad)
        writer.write(good)
    assert numbers(path) == [1, 1, 1]


def test_new_categories_fit_even_beyond_the_width_of_the_first_codes(path, compression):
    later = [f"c{i}" for i in range(300)]
    cn.store(pd.DataFrame({"c": pd.Categorical(["b", None], ["b", "unused"])}), path, compression=compression)
    cn.append(path, pd.DataFrame({"c": pd.Categorical(["a", "b"])}))
    cn.append(path, pd.DataFrame({"c": pd.Categorical(later)}))
    appended = cn.open(path)
    cn.compact(path)
    for table in appended, cn.open(path):
        assert table.arrow()["c"].to_pylist() == ["b", None, "a", "b", *later]
        assert list(table.frame()["c"].cat.categories) == ["b", "unused", "a", *sorted(later)]
        assert len(table.where("c == 'b'")) == 2


def test_ordered_categories_keep_their_order(path):
    sizes = pd.CategoricalDtype(["small", "medium", "large"], ordered=True)
    for values in ["large"], ["small", "medium"]:
        cn.append(path, pd.DataFrame({"c": pd.Series(values, dtype=sizes)}))
    assert cn.open(path).frame()["c"].dtype == sizes
    assert list(cn.open(path).where("c > 'small'")["c"]) == ["large", "medium"]


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(6), pd.RangeIndex(10, 22, 2), pd.date_range("2024", periods=6, tz="Europe/Oslo"), list("abcdef")],
    ids=["numbered", "stepped", "times", "text"],
)
def test_a_frame_appended_in_parts_comes_back_whole(path, compression, index):
    frame = pd.DataFrame({"n": pd.array([1, None, 3, 4, 5, None]), 7: np.arange(6) / 2, "s": list("uvwxyz")}, index)
    for start in 0, 2, 4:
        cn.append(path, frame.iloc[start : start + 2], compression=compression)
    pd.testing.assert_frame_equal(cn.open(path).frame(), frame)
    cn.compact(path)
    pd.testing.assert_frame_equal(cn.open(path).frame(), frame)


def test_columns_keep_their_compression_and_categories_survive_without_rows(path):
    frame = pd.DataFrame({"a": np.arange(5000), "b": np.arange(5000), "c": pd.Categorical(["x"] * 5000, ["y", "x"])})
    cn.store(frame[:0], path)
    assert list(cn.compact(path).frame()["c"].cat.categories) == ["y", "x"]
    cn.append(path, frame, compression={"a": "none"})
    cn.append(path, frame)
    table = cn.compact(path)
    assert table["a"].array(copy=False).tolist() == list(range(5000)) * 2
    assert cn.info(path).columns["b"].ratio > 5


def test_a_file_without_rows_takes_appends(path):
    cn.store({"n": np.array([], "i2")}, path)
    cn.compact(path)
    cn.append(path, {"n": []})
    cn.append(path, {"n": [5]})
    assert_same(cn.open(path)["n"].array(), np.array([5], "i2"))


def test_only_commits_are_seen_and_kept(log):
    def fail():
        with cn.update(log) as writer:
            writer.write({"n": [30]})
            assert len(cn.open(log)) == 30
            writer.commit()
            writer.write({"n": np.arange(1_500_000)})  # more than is held in memory
            assert len(cn.open(log)) == 31
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail()
    cn.append(log, {"n": [31]})
    assert numbers(log) == list(range(32))
    cn.verify(log)


def test_an_idle_writer_changes_nothing(log):
    content = log.read_bytes()
    with cn.update(log) as writer:
        writer.commit()
    assert log.read_bytes() == content


def test_missing_and_foreign_files_are_left_alone(path):
    for function in cn.update, cn.compact:
        with pytest.raises(FileNotFoundError):
            function(path)
    assert not path.exists()
    path.write_text("a,b\n" * 100)
    for function in cn.update, cn.compact, lambda path: cn.append(path, {"n": [1]}):
        with pytest.raises(cn.CorruptFileError):
            function(path)
    assert path.read_text() == "a,b\n" * 100


def test_a_table_can_be_appended_to_its_own_file(log):
    cn.append(log, cn.open(log).where("n < 2"))
    assert numbers(log) == [*range(30), 0, 1]


def test_tables_stay_at_their_commit(log):
    table = cn.open(log)
    unread = table.where("n > 27")
    pickled = pickle.dumps(table[::-10, "n"])
    cn.append(log, {"n": [30]})
    assert list(pickle.loads(pickled)) == [29, 19, 9]
    assert len(pickle.loads(pickle.dumps(table))) == 30
    cn.compact(log)
    cn.append(log, {"n": [31]})
    assert list(table["n"]) == list(range(30))
    assert list(unread["n"]) == [28, 29]
    with pytest.raises(cn.CorruptFileError, match=log.name):
        pickle.loads(pickled)


@pytest.mark.parametrize(
    "second",
    [cn.update, cn.compact, lambda p: cn.append(p, {"n": [0]}), lambda p: cn.store({"n": [0]}, p, overwrite=True)],
    ids=["update", "compact", "append", "overwrite"],
)
@pytest.mark.parametrize("first", [cn.update, cn.create])
def test_one_writer_at_a_time(path, first, second):
    if first is cn.update:
        cn.store({"n": np.arange(0)}, path)
    with first(path) as writer:
        writer.write({"n": [1]})
        writer.commit()
        assert numbers(path) == [1]  # opening and closing a reader must not release the lock
        with pytest.raises(cn.WriterBusyError, match=path.name):
            second(path)
        writer.write({"n": [2]})
    cn.append(path, {"n": [3]})
    assert numbers(path) == [1, 2, 3]
    assert os.listdir(path.parent) == [path.name]


def test_no_acknowledged_append_is_lost_to_a_race_or_to_compaction(path):
    def append(values):
        for value in values:
            while True:
                try:
                    cn.append(path, {"n": [value]})
                    break
                except cn.WriterBusyError:
                    pass

    with ThreadPoolExecutor(2) as pool:
        appends = [pool.submit(append, range(start, 60, 2)) for start in (0, 1)]
        while not all(future.done() for future in appends):
            with contextlib.suppress(cn.WriterBusyError, FileNotFoundError):
                cn.compact(path)
            time.sleep(0.002)
    assert [future.result() for future in appends] == [None, None]
    assert sorted(numbers(path)) == list(range(60))


def test_compacting_elsewhere_leaves_the_source(log):
    out, content = log.with_name("out.cln"), log.read_bytes()
    cn.compact(log, out=out, compression="none")
    assert cn.open(out)["n"].array(copy=False).tolist() == list(range(30))
    with pytest.raises(FileExistsError):
        cn.compact(log, out=out)
    cn.compact(log, out=out, compression="auto", overwrite=True)
    assert numbers(out) == list(range(30))
    assert log.read_bytes() == content


def test_compacting_keeps_permissions_and_links(log):
    link = log.with_name("link.cln")
    link.symlink_to(log)
    log.chmod(0o600)
    cn.compact(link)
    cn.append(link, {"n": [30]})
    assert numbers(log) == list(range(31))
    assert log.stat().st_mode & 0o777 == 0o600


def test_compact_command(log):
    command = [sys.executable, "-m", "colonnade", "compact", log]
    with cn.update(log):
        refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "writer" in refused.stderr
    assert log.name in subprocess.check_output(command, text=True)
    assert (cn.info(log).num_segments, numbers(log)) == (1, list(range(30)))
