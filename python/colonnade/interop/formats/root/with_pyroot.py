"""The PyROOT back end.

RDataFrame is not used, since it compiles column names. The interpreter sees loops.h and the types that `_cpp`
spells from a fixed table: a type named in a file is parsed here and never passed on."""

import contextlib
import errno
import math
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from colonnade._core import Array, Field
from colonnade._dtypes import Values, view
from colonnade._optional import require
from colonnade.errors import CorruptFileError, MissingDependencyError, storage_error
from colonnade.interop.formats.root import branches

ROOT = require("ROOT", "backend='ROOT'")
if ROOT.gROOT.GetVersionInt() < 63600 or not ROOT.gInterpreter.Declare(Path(__file__).with_name("loops.h").read_text()):
    raise MissingDependencyError("backend='ROOT' needs a working ROOT 6.36 or later; pass backend='uproot'")
_loops = ROOT.colonnade_root

# The letter in a leaf list, the C++ type, and its other spellings.
_TYPES = {
    "bool": ("O", "bool", "Bool_t"),
    "int8": ("B", "std::int8_t", "Char_t", "char"),
    "uint8": ("b", "std::uint8_t", "UChar_t", "unsigned char"),
    "int16": ("S", "std::int16_t", "Short_t", "short"),
    "uint16": ("s", "std::uint16_t", "UShort_t", "unsigned short"),
    "int32": ("I", "std::int32_t", "Int_t", "int"),
    "uint32": ("i", "std::uint32_t", "UInt_t", "unsigned int"),
    "int64": ("L", "std::int64_t", "Long64_t", "Long_t", "long"),
    "uint64": ("l", "std::uint64_t", "ULong64_t", "ULong_t", "unsigned long"),
    "float32": ("F", "float", "Float_t"),
    "float64": ("D", "double", "Double_t"),
    "string": ("C", "std::string", "string"),
}
_KINDS = {spelling: kind for kind, (_, *spellings) in _TYPES.items() for spelling in spellings}


def _parse(name: str) -> Field | None:
    name = name.strip()
    if name in _KINDS:
        return Field("item", _KINDS[name])
    if (match := re.fullmatch(r"(?:(?:std::)?vector|ROOT::VecOps::RVec)<(.+)>", name)) and (item := _parse(match[1])):
        return Field("item", "list", children=[item])
    if (match := re.fullmatch(r"std::array<(.+),([1-9][0-9]{0,8})>", name)) and (item := _parse(match[1])):
        return Field("item", "fixed_list", size=int(match[2]), children=[item])
    return None


def _cpp(field: Field) -> str:
    if field.kind == "list":
        return f"std::vector<{_cpp(field.children[0])}>"
    if field.kind == "fixed_list":
        return f"std::array<{_cpp(field.children[0])},{field.size}>"
    return _TYPES[field.kind][1]


@contextlib.contextmanager
def _plain_name(path: str) -> Iterator[str]:
    """A link to `path`, in whose own name ROOT would interpret `?`, `#`, `$` and `:`."""
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(os.path.abspath(path), link := os.path.join(folder, "link"))
        yield link


@contextlib.contextmanager
def open_tree(path: str, treename: str | None) -> Iterator[branches.Tree]:
    os.stat(path)
    with _plain_name(path) as link, ROOT.TDirectory.TContext(), contextlib.ExitStack() as stack:
        try:
            file = ROOT.TFile.Open(link)
        except OSError:
            raise CorruptFileError("ROOT cannot open the file, which is damaged or not a ROOT file") from None
        stack.callback(file.Close)
        ROOT.gROOT.cd()
        keys = dict(_keys(file, ""))
        classes = {name: key.GetClassName() for name, key in keys.items()}
        name = branches.pick_tree(classes, treename)
        noted = classes.get(branches.note_name(name)) == "TObjString"
        note = str(keys[branches.note_name(name)].ReadObj().GetString()) if noted else None
        if classes[name] == "ROOT::RNTuple":
            yield _rntuple(ROOT.RNTupleReader.Open(keys[name].ReadObject["ROOT::RNTuple"]()), note)
        else:
            yield _ttree(keys[name].ReadObj(), note)


def _keys(directory: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name in dict.fromkeys(key.GetName() for key in directory.GetListOfKeys()):
        key = directory.GetKey(name)  # the latest cycle
        yield prefix + name, key
        if key.GetClassName() in ("TDirectory", "TDirectoryFile"):
            yield from _keys(key.ReadObj(), f"{prefix}{name}/")


def _ttree(tree: Any, note: str | None) -> branches.Tree:
    found: dict[str, Any] = {}
    for branch in tree.GetListOfBranches():
        name = branch.GetName()
        while name in found:
            name += "_"
        found[name] = branch
    types = {name: _branch_type(branch) for name, branch in found.items()}
    rows = tree.GetEntries()

    def read(name: str, start: int, stop: int) -> Array:
        branch, field = found[name], types[name]
        assert isinstance(field, Field)
        if branch.ClassName() == "TBranch":
            leaves = [_read_leaf(leaf, start, stop) for leaf in branch.GetListOfLeaves()]
            return Array.from_buffers(field, len(leaves[0]), children=leaves) if field.kind == "struct" else leaves[0]
        flat = _flat_for(field)
        # ROOT has a dictionary for vector<char>, but none for vector<signed char>.
        _loops.read_object[_cpp(field).replace("std::int8_t", "char")](branch, start, stop, flat)
        return _from_flat(field, flat)

    return branches.Tree(
        rows,
        types,
        note,
        lambda names: sum(found[name].GetTotBytes() for name in names) / max(rows, 1),
        lambda names: [],  # a branch keeps its current basket
        lambda names, start, stop: [read(name, start, stop) for name in names],
    )


def _branch_type(branch: Any) -> Field | str:
    if branch.ClassName() != "TBranch":
        name = str(branch.GetClassName())
        whole = branch.ClassName() == "TBranchElement" and not branch.GetListOfBranches().GetEntries()
        return (_parse(name) if whole and "RVec" not in name else None) or name
    leaves = [field for leaf in branch.GetListOfLeaves() if (field := _leaf_type(leaf))]
    if not leaves or len(leaves) != branch.GetNleaves():
        return str(branch.GetTitle())
    if len(leaves) == 1:
        return leaves[0]
    names = [leaf.GetName() for leaf in branch.GetListOfLeaves()]
    return Field("item", "struct", children=[leaf.replace(name, []) for leaf, name in zip(leaves, names, strict=True)])


def _read_leaf(leaf: Any, start: int, stop: int) -> Array:
    field = _leaf_type(leaf)
    assert field is not None
    flat = _flat_for(field)
    _loops.read_leaf(
        leaf, leaf.GetLenStatic() if field.kind == "list" else 0, field.kind == "string", start, stop, flat
    )
    return _from_flat(field, flat)


def _leaf_type(leaf: Any) -> Field | None:
    if leaf.ClassName() == "TLeafC":
        return Field("item", "string")
    field = _parse({"Float16_t": "float", "Double32_t": "double"}.get(leaf.GetTypeName(), leaf.GetTypeName()))
    sizes = [int(size) for size in re.findall(r"\[([0-9]+)\]", leaf.GetTitle())]
    if field is None or math.prod(sizes) != leaf.GetLenStatic():
        return None
    for size in reversed(sizes):
        field = Field("item", "fixed_list", size=size, children=[field])
    return Field("item", "list", children=[field]) if leaf.GetLeafCount() else field


def _rntuple(reader: Any, note: str | None) -> branches.Tree:
    descriptor = reader.GetDescriptor()
    types: dict[str, Any] = {}
    for field in descriptor.GetTopLevelFields():
        spelling = str(field.GetTypeName())
        types[str(field.GetFieldName())] = _parse(spelling) or spelling or "a record"
    rows = reader.GetNEntries()

    def read(names: list[str], start: int, stop: int) -> list[Array]:
        flats = [_flat_for(types[name]) for name in names]
        for name, flat in zip(names, flats, strict=True):
            _loops.read_field[_cpp(types[name])](reader, name, start, stop, flat)
        return [_from_flat(types[name], flat) for name, flat in zip(names, flats, strict=True)]

    def row_bytes(names: list[str]) -> float:
        sample = min(rows, 256)
        return sum(_size(array) for array in read(names, 0, sample)) / max(sample, 1)

    return branches.Tree(rows, types, note, row_bytes, lambda names: [], read)


def _size(array: Array) -> int:
    return sum(part.nbytes for part in _buffers(array))


def _flat_for(field: Field) -> Any:
    return _loops.Flat(sum(level.kind in ("list", "string") for level in branches.levels(field)))


def _from_flat(field: Field, flat: Any, depth: int = 0) -> Array:
    if field.kind == "fixed_list":
        items = _from_flat(field.children[0], flat, depth)
        return branches.fixed_lists(field.size, len(items) // field.size, items)
    if field.kind in ("list", "string"):
        lengths = np.empty(flat.length_count(depth), "i8")
        flat.copy_lengths(depth, lengths.ctypes.data)
        if field.kind == "list":
            return branches.lists(branches.running_total(lengths), _from_flat(field.children[0], flat, depth + 1))
    data = np.empty(flat.byte_count(), "u1")
    flat.copy_bytes(data.ctypes.data)
    if field.kind == "string":
        return branches.strings(branches.running_total(lengths), data)
    return branches.numbers(data.view(field.kind))


def _buffers(array: Array) -> list[Values]:
    """The lengths at each depth, then the bytes."""
    if array.field.kind == "string":
        offsets, data = branches.bytes_of(array)
        return [np.diff(offsets), data]
    if not array.field.children:
        return [view(array.values, "u1")]
    lengths = [np.diff(branches.offsets_of(array))] if array.field.kind == "list" else []
    return lengths + _buffers(array.children[0])


def write(path: str, output: branches.Output, batches: branches.Batches) -> None:
    folder = os.path.dirname(os.path.abspath(path))
    with _plain_name(folder) as link, ROOT.TDirectory.TContext():
        draft = os.path.join(link, f".{uuid.uuid4().hex}.root")
        try:
            with ROOT.TFile.Open(draft, "CREATE", "", output.compression) as file:
                ROOT.gROOT.cd()
                file.WriteObject(ROOT.TObjString(output.note), branches.note_name(output.treename))
                _fill(file, output, batches)
            if file.TestBit(ROOT.TFile.kWriteError):
                raise storage_error(errno.EIO, path, "ROOT could not write the file")
            os.rename(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)


def _fill(file: Any, output: branches.Output, batches: branches.Batches) -> None:
    flats = [_flat_for(field) for field in output.branches]
    writer = _loops.NTupleWriter() if output.rntuple else _loops.TreeWriter(file, output.treename)
    for field, flat in zip(output.branches, flats, strict=True):
        if output.rntuple:
            writer.add[_cpp(field)](field.name, flat)
            continue
        *outer, leaf = branches.levels(field)
        counter = output.counters.get(field.name, "")
        shape = "".join(f"[{level.size or counter}]" for level in outer)
        size = 0 if leaf.kind == "string" else np.dtype(leaf.kind).itemsize * math.prod(f.size or 1 for f in outer)
        writer.add(field.name, f"{field.name}{shape}/{_TYPES[leaf.kind][0]}", counter, size, flat)
    if output.rntuple:
        writer.start(file, output.treename, output.compression)
    try:
        for arrays, rows in batches:
            for array, flat in zip(arrays, flats, strict=True):
                *lengths, data = _buffers(array)
                flat.clear()
                flat.set_bytes(data.ctypes.data, len(data))
                for depth, level in enumerate(lengths):
                    flat.set_lengths(depth, level.ctypes.data, len(level))
            writer.fill(rows)
    finally:
        writer.finish()  # also on failure: an RNTuple's writer must not outlive its file
