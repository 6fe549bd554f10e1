"""Lists, fixed-size lists, structs and maps, from Arrow, Python and NumPy."""

import datetime as dt
import itertools
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_same_arrow

import colonnade as cn

LEAVES = {pa.int16(): st.integers(-99, 99), pa.string(): st.text(max_size=3), pa.bool_(): st.booleans()}
TYPES = st.recursive(
    st.sampled_from(list(LEAVES)),
    lambda inner: st.one_of(
        inner.map(pa.list_),
        inner.map(pa.large_list),
        inner.map(lambda item: pa.list_(item, 2)),
        inner.map(lambda item: pa.map_(pa.string(), item)),
        st.tuples(inner, inner).map(lambda pair: pa.struct(zip("ab", pair, strict=True))),
    ),
    max_leaves=4,
)


def values_of(kind):
    if pa.types.is_struct(kind):
        values = st.fixed_dictionaries({member.name: values_of(member.type) for member in kind})
    elif pa.types.is_map(kind):
        values = st.lists(st.tuples(st.text(max_size=2), values_of(kind.item_type)), max_size=3)
    elif kind in LEAVES:
        values = LEAVES[kind]
    else:
        size = getattr(kind, "list_size", 0)
        values = st.lists(values_of(kind.value_type), min_size=size, max_size=size or 3)
    return values | st.none()


@settings(max_examples=40)
@given(data=st.data(), kind=TYPES)
def test_any_nesting_sliced_chunked_and_selected(stored, data, kind):
    whole = pa.array(data.draw(st.lists(values_of(kind), min_size=1, max_size=6)) * 4, kind)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), min_size=1, max_size=3)))
    source = pa.table({"x": pa.chunked_array([*(whole[a:b] for a, b in itertools.pairwise(cuts)), whole[1:]])})
    table = stored(source)
    assert_same_arrow(table.arrow(), source)
    rows = data.draw(st.lists(st.integers(0, len(source) - 1), min_size=1, max_size=9))
    assert_same_arrow(table[rows].arrow(), source.take(rows))
    assert_same_arrow(table[2:].arrow(), source[2:])


def test_rows_across_pages(stored):
    values = [None if row % 7 == 0 else [{"n": row, "s": [str(row)] * (row % 3)}] * (row % 4) for row in range(40_000)]
    table = stored({"x": values})
    mask = np.arange(len(values)) % 97 == 3
    assert table["x"].array().tolist() == values
    assert table[30_001:5:-13, "x"].array().tolist() == values[30_001:5:-13]
    assert table[mask, "x"].array().tolist() == values[3::97]


OBJECTS = {
    "lists": [[1, None], None, []],
    "deep": [[[["a"], None, []], None], [], None],
    "tuples": [(1, 2), None, ()],
    "empty lists": [[], None, [None]],
    "structs": [{"a": 2**63, "b": {"c": [None, b"x"]}}, None, {"a": None, "b": None}],
    "missing keys": [{"a": 1}, {"b": "x", "a": None}, None],
    "empty dicts": [{}, None, {}],
    "maps": [{1: [0.5], 2: None}, None, {}],
    "pairs as keys": [{(1, 2): "a"}, None, {}],
    "many keys": [{f"k{number}": number for number in range(300)}, {"other": None}, None],
    "rich leaves": [[{"on": dt.date(2020, 2, 29), "cost": Decimal("1.50"), "z": 1j}, None], None, []],
}


@pytest.mark.parametrize("name", OBJECTS)
def test_objects_come_back(stored, name):
    values = OBJECTS[name]
    assert stored({"x": values})["x"].array().tolist() == values
    table = stored(pd.DataFrame({"x": values}))
    table.arrow().validate(full=True)
    assert (table.frame()["x"].dtype, table.frame()["x"].tolist()) == (object, values)


@pytest.mark.parametrize("name", ["lists", "deep", "missing keys"])
def test_objects_get_the_type_that_pyarrow_gives(stored, name):
    assert stored({"x": OBJECTS[name]})["x"].arrow().equals(pa.chunked_array([OBJECTS[name]]))


@pytest.mark.parametrize(
    "array",
    [
        np.array([0.5, np.nan], "f4"),
        np.arange(6, dtype="u1").reshape(3, 2),
        np.array(["a", "bc"]),
        np.array([1, "NaT"], "M8[D]"),
        np.array([1, None], object),
        np.ma.MaskedArray([1, 2], [True, False]),
        np.array([(1, 0.5), (2, 1.5)], [("n", "i2"), ("f", "f4")]),
    ],
    ids=lambda array: str(array.dtype),
)
def test_an_array_in_each_row(stored, array):
    values = [array, None, array[:0], array[:1]]
    result = stored(pd.DataFrame({"x": pd.Series(values, dtype=object)})).frame()["x"].tolist()
    assert repr(result) == repr(values)


def test_arrays_of_different_dtypes_are_not_rounded(stored):
    values = [np.array([2**63 + 1], "u8"), np.array([1], "i8")]
    assert stored({"x": values})["x"].arrow().to_pylist() == [[2**63 + 1], [1]]


def test_nested_structured_dtypes(stored):
    point = [("x", "f4"), ("tag", "U2"), ("inner", [("n", "i2", (2,))])]
    records = np.zeros(3, [("id", "i8"), ("at", point), ("path", point, (2,))])
    records["at"]["tag"] = ["a", "bc", ""]
    records["path"]["inner"]["n"] = np.arange(12).reshape(3, 2, 2)
    result = np.asarray(stored(records))
    assert (result.dtype, result.tobytes()) == (records.dtype, records.tobytes())


def test_masked_members(stored):
    records = np.ma.MaskedArray(np.ones(2, [("p", [("a", "i4"), ("b", "i1")])]))
    records["p"]["a"][1] = np.ma.masked
    column = stored(records)["p"]
    assert column.arrow().to_pylist() == [{"a": 1, "b": 1}, {"a": None, "b": 1}]
    assert column.array(masked=True).tolist() == [(1, 1), (None, 1)]
    assert column.array(fill=9).tolist() == [(1, 1), (9, 1)]
    with pytest.raises(cn.InvalidArgumentError, match=r"'p'.*fill="):
        column.array()


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ([[0.5]], [[1, None], None]),
        ([[["a"]]], [[], [None], [[]]]),
        ([{"a": 0.5, "b": "x"}, {"a": 1.5}], [{"b": "y", "a": 2}, None]),
        ([{"a": 0.5, "b": "x"}, {"a": 1.5}], [{"a": 2}]),
        ([{1: 0.5}], [{2: 3, 4: None}, None]),
        ([{1: 0.5}], [{}, None]),
    ],
)
def test_later_batches_fit(path, first, later):
    with cn.create(path) as writer:
        writer.write({"x": first})
        writer.write({"x": later})
    assert cn.open(path)["x"].array().tolist() == first + later


@pytest.mark.parametrize(("first", "later"), [([[1]], [[0.5]]), ([{"a": 1}], [{"a": 1, "b": 2}]), ([[1]], [{"a": 1}])])
def test_later_batches_that_would_change(path, first, later):
    with cn.create(path) as writer:
        writer.write({"culprit": first})
        with pytest.raises(cn.ColonnadeError, match="culprit"):
            writer.write({"culprit": later})


def endless():
    values = []
    values.append(values)
    return [values]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([[1], 2], "mixes int and list"),
        ([[1], {"a": 1}], "mixes dict and list"),
        ([[2**53 + 1], [0.5]], "round"),
        ([{"a": 1}, {"a": "x"}], "mixes int and str"),
        ([{None: 1}], "key cannot be null"),
        ([{"a\0": 1}], "NUL"),
        ([{"a": None}, {}], "missing from some"),
        ([[np.array(1)]], "without dimensions"),
        (endless(), "contains itself"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused(path, values, cause):
    column = pd.Series(np.fromiter(values, object), dtype=object)
    with pytest.raises(cn.ColonnadeError, match=f"culprit.*{cause}"):
        cn.store({"culprit": column}, path)
    assert not path.exists()
