"""`compression="max"` through each way in and out."""

import io
import json
import pickle

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from support import assert_same_arrow, related_columns

import colonnade as cn
from colonnade.cli import main

ROWS = 70_000
PAIRS = [("total", "fare"), ("next start", "start"), ("feet", "metres"), ("miles", "goal")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("max")
    for compression in "auto", "max":
        cn.store(related_columns(ROWS), folder / f"{compression}.cln", compression=compression)
    return folder / "auto.cln", folder / "max.cln"


def are_related(path, a, b):
    columns = cn.info(path).columns
    return a in columns[b].needs or b in columns[a].needs


def test_info_shows_what_a_column_needs(files, capsys):
    usual, smallest = files
    assert smallest.stat().st_size < 0.65 * usual.stat().st_size
    assert all(are_related(smallest, *pair) for pair in PAIRS)
    assert not any(column.needs for column in cn.info(usual).columns.values())
    assert main(["info", str(smallest)]) == 0
    assert "; needs " in capsys.readouterr().out
    assert main(["info", str(smallest), "--json"]) == 0
    shown = {column["name"]: column["needs"] for column in json.loads(capsys.readouterr().out)["columns"]}
    assert shown == {name: column.needs for name, column in cn.info(smallest).columns.items()}


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t,
        lambda t: t[["total", "miles", "feet", "next start"]],
        lambda t: t[1000:69_000, ["total", "tip", "fare"]],
        lambda t: t[[69_999, 0, 32_768, 32_767]],
        lambda t: t.where("total > 9 and miles < 900 and origin != 'OSL'"),
        lambda t: pickle.loads(pickle.dumps(t[::-7])),
    ],
)
def test_views_are_those_of_any_file(files, view):
    usual, smallest = files
    assert_same_arrow(view(cn.open(smallest)).arrow(), view(cn.open(usual)).arrow())
    assert_same_arrow(view(cn.open([smallest, usual, smallest])).arrow(), view(cn.open([usual] * 3)).arrow())


def test_engines(files):
    usual, smallest = (cn.scan_polars(file).filter(pl.col("total") > 5).select("miles").collect() for file in files)
    assert usual.equals(smallest)


def test_a_remote_read_fetches_the_inputs_in_a_few_requests(files):
    class Counted(io.BytesIO):
        def read(self, size):
            sizes.append(size)
            return super().read(size)

    usual, smallest = files
    for name in cn.open(usual).columns:
        sizes = []
        assert_same_arrow(cn.open(Counted(smallest.read_bytes()))[[name]].arrow(), cn.open(usual)[[name]].arrow())
        assert len(sizes) <= 5
        assert sum(sizes) < 0.6 * smallest.stat().st_size


def test_appending_and_compacting_keep_it(files, path):
    whole = cn.open(files[0])
    cn.append(path, whole[:10], compression="max")
    cn.append(path, whole[10:])
    assert are_related(path, "total", "fare")
    assert_same_arrow(cn.open(path).arrow(), whole.arrow())
    cn.compact(path)
    assert path.read_bytes() == files[1].read_bytes()
    cn.compact(path, compression={"fare": "auto"})
    assert not are_related(path, "total", "fare")
    assert are_related(path, "feet", "metres")


def test_command_line(files, tmp_path):
    pq.write_table(cn.open(files[0]).arrow(), source := tmp_path / "t.parquet")
    assert main(["convert", str(source), "--compression", "max"]) == 0
    assert main(["compact", str(files[0]), "-o", str(tmp_path / "u.cln"), "--compression", "max"]) == 0
    for name in "t.cln", "u.cln":
        assert are_related(tmp_path / name, "total", "fare")
        assert main(["verify", str(tmp_path / name)]) == 0


@pytest.mark.parametrize("every", [8192, 50_000])
def test_a_step_that_keeps_changing_costs_no_more_than_usual(tmp_path, every):
    rng, period = np.random.default_rng(0), np.arange(200_000) // every
    counts = rng.integers(0, 60_000, (2, len(period)))
    data = {"gain": counts[0] * rng.random(25)[period], "step": counts[1] * rng.integers(1, 10**6, 25)[period]}
    for compression in "auto", "max":
        cn.store(data, tmp_path / f"{compression}.cln", compression=compression)
    usual, smallest = (cn.info(tmp_path / name).columns for name in ("auto.cln", "max.cln"))
    assert all(smallest[name].stored_bytes < 1.06 * usual[name].stored_bytes for name in data)


def test_segments_may_relate_columns_in_opposite_ways(path):
    rng = np.random.default_rng(0)
    batches = []
    for first, second in "ab", "ba":
        values = rng.integers(0, 9999, 5000)
        batches.append({first: values, second: np.roll(values, 1)})
        cn.append(path, batches[-1], compression="max")
    assert [column.needs for column in cn.info(path).columns.values()] == [["b"], ["a"]]
    for name, values in cn.open(path).dict().items():
        assert np.array_equal(values, np.concatenate([batch[name] for batch in batches]))
