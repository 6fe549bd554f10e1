"""Feather, Arrow's own file, with LZ4."""

from pathlib import Path

import pyarrow as pa
from pyarrow import feather

from bench.dataset import Dataset
from bench.peers.base import Peer, Reader, projection


class Feather(Peer):
    package = "pyarrow"
    suffix = ".feather"

    def write(self, source: pa.Table, path: Path) -> Path:
        feather.write_feather(source, path, compression="lz4")
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        return lambda: feather.read_table(stored, projection(column), memory_map=True)
