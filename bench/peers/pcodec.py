"""pcodec has neither a file nor threads, so it runs in memory, one column per thread of a pool."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pcodec import ChunkConfig, standalone

from bench.dataset import Arrays, Dataset
from bench.machine import cores
from bench.peers.base import MemoryCodec, Reader


class Pcodec(MemoryCodec):
    package = "pcodec"

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(cores())
        self._config = ChunkConfig(enable_8_bit=True)

    def write(self, source: Arrays, path: Path) -> dict[str, bytes]:
        packed = self._pool.map(lambda values: standalone.simple_compress(values, self._config), source.values())
        return dict(zip(source, packed, strict=True))

    def reader(self, stored: dict[str, bytes], data: Dataset, column: str | None) -> Reader:
        def unpack(name: str) -> NDArray[Any]:
            # NumPy asks for huge pages, so filling its array is a little faster than letting pcodec allocate.
            values = np.empty_like(data.arrays[name])
            standalone.simple_decompress_into(stored[name], values)
            return values

        if column is not None:
            return lambda: {column: unpack(column)}
        return lambda: dict(zip(stored, self._pool.map(unpack, stored), strict=True))
