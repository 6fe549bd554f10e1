"""Blosc2 with shuffle and zstd: its bare codec in memory, which is faster, and its table file, which holds text."""

from pathlib import Path

import blosc2
import numpy as np
import pyarrow as pa

from bench.dataset import Arrays, Dataset
from bench.peers.base import MemoryCodec, Peer, Reader, projection


class Blosc2(MemoryCodec):
    package = "blosc2"

    def write(self, source: Arrays, path: Path) -> dict[str, bytes]:
        return {name: blosc2.compress2(values, typesize=values.itemsize) for name, values in source.items()}

    def reader(self, stored: dict[str, bytes], data: Dataset, column: str | None) -> Reader:
        def read() -> Arrays:
            arrays = {name: np.empty_like(data.arrays[name]) for name in projection(column) or stored}
            for name, values in arrays.items():
                blosc2.decompress2(stored[name], dst=values)
            return arrays

        return read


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
