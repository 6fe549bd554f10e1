"""zstd at level 22 over each column, which is CemirCol's method, but in memory, on every core and in the columns' own
widths."""

from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from bench.peers.base import MemoryCodec


class Zstd22(MemoryCodec):
    package = "zstandard"
    slow_writer = True

    def pack(self, values: NDArray[Any]) -> bytes:
        packed: bytes = zstandard.compress(values.data, 22)
        return packed

    def unpack(self, packed: bytes, like: NDArray[Any]) -> NDArray[Any]:
        return np.frombuffer(zstandard.decompress(packed), like.dtype)
