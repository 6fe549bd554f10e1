"""Reads and writes against a real S3 server on loopback, and through file objects."""

import http.server
import io
import os
import pickle
import signal
import tempfile
import threading
import time

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3fs

import colonnade as cn
from colonnade import cli

ROWS = 200_000


def table_of(seed):
    random = np.random.default_rng(seed)
    offsets = np.r_[0, random.poisson(2, ROWS).cumsum()].astype("i4")
    return pa.table(
        {
            "row": np.arange(ROWS),
            "x": random.random(ROWS),
            "y": pa.array(random.random(ROWS), mask=random.random(ROWS) < 0.1),
            "label": random.choice(["a", "bb", "ccc"], ROWS),
            "hits": pa.ListArray.from_arrays(offsets, random.integers(99, size=offsets[-1])),
        }
    )


SOURCE = table_of(0)


@pytest.fixture
def requests(monkeypatch):
    """The bytes of each request that is made."""
    seen, call = [], s3fs.S3FileSystem._call_s3

    async def counted(self, method, *args, **kwargs):
        response = await call(self, method, *args, **kwargs)
        seen.append(response.get("ContentLength", 0))
        return response

    monkeypatch.setattr(s3fs.S3FileSystem, "_call_s3", counted)
    return seen


@pytest.mark.parametrize("compression", ["auto", "none"])
def test_reads_fetch_only_what_they_need(s3, requests, compression):
    url = f"s3://tables/{compression}.cln"
    cn.store(SOURCE, url, compression=compression, storage_options=s3)
    size = cn.info(url, storage_options=s3).file_bytes

    def cost(read, expected):
        table = cn.open(url, storage_options=s3)
        requests.clear()
        assert read(table).arrow().equals(expected)
        return len(requests), sum(requests) / size

    assert cost(lambda t: t, SOURCE)[0] <= 3
    count, share = cost(lambda t: t[["x"]], SOURCE.select(["x"]))
    assert count <= 2
    assert share < 0.5
    for read, expected in (
        (lambda t: t[[70_000, 5]], SOURCE.take([70_000, 5])),
        (lambda t: t.where("100000 <= row < 100100"), SOURCE.slice(100_000, 100)),
    ):
        count, share = cost(read, expected)
        assert count <= 20
        assert share < 0.25
    cn.verify(url, storage_options=s3)
    assert pickle.loads(pickle.dumps(cn.open(url, storage_options=s3)[3:9])).arrow().equals(SOURCE.slice(3, 6))


def test_many_appends_take_few_requests(s3, requests, tmp_path):
    with cn.create(tmp_path / "t.cln") as writer:
        for first in range(0, 30_000, 100):
            writer.write(SOURCE.slice(first, 100))
            writer.commit()
    s3fs.S3FileSystem(**s3).put_file(tmp_path / "t.cln", "tables/appended.cln")
    requests.clear()
    table = cn.open("s3://tables/appended.cln", storage_options=s3)
    assert len(requests) <= 3
    assert table.arrow().equals(SOURCE.slice(0, 30_000))
    assert len(requests) <= 25
    for read in pa.table, lambda t: list(t.iter_batches()), lambda t: t.where("x > 0.5").arrow():
        table = cn.open("s3://tables/appended.cln", storage_options=s3)
        requests.clear()
        read(table)
        assert len(requests) <= 30
    requests.clear()
    cn.info("s3://tables/appended.cln", storage_options=s3)
    assert len(requests) <= 25


@pytest.mark.parametrize("compression", ["auto", "none"])
def test_a_replaced_object_is_an_error(s3, compression):
    url = f"s3://tables/replaced-{compression}.cln"
    table = cn.store(SOURCE[:50_000].select(["x", "y"]), url, compression=compression, storage_options=s3)
    read, unread = table["x"], cn.open(url, verify=False, storage_options=s3)["x"]
    read.array()
    with pytest.raises(FileExistsError):
        cn.store(SOURCE, url, storage_options=s3)
    other = table_of(1)[:50_000].select(["x", "y"])
    cn.store(other, url, compression=compression, overwrite=True, storage_options=s3)
    for column in read, unread:
        with pytest.raises(cn.CorruptFileError):
            column.array()


def test_folders_and_missing_objects(s3):
    for number in 10, 2:
        cn.store({"n": [number]}, f"s3://tables/days/{number}.cln", storage_options=s3)
    for url in "s3://tables/days/", "s3://tables/days/*.cln":
        assert cn.open(url, storage_options=s3)["n"].array().tolist() == [2, 10]
    with pytest.raises(cn.PathNotFoundError):
        cn.open("s3://tables/absent.cln", storage_options=s3)
    with pytest.raises(cn.InvalidArgumentError, match="local path"):
        cn.append("s3://tables/days/", {"n": [1]})


def test_file_objects_and_failed_or_short_ranges():
    file = io.BytesIO()
    cn.store(SOURCE, file)
    table = cn.open(file)
    assert table[::1000].arrow().equals(SOURCE[::1000])
    assert pl.DataFrame(cn.open([file, io.BytesIO(file.getvalue())])).height == 2 * ROWS
    file.truncate(100_000)
    with pytest.raises(cn.CorruptFileError, match="wrong length"):
        table["y"].array()
    file.close()
    with pytest.raises(cn.StorageError, match="closed"):
        table.arrow()


def test_tables_that_share_a_file_object_take_turns():
    class Slow(io.BytesIO):
        def read(self, size):
            time.sleep(0.005)
            return super().read(size)

    cn.store(SOURCE, file := Slow())
    assert cn.open([file] * 4)[["x"]].arrow().equals(pa.concat_tables([SOURCE.select(["x"])] * 4))


def test_an_open_file_is_read_without_its_position(path):
    """Forked processes share that."""
    cn.store(SOURCE, path)
    for buffering in -1, 0:
        with path.open("rb", buffering) as file:
            assert cn.open(file).arrow().equals(SOURCE)
            assert file.tell() == 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_a_read_of_a_file_object():
    class Stalling(io.BytesIO):
        def read(self, size):
            if threading.current_thread().name == "stalled":
                reading.set()
                forked.wait()
            return super().read(size)

    reading, forked = threading.Event(), threading.Event()
    cn.store(SOURCE, file := Stalling())
    table = cn.open(file)
    thread = threading.Thread(target=table["y"].array, name="stalled")
    thread.start()
    reading.wait()
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            status = int(table["row"][7] != 7)
        finally:
            os._exit(status)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("query", ["scope=*", "signature=a/"])
def test_a_query_makes_neither_a_glob_nor_a_folder(path, query):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.send_response(206)
            self.end_headers()
            self.wfile.write(path.read_bytes()[first : last + 1])

    cn.store({"n": [1, 2]}, path)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            assert list(cn.open(f"http://127.0.0.1:{server.server_port}/t.cln?{query}")["n"].array()) == [1, 2]
        finally:
            server.shutdown()


def test_convert_between_a_store_and_local_files(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    source = SOURCE[:1000].drop(["hits"])
    pq.write_table(source, tmp_path / "a.parquet")
    for name in "1.parquet", "2.parquet":
        url = f"s3://tables/convert/{name}"
        assert cn.convert(tmp_path / "a.parquet", url, storage_options=s3) == url
    tables = cn.convert("s3://tables/convert/*.parquet", storage_options=s3)
    assert [table.arrow().equals(source) for table in tables] == [True, True]
    cn.convert("s3://tables/convert/*.cln", tmp_path / "both.parquet", columns=["x"], storage_options=s3)
    assert pq.read_table(tmp_path / "both.parquet").equals(pa.concat_tables([source.select(["x"])] * 2))
    assert tables[0][["x"]].saveas("s3://tables/convert/x.cemir", storage_options=s3).arrow()["x"] == source["x"]

    with pytest.raises(FileExistsError, match=r"s3://tables/convert/1\.cln"):
        cn.convert("s3://tables/convert/1.parquet", storage_options=s3)
    with pytest.raises(cn.CorruptFileError, match=r"^s3://tables/convert/1\.parquet") as raised:
        cn.from_npz("s3://tables/convert/1.parquet", "s3://tables/convert/bad.cln", storage_options=s3)
    assert str(scratch) not in str(raised.value)
    with pytest.raises(cn.PathNotFoundError):
        cn.open("s3://tables/convert/bad.cln", storage_options=s3)
    assert not list(scratch.iterdir())


def test_an_object_that_appears_during_a_write_is_kept(s3):
    url = "s3://tables/contested.cln"

    def batches():
        cn.store({"n": [1]}, url, storage_options=s3)
        yield pa.record_batch({"n": [2]})

    with pytest.raises(cn.PathExistsError):
        cn.store(pa.RecordBatchReader.from_batches(pa.schema({"n": "int64"}), batches()), url, storage_options=s3)
    assert cn.open(url, storage_options=s3)["n"][0] == 1


def test_a_failed_range_is_an_error_and_the_table_recovers(s3, monkeypatch):
    table = cn.store(SOURCE, "s3://tables/failing.cln", storage_options=s3)

    async def refuse(*args, **kwargs):
        raise PermissionError("the key has expired")

    with monkeypatch.context() as patch:
        patch.setattr(s3fs.S3FileSystem, "_call_s3", refuse)
        for read in table.arrow, table.where("x > 0.5").arrow, lambda: list(table.iter_batches()):
            with pytest.raises(cn.StorageError, match="expired"):
                read()
    assert table.arrow().equals(SOURCE)


def test_command_line(tmp_path, capsys):
    pq.write_table(SOURCE[:10], tmp_path / "a.parquet")
    assert cli.main(["convert", str(tmp_path / "a.parquet"), "-o", "memory://cli/a.cln"]) == 0
    for command in "info", "head", "verify":
        assert cli.main([command, "memory://cli/a.cln"]) == 0
    assert "memory://cli/a.cln: ok" in capsys.readouterr().out
    assert cli.main(["compact", "memory://cli/a.cln"]) == 1
    assert "needs a local path" in capsys.readouterr().err
