"""Other libraries get the file's own memory where they can, and speak to a table through Arrow's capsules."""

import gc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_same_arrow
from test_process import run

import colonnade as cn

ROWS = 100_000
MIXED = pa.table(
    {
        "n": [1, None, 2**62 + 1, 4],
        "s": ["a", "", None, "longer than twelve bytes"],
        "l": [[1, None], None, [], [2]],
        "r": [{"a": 1.5}, {"a": None}, None, {"a": -1.0}],
    }
)
SELECTIONS = [slice(None), slice(1, 3), slice(None, None, -2), [3, 0, 3], slice(0, 0)]


def arrow_values(column):
    (chunk,) = column.chunks
    return chunk.to_numpy(zero_copy_only=True)


VIEWS = {
    "array": lambda table: table["x"].array(copy=False),
    "asarray": lambda table: np.asarray(table["x"]),
    "dict": lambda table: table.dict(copy=None)["x"],
    "frame": lambda table: table.frame(copy=False)["x"].to_numpy(),
    "arrow": lambda table: arrow_values(table.arrow()["x"]),
    "stream": lambda table: arrow_values(pa.table(table)["x"]),
    "column": lambda table: pa.array(table["x"]).to_numpy(zero_copy_only=True),
}


@pytest.mark.parametrize("how", VIEWS)
@pytest.mark.parametrize("dtype", ["i2", "f8", "M8[us]"])
@pytest.mark.parametrize("rows", [slice(0, ROWS), slice(1001, 70_003)], ids=["whole", "slice"])
def test_views_are_the_mapping_and_outlive_the_table(path, how, dtype, rows):
    values = (np.arange(ROWS) % 30_011).astype(dtype)
    table = cn.store({"x": values, "y": values[::-1]}, path, compression="none")
    start = table["x"].array(copy=False).ctypes.data
    view = VIEWS[how](table[rows])
    assert view.ctypes.data == start + rows.start * values.itemsize
    assert not view.flags.writeable
    table.close()
    del table
    gc.collect(0)
    path.unlink()
    assert np.array_equal(view, values[rows])


def test_text_and_more_dimensions_are_views(path):
    table = cn.store({"s": ["ab", "c", "def"], "m": np.arange(12.0).reshape(3, 2, 2)}, path, compression="none")
    whole, part = (pa.array(selection["s"]) for selection in (table, table[1:]))
    assert 0 <= part.buffers()[2].address - whole.buffers()[2].address <= 2
    assert table[1:, "m"].array(copy=False).ctypes.data == table["m"].array(copy=False).ctypes.data + 32


def test_scattered_rows_are_not_a_view(path):
    table = cn.store({"x": np.arange(9)}, path, compression="none")
    with pytest.raises(cn.InvalidArgumentError, match="without a copy"):
        table[[5, 1, 2], "x"].array(copy=False)


@pytest.mark.parametrize("rows", SELECTIONS, ids=str)
def test_pyarrow_polars_and_duckdb_read_selections(stored, rows):
    selection, expected = stored(MIXED)[rows], MIXED.take(np.arange(4)[rows])
    assert pa.schema(selection) == MIXED.schema
    assert_same_arrow(pa.table(selection), expected)
    assert pa.array(selection["l"]).equals(expected["l"].combine_chunks())
    assert pl.DataFrame(selection).to_dicts() == expected.to_pylist()
    assert pl.Series(selection["s"]).to_list() == expected["s"].to_pylist()
    assert duckdb.sql("SELECT * FROM selection").fetchall() == [tuple(row.values()) for row in expected.to_pylist()]


def test_duckdb_in_and_out(stored):
    numbers = stored(duckdb.sql("SELECT range AS n, [range, NULL] AS l FROM range(5000)"))
    assert numbers[4999, "l"] == [4999, None]
    assert duckdb.sql("SELECT sum(a.n) FROM numbers a JOIN numbers b USING (n) WHERE a.n < 4").fetchall() == [(6,)]


def test_a_stream_outlives_its_table(stored):
    with stored(pd.DataFrame({"x": [1, 2, 3]})) as table:
        reader = pa.RecordBatchReader.from_stream(table.where("x > 1"))
    assert reader.read_all().to_pydict() == {"x": [2, 3]}


def test_capsules_need_no_pyarrow(tmp_path):
    script = """
import duckdb, polars as pl, colonnade as cn
table = cn.store(pl.DataFrame({"n": [1, 2, None], "l": [["a"], None, []]}), "t.cln")
part = table[::-2]
print(pl.DataFrame(part).rows(), pl.Series(table["n"]).to_list())
print(duckdb.sql("SELECT * FROM part").fetchall())
"""
    rows = "[(None, []), (1, ['a'])]"
    assert run(script, tmp_path, absent=("pyarrow", "pandas")) == [f"{rows} [1, 2, None]", rows]
