"""A single Lance file, which spares Lance the manifests of a dataset."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from lance.file import LanceFileReader, LanceFileWriter
from numpy.typing import NDArray

from bench.dataset import Dataset
from bench.peers.base import Peer, Reader, projection

_BATCH_ROWS = 65_536  # Far faster for a full scan than the default of 1,024.


class Lance(Peer):
    package = "pylance"
    suffix = ".lance"

    def prepare(self, data: Dataset) -> pa.Table:
        return data.table.rename_columns([_legal(name) for name in data.table.column_names])

    def write(self, source: pa.Table, path: Path) -> Path:
        with LanceFileWriter(str(path), source.schema) as writer:
            writer.write_batch(source)
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        columns = projection(column and _legal(column))
        return lambda: LanceFileReader(str(stored), columns=columns).read_all(batch_size=_BATCH_ROWS).to_table()

    def taker(self, stored: Path, data: Dataset) -> Callable[[NDArray[np.int64]], Reader]:
        file = LanceFileReader(str(stored))

        def take(rows: NDArray[np.int64]) -> Reader:
            numbers = rows.tolist()
            return lambda: file.take_rows(numbers, batch_size=_BATCH_ROWS).to_table()

        return take

    def comparable(self, result: pa.Table, data: Dataset) -> pa.Table:
        names = {_legal(name): name for name in data.table.column_names}
        return result.rename_columns([names[name] for name in result.column_names])


def _legal(name: str) -> str:
    """Lance refuses a column whose name has a dot."""
    return name.replace(".", "\N{MIDDLE DOT}")
