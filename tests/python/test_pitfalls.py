"""Values that table formats are known to change, read whole and through selections."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from support import assert_same_arrow

import colonnade as cn

COLUMNS = {
    "alternating zeros": pa.array([0.0, -0.0] * 50),
    "a negative zero among prices": pa.array([3.75, 8.5, -0.0, 1.25] * 5),
    "every kind of non-number": pa.array([None, -np.inf, np.nan, np.inf, 0.1 + 0.7, 3e-300]),
    "half floats": pa.array(np.array([-65504, 0.125, 6e-8], "f2")),
    "text that looks missing": pa.array(["NaN", None, "", "null"]),
    "trailing NULs": pa.array([b"k", b"k\0", b"k\0\0"]),
    "zoned seconds": pa.array([1_234_567_890, None, 0], pa.timestamp("s", "Pacific/Chatham")),
    "sliced bools": pa.array([None if row % 6 == 1 else row % 4 == 0 for row in range(21)])[5:18],
    "sliced integers": pa.array([None if row % 6 == 1 else row for row in range(21)])[5:18],
    "sliced text": pa.array([None if row % 6 == 1 else "w" * row for row in range(21)])[5:18],
}


@pytest.mark.parametrize("name", COLUMNS)
def test_values(stored, name):
    source = pa.table({"x": COLUMNS[name]})
    table = stored(source)
    for rows in slice(None), slice(1, None), slice(None, None, -1), [2, 0, 2]:
        assert_same_arrow(table[rows].arrow(), source.take(np.arange(len(source))[rows]))


def test_masks_and_byte_order(stored):
    table = stored({"x": np.ma.MaskedArray(np.array([513, -1, 7], ">i2"), [False, True, False])})
    assert table[::-1, "x"].arrow().to_pylist() == [7, None, 513]


def test_a_selection_keeps_dtypes_and_unused_categories(stored):
    frame = pd.DataFrame(
        {
            "sizes": pd.Categorical([8, None, 2], [8, 4, 2], ordered=True),
            "counts": pd.array([None, 3, 5], "Int16"),
        },
        pd.date_range("2021-05-01", periods=3, freq="15min", tz="America/Denver"),
    )
    assert_frame_equal(stored(frame)[1:].frame(), frame[1:])


def test_names_and_types_without_rows(stored):
    names = ["y", "kg/m3", "a11", "a3", "file"]
    table = stored({name: np.empty(0, "f2") for name in names})
    assert (len(table), list(table.schema.items())) == (0, [(name, "float16") for name in names])


def test_one_flipped_bit_fails_a_selection(path, compression):
    cn.store({"x": np.random.default_rng(1).random(4000)}, path, compression=compression).close()
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)
    with pytest.raises(cn.CorruptFileError, match="checksum"):
        cn.open(path)[::3].dict()
