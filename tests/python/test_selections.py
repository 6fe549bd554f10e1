"""Selections of rows, single values and batches, against NumPy and pyarrow."""

import functools
import itertools
import operator
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import assert_same, assert_same_arrow

import colonnade as cn
from colonnade import _batches

ROWS = 80_000
SEGMENTS = [0, 40_001, 40_002, 72_770, ROWS]
BORDERS = [*SEGMENTS, 1024, 4096, 8192, 32_768, 40_002 + 8192]
FLAT = ["id", "small", "real", "narrow", "flag", "word", "long", "kind", "when", "money"]
OPERATORS = {"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}


@functools.cache
def source():
    """Values drift, and nulls and NaNs come in stretches, so that statistics decide some pages and not others."""
    rng = np.random.default_rng(1)
    rows = np.arange(ROWS)

    def holes():
        return rng.random(ROWS) < rng.choice([0, 0, 0.2, 1], 8)[rows // 10_000]

    def drift():
        return rows // 2000 + rng.integers(0, 3, ROWS)

    real = np.where(rows // 9000 == 2, rng.choice([0.0, -0.0], ROWS), (drift() - 20) / 4)
    real[holes()] = np.nan
    real[rng.integers(0, ROWS, 6)] = [np.inf, -np.inf, -np.nan] * 2
    words = pa.array(["", "é", *(f"w{n:02}" for n in range(40))])
    long = pa.array(["x" * 62 + tail + f"{n:02}" for tail in ("", "é", "éé" * 9) for n in range(14)])
    offsets = pa.array(np.r_[0, np.cumsum(rng.integers(0, 4, ROWS))], pa.int32())
    items = rng.integers(0, 42, offsets[-1].as_py())
    lists = pa.ListArray.from_arrays(offsets, pa.array(items, mask=items == 7), mask=pa.array(holes()))
    word = words.take(pa.array(drift(), mask=holes()))
    return pa.table(
        {
            "id": rows,
            "small": pa.array(drift().astype("i1") - 9, mask=holes()),
            "real": pa.array(real, mask=holes()),
            "narrow": real[::-1].astype("f4"),
            "flag": pa.array(drift() % 7 < 3, mask=holes()),
            "word": word,
            "long": long.take(pa.array(drift(), mask=holes())),
            "kind": pa.DictionaryArray.from_arrays(pa.array(41 - drift().astype("i1"), mask=holes()), words),
            "when": pa.array(rows * 999, pa.timestamp("ms", "Asia/Tokyo"), mask=holes()),
            "money": pa.array(drift().astype("i4") - 20, mask=holes()).cast(pa.decimal128(14, 2)),
            "list": lists,
            "pair": pa.FixedSizeListArray.from_arrays(pa.array(np.arange(2 * ROWS)), 2, mask=pa.array(holes())),
            "struct": pa.StructArray.from_arrays([word, lists], ["word", "list"], mask=pa.array(holes())),
            "map": pa.MapArray.from_arrays(offsets, words.take(items), pa.array(items)),
        }
    )


@pytest.fixture(scope="module", params=["auto", "none"])
def files(request, tmp_path_factory):
    """The source in several segments, and in one."""
    folder = tmp_path_factory.mktemp("selections")
    with cn.create(folder / "parts.cln", compression=request.param) as writer:
        for start, end in itertools.pairwise(SEGMENTS):
            writer.write(source()[start:end])
            writer.commit()
    cn.store(source(), folder / "whole.cln", compression=request.param)
    return folder / "parts.cln", folder / "whole.cln"


@pytest.fixture(params=[True, False], ids=["verify", "trust"])
def tables(files, request):
    return [cn.open(file, verify=request.param) for file in files]


@pytest.fixture
def small(path):
    return cn.store({"n": range(10), "s": [None, *"bcdefghij"], "odd": [None, *[True, False] * 4, True]}, path)


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_rows(rng, rows):
    def place():
        return int(
            pick(rng, BORDERS) + rng.integers(-2, 3) if rng.random() < 0.5 else rng.integers(-rows - 2, rows + 3)
        )

    form = rng.integers(4) if rows else 0
    if form == 0:
        start, stop = (pick(rng, [None, place(), place()]) for _ in range(2))
        return slice(start, stop, pick(rng, [None, None, -1, 2, -3, 64, 8191, -40_000]))
    if form == 1:
        return rng.random(rows) < pick(rng, [0, 0.0005, 0.05, 0.9, 1])
    indices = np.r_[rng.integers(-rows, rows, pick(rng, [0, 3, 5000])), [place() % rows for _ in range(4)]]
    return indices if form == 2 else np.sort(indices % rows)


def random_filter(rng, depth=2):
    """A filter, and pyarrow's verdict on each row of the source."""
    form = rng.integers(8) if depth else 7
    if form < 3:
        (a, x), (b, y) = random_filter(rng, depth - 1), random_filter(rng, depth - 1)
        return [(a & b, pc.and_kleene(x, y)), (a | b, pc.or_kleene(x, y)), (~a, pc.invert(x))][form]
    name = pick(rng, FLAT if form > 3 else source().column_names)
    column, values = cn.col(name), source()[name]
    if form == 3:
        return (column.is_nan(), pc.is_nan(values)) if name == "real" else (column.is_null(), pc.is_null(values))
    values = values.cast(pa.string()) if name == "kind" else values
    a, b = (pick(rng, values.drop_null()) for _ in range(2))
    if form == 4:
        return column.isin([a, b]), pc.or_(pc.equal(values, a), pc.equal(values, b))
    if form == 5:
        return column.between(a, b), pc.and_(pc.greater_equal(values, a), pc.less_equal(values, b))
    ours, theirs = pick(rng, list(OPERATORS.items()))
    return getattr(operator, ours)(column, a), pc.call_function(theirs, [values, a])


def test_random_selections_compose(tables):
    rng = np.random.default_rng(2)
    for _ in range(60):
        table, rows = pick(rng, tables), np.arange(ROWS)
        for _ in range(rng.integers(1, 4)):
            if rng.random() < 0.3:
                condition, verdicts = random_filter(rng)
                table, rows = table[condition], rows[verdicts.fill_null(False).to_numpy()[rows]]
            else:
                key = random_rows(rng, len(rows))
                table, rows = table[key], rows[key]
        names = rng.permutation(table.columns)[:6].tolist()
        assert_same_arrow(table[names].arrow(), source().select(names).take(rows))
        assert_same(pickle.loads(pickle.dumps(table))["id"].array(), rows)


def test_random_filters(tables):
    rng = np.random.default_rng(3)
    for _ in range(200):
        condition, verdicts = random_filter(rng)
        found = pick(rng, tables)[condition, "id"].array()
        assert np.array_equal(found, np.flatnonzero(verdicts.fill_null(False))), condition


@pytest.mark.parametrize("size", [7001, ROWS + 1, "40 kB", "1GiB"])
def test_batches_add_up(files, size, monkeypatch):
    monkeypatch.setattr(_batches, "_READ_BYTES", 1 << 20)
    table = cn.open(files[0])[30_000:, ["id", "small", "real", "flag", "long", "kind", "pair"]]
    batches = list(table.iter_batches(size, masked=True))
    for name, values in table.dict(masked=True).items():
        assert_same(np.ma.concatenate([batch[name] for batch in batches]), values)
    lengths = [len(batch["id"]) for batch in batches]
    if isinstance(size, int):
        assert lengths == [min(size, len(table) - first) for first in range(0, len(table), size)]
    else:
        assert max(lengths) * 34 <= _batches.parse_size(size)  # a row has at least that many bytes


def test_small_batches_share_a_bounded_read(path):
    table = cn.store({"n": np.arange(3_000_000)}, path)
    addresses = [batch["n"].ctypes.data for batch in table.iter_batches(1000)]
    reads = 1 + np.count_nonzero(np.diff(addresses) != 8000)
    assert 3 <= reads <= 5


def test_batch_sizes(small):
    sizes = {"4096": 4096, "2b": 2, "1.5k": 1500, "2 MB": 2 * 10**6, "1Ki": 1024, "0.5 gib": 2**29}
    assert {text: _batches.parse_size(text) for text in sizes} == sizes
    for bad in 0, -1, "0", "0.5", ".5k", "1e3", "-1k", "auto", "1 iB", "":
        with pytest.raises(cn.InvalidArgumentError):
            small.iter_batches(bad)
    for bad in True, 2.0, None:
        with pytest.raises(cn.UnsupportedTypeError):
            small.iter_batches(bad)
    (empty,) = small.where("n > 99").iter_batches(3)
    assert_same(empty["n"], np.empty(0, "i8"))


@pytest.mark.parametrize(
    "key",
    [
        *(3, -10, np.uint8(3), np.array(3), ..., [], [3, -1, 3], range(8, 2, -2), [True, False] * 5),
        *(slice(2**70), slice(None, None, -(2**70)), slice(-99, None, -1), slice(np.int8(2), None)),
        *(np.array([9, 1], ">u2"), np.arange(10)[::-3], (np.arange(20) % 4 == 0)[::2]),
        *(10, -11, 2**70, [10], [-11], [True], 1.0, [1.0], np.array([]), [0, None], slice(0, 5, 0), slice(1.0, 2)),
    ],
    ids=repr,
)
def test_indexing_is_numpys(small, key):
    try:
        expected = np.arange(10)[key]
    except (IndexError, TypeError, ValueError, OverflowError) as error:
        with pytest.raises(IndexError if isinstance(error, OverflowError) else type(error)) as caught:
            small[key, "n"]
        assert isinstance(caught.value, cn.ColonnadeError)
    else:
        assert_same(np.asarray(small[key, "n"]), np.asarray(expected))


@pytest.mark.parametrize(
    "key",
    [True, None, [[1]], (1, 2), (1, "n", 2), np.array([2**64 - 1], "u8"), np.ma.MaskedArray([1], [True])],
    ids=repr,
)
def test_other_indices_are_refused(small, key):
    with pytest.raises(cn.RowIndexError):
        small[key]


def test_single_values(small):
    assert small[0] == {"n": 0, "s": None, "odd": None}
    assert small[-1, ["s", "n"]] == {"s": "j", "n": 9}
    assert list(small["s"]) == [None, *"bcdefghij"] == list(reversed(small["s"]))[::-1]
    assert list(small[small["odd"], "n"]) == list(small[["n"]][cn.col("odd"), "n"]) == [1, 3, 5, 7, 9]


def test_rows_agree_with_iteration(tables):
    table = tables[0][::997]
    columns = {name: list(table[name]) for name in table}
    for row in range(len(table)):
        assert repr(table[row]) == repr({name: values[row] for name, values in columns.items()})
    for name in "small", "kind", "long", "money", "struct", "map":
        assert columns[name] == source()[name][::997].to_pylist()


@pytest.mark.parametrize("n", [0, 3, 99, -3, -99])
def test_head_and_tail(small, n):
    series = pd.Series(range(10))
    assert list(small.head(n)["n"]) == list(small["n"].head(n)) == list(series.head(n))
    assert list(small.tail(n)["n"]) == list(small["n"].tail(n)) == list(series.tail(n))


@pytest.mark.parametrize("n", [np.uint8(3), np.uint64(3), np.int8(-128)])
def test_head_and_tail_count_with_numpys_integers(path, n):
    table = cn.store({"n": np.arange(1000)}, path)
    assert list(table.head(n)["n"]) == list(range(1000)[: int(n)])
    assert list(table.tail(n)["n"]) == list(table["n"].tail(n)) == list(range(1000)[-int(n) :])
    for bad in "3", None, 1.5:
        with pytest.raises(cn.UnsupportedTypeError, match="integer"):
            table.tail(bad)


def test_a_frame_keeps_its_index(stored):
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [0.5, 1.5, 2.5]}, pd.Index([*"xyz"], name="key"))
    table = stored(frame)
    pd.testing.assert_frame_equal(table[[2, 0], ["b"]].frame(), frame.iloc[[2, 0]][["b"]])
    pd.testing.assert_frame_equal(table.where("a > 1").frame(), frame.query("a > 1"))


def test_a_table_is_an_arrow_array(tables):
    batch = pa.record_batch(tables[0][39_990:40_010])
    assert_same_arrow(pa.Table.from_batches([batch]), source()[39_990:40_010])


def test_a_slice_is_a_view(path):
    table = cn.store({"n": np.arange(50_000)}, path, compression="none")
    address = table["n"].array(copy=False).ctypes.data + 8 * 9000
    assert table[9000:, "n"].array(copy=False).ctypes.data == address
    assert table[9000:].arrow()["n"].chunk(0).buffers()[1].address == address


def test_pages_that_are_not_needed_are_not_read(path, compression):
    values = np.cumsum(np.random.default_rng(0).integers(1, 2**40, 200_000))
    cn.store({"n": values}, path, compression=compression).close()
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)
    column = cn.open(path)["n"]
    for key in slice(100), [-1, 5, 5]:
        assert_same(column[key].array(), values[key])
    assert_same(column[(column < values[9]) | (column >= values[-9])].array(), np.r_[values[:9], values[-9:]])
    assert len(column[column > values[9]]) == len(values) - 10
    pending = column[column.isin(values[::100])]
    for read in column.array, pending.array:
        with pytest.raises(cn.CorruptFileError):
            read()
