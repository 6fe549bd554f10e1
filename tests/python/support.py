"""Comparisons to the bit, and seeded data of many shapes."""

import numpy as np
import pyarrow as pa

SEGMENT_ROWS = 1 << 20
INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
FLOATS = ["f2", "f4", "f8"]


def assert_same(actual, expected):
    """Equal dtypes, shapes and masks, and equal bits wherever there is a value."""
    assert actual.dtype == expected.dtype.newbyteorder("=")
    assert actual.shape == expected.shape
    mask = np.ma.getmaskarray(expected)
    assert np.array_equal(np.ma.getmaskarray(actual), mask)
    left, right = np.asarray(actual)[~mask], np.asarray(expected)[~mask].astype(actual.dtype)
    same = left.tolist() == right.tolist() if actual.dtype == object else left.tobytes() == right.tobytes()
    assert same, f"{left!r} differs from {right!r}"


def assert_same_arrow(actual, expected):
    actual.validate(full=True)
    assert actual.schema.equals(expected.schema, check_metadata=True), f"{actual.schema}\n\n{expected.schema}"
    for name in expected.column_names:
        assert _comparable(actual[name]).equals(_comparable(expected[name])), name


def _comparable(column):
    """Arrow's equality is IEEE's for floats, and depends on the dictionaries of categoricals."""
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        bits = pa.type_for_alias(f"uint{column.type.bit_width}")
        return pa.chunked_array([chunk.view(bits) for chunk in column.chunks], bits)
    return column


def random_bits(rng, dtype, rows):
    return np.frombuffer(rng.bytes(rows * np.dtype(dtype).itemsize), dtype).copy()


def related_columns(rows, seed=0):
    """Columns that call for each way in which "max" predicts one, from its own past or from others."""
    rng = np.random.default_rng(seed)
    fare, tip, noise = rng.integers(0, 900, rows), rng.integers(0, 60, rows), rng.lognormal(size=rows)
    start = 2**60 + rng.integers(0, 9999, rows)
    origin, goal = rng.integers(0, 6, (2, rows))
    signal = np.sin(np.arange(rows) / 3) * 900 + np.sin(np.arange(rows) / 1.3) * 300
    total = np.where(rng.random(rows) < 0.01, np.nan, (fare + tip) / 100)
    return {
        "fare": fare / 100,
        "tip": np.ma.MaskedArray(tip / 100, tip == 0),
        "total": np.ma.MaskedArray(total, rng.random(rows) < 0.02),
        "start": start,
        "next start": np.roll(start, 1) + rng.integers(0, 2, rows),
        "metres": noise,
        "feet": noise / 0.3048,
        "origin": np.array(["OSL", "LIM", "PNQ", "AKL", "NBO", "YUL"])[origin],
        "goal": goal.astype("u1"),
        "miles": rng.integers(0, 7, (6, 6))[origin, goal] * 311,
        "signal": signal.round().astype("i2"),
        "habits": np.where(np.arange(rows) < rows // 2, rng.integers(0, 64, rows), rng.integers(0, 2, rows)),
        "repeats": np.resize(rng.integers(0, 2**20, rows // 3 + 1), rows),
    }


def varied_columns(rows, seed=0):
    """A column for each kind of regularity that an encoding could use, some with exceptions to it."""
    rng = np.random.default_rng(seed)
    prices = rng.integers(0, 50_000, rows) / 100
    odd = rng.random(rows) < 0.01
    return {
        "noise": random_bits(rng, "u8", rows),
        "float noise": random_bits(rng, "f4", rows),
        "constant": np.full(rows, -7, "i2"),
        "counter": np.arange(rows) * 3 + (2**63 - 1 - 3 * rows),
        "clock": (np.cumsum(rng.integers(0, 9, rows)) * 1000).astype("M8[us]"),
        "prices": prices,
        "odd prices": np.where(odd, rng.choice([-0.0, np.nan, np.inf, 5e-324, np.pi], rows), prices),
        "widened": rng.normal(size=rows).astype("f4").astype("f8"),
        "few": rng.choice(random_bits(rng, "i8", 9), rows),
        "runs": (np.cumsum(odd) % 200).astype("u1"),
        "skewed": rng.geometric(0.05, rows).astype("i4"),
        "flags": rng.random(rows) < 0.1,
        "gaps": np.ma.MaskedArray(rng.integers(-99, 99, rows, "i1"), rng.random(rows) < 0.3),
        "labels": np.array(["north", "", "süd", "east"])[rng.integers(0, 4, rows)],
    }
