"""Objects that speak Arrow's PyCapsule interface. None of this needs pyarrow."""

from collections.abc import Iterator

from colonnade._core import Array, ArrowStream, Field
from colonnade._input.source import Source
from colonnade._optional import is_instance
from colonnade.errors import InvalidArgumentError, UnsupportedTypeError


def source_of(data: object) -> Source:
    stream = ArrowStream(data)
    table = stream.field
    if table.kind != "struct":
        raise UnsupportedTypeError(f"this {type(data).__name__} is one column, not a table; pass {{name: column}}")
    in_memory = is_instance(data, "pyarrow", "Table", "RecordBatch") or is_instance(data, "polars", "DataFrame")
    return Source(table.children, table.metadata, _batches(stream), in_memory)


def _batches(stream: ArrowStream) -> Iterator[tuple[list[Array], int]]:
    while (batch := stream.next()) is not None:
        if batch.null_count:
            raise InvalidArgumentError("a table's row cannot be null as a whole; store the structs as {name: column}")
        yield batch.children, len(batch)


def column_of(name: str, values: object) -> tuple[Field, Array]:
    array = _joined(ArrowStream(values)) if hasattr(values, "__arrow_c_stream__") else Array.from_arrow(values)
    return array.field.replace(name, array.field.metadata), array


def _joined(stream: ArrowStream) -> Array:
    pieces = list(iter(stream.next, None)) or [empty(stream.field)]
    return pieces[0] if len(pieces) == 1 else Array.concat(pieces)


def empty(field: Field) -> Array:
    """An array without rows."""
    return Array.from_buffers(field, 0, b"", offsets=bytes(8), children=[empty(child) for child in field.children])
