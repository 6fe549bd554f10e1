"""One schema for several inputs. Types that differ only in layout agree; only a union widens any."""

import warnings
from collections.abc import Iterator
from typing import Any

from colonnade import _metadata
from colonnade._core import Array, Field
from colonnade._input.source import Source
from colonnade.errors import InvalidArgumentError
from colonnade.interop._schema import changed

_FAMILIES = {
    "large_string": "string",
    "string_view": "string",
    "large_binary": "binary",
    "binary_view": "binary",
    "large_list": "list",
}


def merged(inputs: list[tuple[str, Source]], on_mismatch: str) -> list[Source]:
    """The named sources, all with the same fields, in the order of the first. It also gives the table's metadata."""
    if len(inputs) == 1:
        return [inputs[0][1]]
    schemas = [(path, {field.name: field for field in source.fields}) for path, source in inputs]
    fields, dropped = [], []
    for name in dict.fromkeys(name for _, schema in schemas for name in schema):
        column = _column(name, schemas, on_mismatch == "union")
        if isinstance(column, Field):
            fields.append(column)
        elif on_mismatch == "drop":
            dropped.append(column)
        else:
            union = " or on_mismatch='union'" if isinstance(_column(name, schemas, True), Field) else ""
            raise InvalidArgumentError(f"{column}; use columns= or dtypes=, or pass on_mismatch='drop'{union}")
    if dropped and not fields:
        raise InvalidArgumentError(f"the inputs have no column in common: {dropped[0]}")
    for reason in dropped:
        warnings.warn(f"{reason}, so it is dropped", RuntimeWarning, stacklevel=2)
    return [_conformed(path, source, fields) for path, source in inputs]


def _conformed(path: str, source: Source, fields: list[Field]) -> Source:
    from colonnade.interop._widening import nulls, widened  # it needs NumPy

    places = {field.name: place for place, field in enumerate(source.fields)}

    def batches() -> Iterator[tuple[list[Array], int]]:
        for arrays, rows in source.batches:
            try:
                columns = [
                    widened(f.name, arrays[places[f.name]], f) if f.name in places else nulls(rows) for f in fields
                ]
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"{path}: {error}") from None
            yield columns, rows

    return source._replace(fields=fields, batches=batches())


def _column(name: str, schemas: list[tuple[str, dict[str, Field]]], widen: bool) -> Field | str:
    """The column's common field, or why it has none."""
    origin, common = next((path, schema[name]) for path, schema in schemas if name in schema)
    for path, schema in schemas:
        if (field := schema.get(name, Field(name, "null") if widen else None)) is None:
            return f"column {name!r} is in {origin} but not in {path}"
        if (united := united_field(common, field, widen)) is None:
            return f"column {name!r} is {_described(common)} in {origin} but {_described(field)} in {path}"
        origin, common = path if common.kind == "null" else origin, united
    return common


def united_field(a: Field, b: Field, widen: bool) -> Field | None:
    if "null" in (a.kind, b.kind):  # a column without values has no type to disagree with
        return changed(b if a.kind == "null" else a, name=a.name, nullable=True)
    if widen and a.kind == b.kind == "struct" and _identity(a) != _identity(b) and not _meaning(a) + _meaning(b):
        a, b = _with_all_members(a, b)
    if _identity(a) != _identity(b):
        from colonnade.interop._widening import widest

        wider = widest(a, b) if widen and not _meaning(a) + _meaning(b) else None
        return wider and changed(
            wider, nullable=a.nullable or b.nullable, metadata=_metadata.without_dtype_notes(a.metadata)
        )
    children = [united_field(*pair, widen) for pair in zip(a.children, b.children, strict=True)]
    if any(child is None for child in children):
        return None
    changes: dict[str, Any] = {"children": children, "nullable": a.nullable or b.nullable}
    if a.kind == "categorical":  # together, the categories may outnumber a narrow code
        changes["index"] = a.index if a.index == b.index and a.ordered else "int32"
    # A note says how to give values back, and may not be true of another file's.
    notes, others = dict(a.metadata), dict(b.metadata)
    for key in _metadata.NUMPY, _metadata.PANDAS:
        ours, theirs = notes.get(key, b""), others.get(key, b"")
        if ours[:2] == theirs[:2] and ours[:2] in (b"<U", b"|S"):
            notes[key] = max(ours, theirs, key=lambda note: (len(note), note))
        elif ours != theirs:
            notes.pop(key, None)
    return changed(a, metadata=list(notes.items()), **changes)


def _with_all_members(a: Field, b: Field) -> tuple[Field, Field]:
    """Both structs with the members of either, in one order. A member that one lacks is null there."""
    names = dict.fromkeys(member.name for member in (*a.children, *b.children))

    def completed(struct: Field) -> Field:
        members = {member.name: member for member in struct.children}
        if len(members) < len(struct.children):  # members of one name cannot be matched
            return struct
        return changed(struct, children=[members.get(name) or Field(name, "null") for name in names])

    return completed(a), completed(b)


def family(field: Field) -> str:
    """The kind, whatever its layout."""
    return _FAMILIES.get(field.kind, field.kind)


def _identity(field: Field) -> tuple[object, ...]:
    members = [child.name for child in field.children] if field.kind == "struct" else len(field.children)
    sizes = field.size, field.precision, field.scale
    return family(field), field.unit, field.zone, sizes, field.ordered, members, _meaning(field)


def _meaning(field: Field) -> str:
    """What the notes make of the values, where the type alone does not say."""
    pandas = _metadata.note(field.metadata, _metadata.PANDAS)
    if pandas.startswith(("period[", "interval[")):
        return pandas
    return _metadata.note(field.metadata, _metadata.NUMPY) if field.kind in ("int64", "fixed_list") else ""


def _described(field: Field) -> str:
    return _meaning(field) or field.type_name
