"""Parsed rows, kept in a private temporary file until their types are known."""

import marshal
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa


def put(spool: IO[bytes], columns: dict[str, Any], rows: int) -> None:
    """`columns` are all lists of values, or all Arrow arrays."""
    kept: Any = columns
    if any(isinstance(values, pa.Array) for values in columns.values()):
        batch = pa.record_batch(columns)
        kept = (bytes(batch.schema.serialize()), bytes(batch.serialize()))
    data = marshal.dumps((kept, rows), 2)  # later versions spend time looking for shared objects
    spool.write(len(data).to_bytes(8, "little"))
    spool.write(data)


def replay(spool: IO[bytes]) -> Iterator[tuple[dict[str, Any], int]]:
    spool.seek(0)
    while length := spool.read(8):
        kept, rows = marshal.loads(spool.read(int.from_bytes(length, "little")))
        if isinstance(kept, tuple):
            schema, data = map(pa.py_buffer, kept)
            batch = pa.ipc.read_record_batch(data, pa.ipc.read_schema(schema))
            kept = dict(zip(batch.schema.names, batch.columns, strict=True))
        yield kept, rows
