"""CemirCol: zstd level 22 over each column. It has only int64 and float64, so narrower columns are widened."""

from pathlib import Path

import numpy as np
from cemircol import CemircolReader, CemircolWriter

from bench.dataset import Arrays, Dataset
from bench.peers.base import Peer, Reader, projection


class Cemircol(Peer):
    package = "cemircol"
    suffix = ".cemir"
    numeric_only = True
    slow_writer = True

    def prepare(self, data: Dataset) -> Arrays:
        return {name: a.astype(np.float64 if a.dtype.kind == "f" else np.int64) for name, a in data.arrays.items()}

    def write(self, source: Arrays, path: Path) -> Path:
        CemircolWriter.write(str(path), source)
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        names = projection(column) or data.table.column_names

        def read() -> Arrays:  # `query` holds the GIL, so threads would not help.
            file = CemircolReader(str(stored))
            return {name: file.query(name) for name in names}

        return read

    def comparable(self, result: Arrays, data: Dataset) -> Arrays:
        return {name: values.astype(data.arrays[name].dtype, copy=False) for name, values in result.items()}
