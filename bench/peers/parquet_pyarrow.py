"""Parquet with zstd, through pyarrow."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench.dataset import Dataset
from bench.peers.base import Peer, Reader, projection


class ParquetPyarrow(Peer):
    package = "pyarrow"
    suffix = ".parquet"

    def write(self, source: pa.Table, path: Path) -> Path:
        pq.write_table(source, path, compression="zstd")
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        # Faster than `read_table`, which goes through the dataset layer.
        return lambda: pq.ParquetFile(stored, memory_map=True, pre_buffer=False).read(projection(column))
