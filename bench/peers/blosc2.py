"""Blosc2 with shuffle and zstd: its bare codec in memory, which is faster, and its table file, which holds text."""

from pathlib import Path
from typing import Any

import blosc2
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bench.dataset import Dataset
from bench.peers.base import MemoryCodec, Peer, Reader, projection


class Blosc2(MemoryCodec):
    package = "blosc2"
    has_threads = True

    def pack(self, values: NDArray[Any]) -> bytes:
        packed: bytes = blosc2.compress2(values, typesize=values.itemsize)
        return packed

    def unpack(self, packed: bytes, like: NDArray[Any]) -> NDArray[Any]:
        values = np.empty_like(like)
        blosc2.decompress2(packed, dst=values)
        return values


class Blosc2Table(Peer):
    package = "blosc2"
    suffix = ".b2z"

    def write(self, source: pa.Table, path: Path) -> Path:
        batches = source.to_batches()
        blosc2.CTable.from_arrow(source.schema, batches, urlpath=str(path), create_summary_index=False).close()
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        schema = data.table.select(projection(column) or data.table.column_names).schema

        def read() -> pa.Table:
            with blosc2.CTable.open(str(stored)) as table:
                batches = table.iter_arrow_batches(columns=schema.names, batch_size=len(table))
                return pa.Table.from_batches(batches).cast(schema)

        return read
