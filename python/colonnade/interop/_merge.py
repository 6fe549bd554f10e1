"""One schema for several inputs. Types that differ only in layout agree; no value is ever promoted."""

import warnings
from typing import Any

from colonnade import _metadata
from colonnade._core import Field
from colonnade._input.source import Source
from colonnade.errors import InvalidArgumentError
from colonnade.interop._schema import changed
from colonnade.interop._shaping import picked

_FAMILIES = {
    "large_string": "string",
    "string_view": "string",
    "large_binary": "binary",
    "binary_view": "binary",
    "large_list": "list",
}


def merged(inputs: list[tuple[str, Source]], drop: bool) -> list[Source]:
    """The named sources, all with the same fields, in the order of the first. It also gives the table's metadata."""
    if len(inputs) == 1:
        return [inputs[0][1]]
    schemas = [(path, {field.name: field for field in source.fields}) for path, source in inputs]
    fields, dropped = [], []
    for name in dict.fromkeys(name for _, schema in schemas for name in schema):
        column = _column(name, schemas)
        if isinstance(column, Field):
            fields.append(column)
        elif drop:
            dropped.append(column)
        else:
            raise InvalidArgumentError(f"{column}; use columns= or dtypes=, or pass on_mismatch='drop'")
    if dropped and not fields:
        raise InvalidArgumentError(f"the inputs have no column in common: {dropped[0]}")
    for reason in dropped:
        warnings.warn(f"{reason}, so it is dropped", RuntimeWarning, stacklevel=2)
    parts = []
    for (_, source), (_, schema) in zip(inputs, schemas, strict=True):
        places = {name: place for place, name in enumerate(schema)}
        parts.append(picked(source, [places[field.name] for field in fields])._replace(fields=fields))
    return parts


def _column(name: str, schemas: list[tuple[str, dict[str, Field]]]) -> Field | str:
    """The column's common field, or why it has none."""
    origin, common = next((path, schema[name]) for path, schema in schemas if name in schema)
    for path, schema in schemas:
        if (field := schema.get(name)) is None:
            return f"column {name!r} is in {origin} but not in {path}"
        if (united := _united(common, field)) is None:
            return f"column {name!r} is {_described(common)} in {origin} but {_described(field)} in {path}"
        origin, common = path if common.kind == "null" else origin, united
    return common


def _united(a: Field, b: Field) -> Field | None:
    if "null" in (a.kind, b.kind):  # a column without values has no type to disagree with
        return changed(b if a.kind == "null" else a, name=a.name, nullable=True)
    if _identity(a) != _identity(b):
        return None
    children = [_united(*pair) for pair in zip(a.children, b.children, strict=True)]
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
