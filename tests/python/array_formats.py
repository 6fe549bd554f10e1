"""What the tests of NPZ and HDF5 share."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pyarrow as pa
from support import assert_same_arrow

import colonnade as cn

NAMES = ["z", "c10", "c2", "m/s", "m%2Fs", "/x", "", ".", "..", "file", "allow_pickle", "x", "x.npy", "x.mask", "a\\b"]


def every_type():
    kinds = {
        pa.int32(): [6, None, -999],
        pa.uint64(): [2**64 - 1, 0, 1],
        pa.bool_(): [True, None, False],
        pa.float64(): [-0.0, None, float("nan")],
        pa.string(): ["nan", None, "süd"],
        pa.large_string(): ["a\0", "", None],
        pa.binary(): [b"\xff\0", None, b""],
        pa.binary(2): [b"a\0", None, b"\0\0"],
        pa.timestamp("ns", "Asia/Tokyo"): [1, None, 2**62],
        pa.duration("ms"): [-1, None, 5],
        pa.date32(): [dt.date(1, 1, 1), None, dt.date(2024, 2, 29)],
        pa.date64(): [0, None, 86_400_000],
        pa.time32("s"): [1, None, 86_399],
        pa.time64("us"): [1, None, 7],
        pa.decimal128(20, 2): [Decimal("-1.25"), None, Decimal(10**17)],
        pa.month_day_nano_interval(): [(1, 2, 3), None, (0, 0, -1)],
        pa.null(): [None] * 3,
        pa.list_(pa.list_(pa.string())): [[["a", None], None], None, [[]]],
        pa.list_(pa.list_(pa.int8(), 2)): [[[1, 2]], [], [None, [None, 3]]],
        pa.list_(pa.string(), 2): [["a", None], None, ["", "b"]],
        pa.struct({"a": pa.int8(), "b/": pa.string()}): [{"a": 1}, None, {"b/": "x"}],
        pa.map_(pa.string(), pa.int8()): [[("k", 1)], None, []],
    }
    columns = {str(kind): pa.array(values, kind) for kind, values in kinds.items()}
    columns["levels"] = pa.DictionaryArray.from_arrays(pa.array([2, None, 0], "i1"), ["z", "unused", "a"], ordered=True)
    return pa.table(columns, metadata={"run": "7"})


def awkward_names():
    return {name: np.ma.MaskedArray([at, -1], [False, True]) for at, name in enumerate(NAMES)}


def imported(path, **options):
    return cn.convert(path, path.with_suffix(".back.cln"), overwrite=True, **options)


def exported(data, path, **options):
    source = path.with_suffix(".cln")
    table = cn.store(data, source, overwrite=True)
    cn.convert(source, path, overwrite=True, **options)
    return table


def assert_round_trip(data, path, batch_size="32 MiB", **options):
    table = exported(data, path, batch_size=batch_size, **options)
    back = imported(path, batch_size=batch_size)
    assert_same_arrow(pa.table(back), pa.table(table))
    return back
