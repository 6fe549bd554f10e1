"""Selections and filters give what NumPy and pyarrow give on the same data."""

import datetime as dt
import operator
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import colonnade as cn

ROWS = 40_000


@pytest.fixture(scope="module")
def source():
    random = np.random.default_rng(1)

    def sparse(values):
        return pa.array(values, mask=(random.random(ROWS) < 0.05) | (np.arange(ROWS) // 9000 == 2))

    floats = np.sort(random.normal(size=ROWS).round(2))
    floats[random.integers(ROWS // 2, size=300)] = random.choice([np.nan, -0.0, 0.0, np.inf], 300)
    offsets = np.r_[0, random.poisson(2, ROWS).cumsum()].astype("i4")
    return pa.table(
        {
            "row": np.arange(ROWS),
            "float": sparse(floats),
            "int": sparse(random.integers(-5, 5, ROWS).cumsum()),
            "label": sparse(random.choice(["", "a", "ab", "é"], ROWS)),
            "long": sparse([f"{'x' * 70}{i:06}" for i in range(ROWS)]),
            "list": pa.ListArray.from_arrays(offsets, np.arange(offsets[-1])),
        }
    )


@pytest.fixture(scope="module", params=[("auto", True), ("none", True), ("none", False)], ids=str)
def table(request, source, tmp_path_factory):
    compression, verify = request.param
    path = tmp_path_factory.mktemp("rows") / "t.cln"
    with cn.create(path, compression=compression) as writer:
        for first in range(0, ROWS, 17_001):
            writer.write(source.slice(first, 17_001))
            writer.commit()
    return cn.open(path, verify=verify)


def random_key(random, size):
    form = random.integers(3) if size else 0
    if form == 0:
        start, stop = (None if random.random() < 0.3 else int(end) for end in random.integers(-size - 9, size + 9, 2))
        return slice(start, stop, int(random.choice([1, 1, 3, 8192, -1, -77])))
    if form == 1:
        return random.integers(-size, size, random.choice([0, 1, 30, 3000]))
    return random.random(size) < random.choice([0.001, 0.3, 0.999])


def test_selections_compose_as_numpys_do(table, source):
    random = np.random.default_rng(2)
    for _ in range(60):
        view, rows = table, np.arange(ROWS)
        for _ in range(random.integers(1, 4)):
            key = random_key(random, len(rows))
            view, rows = view[key], rows[key]
        expected = source.take(rows)
        assert len(view) == len(rows)
        assert view.arrow().drop_columns("float").equals(expected.drop_columns("float"))
        assert view["float"].array().tobytes() == expected["float"].to_numpy().tobytes()
        assert pickle.loads(pickle.dumps(view))["row"].array().tolist() == rows.tolist()


@pytest.mark.parametrize("key", [ROWS, -ROWS - 1, [0, ROWS], np.array([2**63], "u8"), [1.5], np.ones(3, bool), 2.0])
def test_bad_rows_raise_as_in_numpy(table, key):
    with pytest.raises(IndexError):
        table[key]


def test_one_row_head_and_tail(table, source):
    assert table[-1, ["row", "list"]] == source.select(["row", "list"]).slice(ROWS - 1).to_pylist()[0]
    assert table["row"][7] == table[7, "row"] == 7
    assert table.head(2)["row"].array().tolist() == [0, 1]
    assert table.tail(2)["row"].array().tolist() == [ROWS - 2, ROWS - 1]


def random_filter(random, source, depth):
    """The same condition for Colonnade and for pyarrow."""
    if depth:
        ours, theirs = zip(*(random_filter(random, source, depth - 1) for _ in range(2)), strict=True)
        join = [operator.and_, operator.or_, lambda a, b: ~(a & b), lambda a, _: ~a][random.integers(4)]
        return join(*ours), join(*theirs)
    name = random.choice(["float", "int", "label", "long"]).item()
    value = source[name][random.integers(ROWS).item()].as_py()
    if value is None:
        return cn.col(name).is_null(), pc.field(name).is_null()
    if name == "float" and random.random() < 0.3:
        value = random.choice([0.0, -0.0, np.nan, np.inf]).item()
    compare = getattr(operator, random.choice(["lt", "le", "gt", "ge", "eq", "ne"]))
    return compare(cn.col(name), value), compare(pc.field(name), value)


def test_filters_agree_with_pyarrow(table, source):
    random = np.random.default_rng(3)
    for trial in range(150):
        ours, theirs = random_filter(random, source, trial % 3)
        key = random_key(random, ROWS) if trial % 4 == 0 else slice(None)
        expected = source.take(np.arange(ROWS)[key]).filter(theirs)["row"].to_numpy()
        assert np.array_equal(table[key][ours, "row"].array(), expected), ours


@pytest.mark.parametrize(
    ("values", "text", "rows"),
    [
        ([1, 2, 3, None], "x > 2.5", [2]),
        ([1, 2, 3, None], "x != 2.5", [0, 1, 2]),
        ([1, 2, 3, None], "1 < x <= 3 and x not in (3, 9)", [1]),
        ([1, 2, 3, None], "x is None or x < -1e300", [3]),
        (np.array([0, 255], "u1"), "x < 256 and x > -1", [0, 1]),
        ([2.0**53, 2.0**53 + 2], f"x >= {2**53 + 1}", [1]),
        ([1.0, float("nan")], "not x > 0", [1]),
        ([Decimal("-1.10"), Decimal("2.25")], "x < 0 or x == 2.251", [0]),
        ([True, False, None], "not x", [1]),
        ([dt.date(2024, 3, 1), dt.date(2024, 3, 2)], "x > '2024-03-01'", [1]),
        (pd.to_datetime(["2025-06-30 23:00", "2025-07-01 01:00"]).tz_localize("Asia/Tokyo"), "x >= '2025-07-01'", [1]),
        (pd.Categorical(["b", "a", None]), "x == 'a'", [1]),
        (pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True), "x > 'low'", [0, 2]),
    ],
)
def test_literals_mean_what_users_mean(tmp_path, values, text, rows):
    table = cn.store({"x": values, "row": range(len(values))}, tmp_path / "t.cln")
    assert table.where(text)["row"].array().tolist() == rows


@pytest.mark.parametrize("text", ["__import__('os').getpid()", "row + 1 > 2", "row >", "row > 'a'", "absent == 1"])
def test_text_that_is_not_a_filter_is_refused(table, text):
    with pytest.raises(cn.ColonnadeError):
        table.where(text)


def test_columns_compare_and_filters_have_no_truth(table):
    assert table[table["row"].between(3, 5) & table["row"].isin([4, 5, 6]), "row"].array().tolist() == [4, 5]
    assert table[cn.col("row").isin(pa.chunked_array([[1, None], [3]])), "row"].array().tolist() == [1, 3]
    with pytest.raises(cn.ColonnadeError):
        bool(table["row"] > 3)


def test_pages_that_are_not_needed_are_not_read(tmp_path):
    path = tmp_path / "t.cln"
    values = np.sort(np.random.default_rng(4).random(100_000))
    cn.store({"x": values}, path).close()
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    table = cn.open(path)
    assert np.array_equal(table.where("x < 0.1 or x > 0.9")["x"].array(), values[(values < 0.1) | (values > 0.9)])
    assert np.array_equal(table[[-1, 5], "x"].array(), values[[-1, 5]])
    with pytest.raises(cn.CorruptFileError):
        table["x"].array()


@pytest.mark.parametrize("size", [999, "10 kB"])
def test_batches_join_up_and_keep_to_their_size(table, size):
    batches = [batch["row"] for batch in table[::2, ["row"]].iter_batches(size)]
    assert np.array_equal(np.concatenate(batches), np.arange(0, ROWS, 2))
    assert max(map(len, batches)) <= (999 if size == 999 else 1250)
    assert [len(batch["row"]) for batch in table[:0, ["row"]].iter_batches(size)] == [0]
