"""Colonnade through its public API with default options: checksums and fsync are on."""

from pathlib import Path

import pyarrow as pa

import colonnade as cn
from bench.dataset import Dataset
from bench.peers.base import Peer, Reader


class Colonnade(Peer):
    package = "colonnade"
    suffix = ".cln"

    def version(self) -> str:
        return cn.__version__

    def write(self, source: pa.Table, path: Path) -> Path:
        cn.store(source, path)
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        """To NumPy where it has the types and can mark the nulls, else to Arrow."""
        if column is None:
            if all(map(_fits_numpy, data.table.columns)):
                return lambda: cn.open(stored).dict()
            return self.arrow_reader(stored, data)
        if _fits_numpy(data.table[column]):
            return lambda: {column: cn.open(stored)[column].array()}
        return lambda: cn.open(stored)[[column]].arrow()

    def arrow_reader(self, stored: Path, data: Dataset) -> Reader:
        return lambda: cn.open(stored).arrow()


def _fits_numpy(column: pa.ChunkedArray) -> bool:
    if pa.types.is_integer(column.type):
        return not column.null_count
    return any(test(column.type) for test in (pa.types.is_floating, pa.types.is_timestamp, pa.types.is_duration))
