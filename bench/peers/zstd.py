"""zstd at level 22 over each column, which is CemirCol's method, but in memory, on every core and in the columns' own
widths."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import zstandard

from bench.dataset import Arrays, Dataset
from bench.machine import cores
from bench.peers.base import MemoryCodec, Reader, projection


class Zstd22(MemoryCodec):
    package = "zstandard"
    slow_writer = True

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(cores())

    def write(self, source: Arrays, path: Path) -> dict[str, bytes]:
        packed = self._pool.map(lambda values: zstandard.compress(values.data, 22), source.values())
        return dict(zip(source, packed, strict=True))

    def reader(self, stored: dict[str, bytes], data: Dataset, column: str | None) -> Reader:
        names = projection(column) or list(stored)

        def read() -> Arrays:
            plain = self._pool.map(lambda name: zstandard.decompress(stored[name]), names)
            return {name: np.frombuffer(raw, data.arrays[name].dtype) for name, raw in zip(names, plain, strict=True)}

        return read
