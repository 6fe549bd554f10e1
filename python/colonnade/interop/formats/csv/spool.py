"""Parsed blocks, waiting for the last one to confirm their types."""

import tempfile
from collections.abc import Iterator
from typing import IO, Any

from colonnade.interop.formats.csv.backend import pa

_MEMORY_BYTES = 160 << 20


class Spool:
    """Holds the first batches in memory, and the rest in a temporary file that has no name."""

    def __init__(self) -> None:
        self._held: list[Any] = []
        self._bytes = 0
        self._file: IO[bytes] | None = None
        self._spilled: list[tuple[Any, int]] = []  # each batch's schema and size

    def add(self, batch: Any) -> None:
        self._bytes += batch.get_total_buffer_size()
        if self._bytes <= _MEMORY_BYTES:
            self._held.append(batch)
            return
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        schema = batch.schema
        if self._spilled and self._spilled[-1][0] == schema:
            schema = self._spilled[-1][0]  # one copy, because a wide table's is large
        self._spilled.append((schema, self._file.write(batch.serialize())))

    def drain(self) -> Iterator[Any]:
        self._held.reverse()
        while self._held:
            yield self._held.pop()
        if self._file:
            self._file.seek(0)
            for schema, size in self._spilled:
                yield pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), schema)

    def close(self) -> None:
        self._held.clear()
        if self._file:
            self._file.close()

    __del__ = close  # a caller that wants only the fields never starts on the batches
