"""The uproot back end. Branches are taken as objects, because uproot evaluates a name as an expression."""

import collections
import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from colonnade._core import Array, Field
from colonnade._dtypes import PLAIN, view
from colonnade._input.arrow import empty
from colonnade._optional import require
from colonnade.interop.formats.root import branches

uproot = require("uproot", "a ROOT file")
ak = require("awkward", "a ROOT file")


class _NoEquivalentError(Exception):
    """No column type holds these values."""


_UNREADABLE = (
    _NoEquivalentError,
    NotImplementedError,
    uproot.interpretation.objects.CannotBeAwkward,
    uproot.interpretation.identify.UnknownInterpretation,
)


@contextlib.contextmanager
def open_tree(path: str, treename: str | None) -> Iterator[branches.Tree]:
    # Given a path, uproot would look in it for a URL and an object's name.
    with open(path, "rb") as stream, uproot.open(stream, array_cache=None) as file:
        classes = file.classnames(cycle=False)
        name = branches.pick_tree(classes, treename)
        noted = classes.get(branches.note_name(name)) == "TObjString"
        note = str(file[branches.note_name(name)]) if noted else None
        yield (_rntuple if classes[name] == "ROOT::RNTuple" else _ttree)(file[name], note)


def _ttree(tree: Any, note: str | None) -> branches.Tree:
    # A split object is read as its members, which go by their full paths only where their names clash.
    leaves = [(path, branch) for path, branch in tree.iteritems() if not branch.branches]
    uses = collections.Counter(branch.name for _, branch in leaves)
    found: dict[str, Any] = {}
    for path, branch in leaves:
        name = branch.name if uses[branch.name] == 1 else path
        while name in found:
            name += "_"
        found[name] = branch

    def boundaries(names: list[str]) -> list[int]:
        return sorted(set.intersection(*(set(map(int, found[name].entry_offsets)) for name in names))) if names else []

    def read(names: list[str], start: int, stop: int) -> list[Array]:
        return [_read_branch(found[name], start, stop) for name in names]

    return branches.Tree(
        int(tree.num_entries),  # Geant4 and old versions of ROOT count in floats
        {name: _type(branch, lambda b: b.interpretation.awkward_form(b.file)) for name, branch in found.items()},
        note,
        lambda names: sum(found[name].member("fTotBytes") for name in names) / max(tree.num_entries, 1),
        boundaries,
        read,
    )


def _read_branch(branch: Any, start: int, stop: int) -> Array:
    if [leaf.classname for leaf in branch.member("fLeaves")] != ["TLeafC"]:
        return _from_awkward(branch.array(entry_start=start, entry_stop=stop).layout)
    # Text follows its length, in one byte or five. ROOT writes not even that for "", which derails uproot's parser.
    raw = _from_awkward(branch.array(uproot.AsJagged(uproot.AsDtype("u1")), start, stop).layout)
    offsets, data = branches.offsets_of(raw), view(raw.children[0].values, "u1")
    sizes = np.diff(offsets)
    headers = np.where(sizes > 255, 5, np.minimum(sizes, 1))
    keep = np.ones(len(data), bool)
    for place in range(5):
        keep[offsets[:-1][headers > place] + place] = False
    return branches.strings(branches.running_total(sizes - headers), data[keep])


def _rntuple(tree: Any, note: str | None) -> branches.Tree:
    found = {field.name: field for field in tree.fields}

    def only(names: list[str]) -> Any:
        ids = {part.field_id for name in names for part in (found[name], *found[name].itervalues())}
        return lambda field: field.field_id in ids

    def read(names: list[str], start: int, stop: int) -> list[Array]:
        layout = tree.arrays(filter_field=only(names), entry_start=start, entry_stop=stop).layout
        return [_from_awkward(layout[name]) for name in names]

    return branches.Tree(
        tree.num_entries,
        {name: _type(field, lambda f: f.to_akform()[0].content(f.name)) for name, field in found.items()},
        note,
        lambda names: 2**30 / tree.num_entries_for(f"{2**30} B", filter_field=only(names)) if tree.num_entries else 1,
        lambda names: [cluster.num_first_entry + cluster.num_entries for cluster in tree.cluster_summaries],
        read,
    )


def _type(branch: Any, form_of: Any) -> Field | str:
    try:
        return _from_awkward(form_of(branch).length_zero_array()).field
    except _UNREADABLE:
        return str(branch.typename)


def _from_awkward(layout: Any) -> Array:
    return _convert(ak.to_packed(layout, highlevel=False), None)


def _convert(layout: Any, mask: Any) -> Array:
    rows = layout.length
    if layout.is_option:
        flags = np.ascontiguousarray(layout.mask_as_bool(valid_when=False))
        if flags.all():  # there is no value to stand in the nulls' places
            items = layout.content.form.length_one_array()[np.zeros(rows, "i8")]
        else:
            items = layout.project()[np.maximum(np.cumsum(~flags) - 1, 0)]
        return _convert(ak.to_packed(items, highlevel=False), flags.data)
    if layout.is_indexed:
        return _convert(ak.to_packed(layout.project(), highlevel=False), mask)
    if layout.is_numpy and layout.data.ndim > 1:
        return _convert(layout.to_RegularArray(), mask)
    if layout.is_numpy and layout.dtype.name in PLAIN:
        array = branches.numbers(layout.data)
        return array if mask is None else Array.from_buffers(array.field, rows, array.values, mask)
    if layout.is_record and layout.fields:
        members = [_convert(layout.content(name), None) for name in layout.fields]
        fields = [member.field.replace(name, []) for name, member in zip(layout.fields, members, strict=True)]
        return Array.from_buffers(Field("item", "struct", children=fields), rows, mask=mask, children=members)
    if not layout.is_list:
        raise _NoEquivalentError
    text = {"string": "string", "bytestring": "binary"}.get(layout.parameter("__array__"))
    if layout.is_regular and not text:
        items = _convert(layout.content, None)
        field = Field("item", "fixed_list", size=layout.size, children=[items.field])
        return Array.from_buffers(field, rows, mask=mask, children=[items])
    layout = layout.to_ListOffsetArray64(True)
    offsets = np.ascontiguousarray(layout.offsets.data).data
    if text:
        return Array.from_buffers(Field("item", text), rows, layout.content.data.data, mask, offsets)
    items = _convert(layout.content, None)
    return Array.from_buffers(Field("item", "list", children=[items.field]), rows, None, mask, offsets, [items])


def write(path: str, output: branches.Output, batches: branches.Batches) -> None:
    names = [field.name for field in output.branches]
    layouts = [_to_awkward(empty(field)) for field in output.branches]
    compression = uproot.compression.Compression.from_code(output.compression)
    with open(path, "x+b") as stream, uproot.recreate(stream, compression=compression) as file:
        file[branches.note_name(output.treename)] = output.note
        if output.rntuple:
            tree = file.mkrntuple(output.treename, ak.contents.RecordArray(layouts, names).form)
        else:
            types = {name: layout.form.type for name, layout in zip(names, layouts, strict=True)}
            tree = file.mktree(output.treename, types, counter_name=output.counters.get)
        for arrays, _ in batches:
            layouts = [_to_awkward(array) for array in arrays]
            if output.rntuple:  # a dict's fields would be sorted by name
                tree.extend(ak.Array(ak.contents.RecordArray(layouts, names)))
            else:
                tree.extend({name: ak.Array(layout) for name, layout in zip(names, layouts, strict=True)})


def _to_awkward(array: Array) -> Any:
    field = array.field
    if field.kind == "string":
        offsets, data = branches.bytes_of(array)
        letters = ak.contents.NumpyArray(data, parameters={"__array__": "char"})
        return ak.contents.ListOffsetArray(ak.index.Index64(offsets), letters, parameters={"__array__": "string"})
    if field.kind == "list":
        return ak.contents.ListOffsetArray(ak.index.Index64(branches.offsets_of(array)), _to_awkward(array.children[0]))
    if field.kind == "fixed_list":
        return ak.contents.RegularArray(_to_awkward(array.children[0]), field.size)
    return ak.contents.NumpyArray(view(array.values, field.kind))
