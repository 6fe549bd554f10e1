"""What the back ends exchange: a branch is a number or a string, inside any lists and fixed lists."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from colonnade._core import Array, Field
from colonnade._dtypes import Values, view
from colonnade._input.arrow import empty
from colonnade._text import listing
from colonnade.errors import InvalidArgumentError

Batches = Iterable[tuple[list[Array], int]]


class Tree(NamedTuple):
    """A TTree or an RNTuple, open for reading."""

    rows: int
    branches: dict[str, Field | str]  # in the file's order; text is the C++ name of a type without an equivalent
    note: str | None
    row_bytes: Callable[[list[str]], float]
    boundaries: Callable[[list[str]], Sequence[int]]  # rows at which a read can start without repeating work
    read: Callable[[list[str], int, int], list[Array]]


class Output(NamedTuple):
    """Everything about a file but its rows. Names other than the tree's are C++ identifiers."""

    treename: str
    rntuple: bool
    compression: int  # as ROOT counts it: 100 * algorithm + level
    branches: list[Field]
    counters: dict[str, str]  # in a TTree, the branch that holds each list's lengths
    note: str


def note_name(treename: str) -> str:
    return f"{treename}_colonnade"


def pick_tree(classes: dict[str, str], treename: str | None) -> str:
    """`classes` has the class of every object in a file, by path."""
    trees = [name for name, kind in classes.items() if kind in ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")]
    if not trees:
        held = listing((f"{name!r} ({kind})" for name, kind in classes.items()), 20) or "nothing"
        raise InvalidArgumentError(f"the file has no TTree or RNTuple for treename= to pick; it holds {held}")
    if treename is None and len(trees) == 1:
        return trees[0]
    if treename is not None and treename.lstrip("/") in trees:
        return treename.lstrip("/")
    problem = "several trees" if treename is None else f"no tree {treename!r}"
    raise InvalidArgumentError(f"the file has {problem}; pick one of {listing(map(repr, trees), 20)} with treename=")


def levels(field: Field) -> Iterator[Field]:
    """From the outermost list to the number or string."""
    yield field
    for child in field.children:
        yield from levels(child)


def numbers(values: Values) -> Array:
    values = np.require(values, values.dtype.newbyteorder("="), ["C", "A"])
    return Array.from_buffers(Field("item", values.dtype.name), len(values), values.data)


def lists(offsets: Values, items: Array) -> Array:
    field = Field("item", "list", children=[items.field])
    return Array.from_buffers(field, len(offsets) - 1, offsets=offsets.data, children=[items])


def fixed_lists(size: int, rows: int, items: Array) -> Array:
    return Array.from_buffers(Field("item", "fixed_list", size=size, children=[items.field]), rows, children=[items])


def strings(offsets: Values, data: Values) -> Array:
    return Array.from_buffers(Field("item", "string"), len(offsets) - 1, data.data, offsets=offsets.data)


def offsets_of(array: Array) -> Values:
    return view(array.offsets(), "i8")


def bytes_of(array: Array) -> tuple[Values, Values]:
    """The offsets and the bytes of text or binary."""
    offsets = offsets_of(array)
    if len(view(array.values, "u1")) != offsets[-1]:  # a slice shares all of its parent's bytes; a copy has its own
        array = Array.concat([array.slice(0, 1), array.slice(1, len(array) - 1)]) if len(array) else empty(array.field)
    return offsets, view(array.values, "u1")[: offsets[-1]]


def is_utf8(array: Array) -> bool:
    """Whether all text in the array is. ROOT's strings are any bytes."""
    if array.field.kind != "string":
        return all(map(is_utf8, array.children))
    offsets, data = bytes_of(array)
    if data.max(initial=0) < 0x80:
        return True
    try:
        str(data.data, "utf-8")
    except UnicodeDecodeError:
        return False
    return not (data[offsets[offsets < len(data)]] >> 6 == 0b10).any()  # no value starts inside a character


def running_total(lengths: Values) -> Values:
    offsets = np.zeros(len(lengths) + 1, "i8")
    np.cumsum(lengths, out=offsets[1:])
    return offsets
