"""pcodec has neither a file nor threads, so it runs in memory, one column per thread of a pool."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pcodec import ChunkConfig, standalone

from bench.peers.base import MemoryCodec

_CONFIG = ChunkConfig(enable_8_bit=True)


class Pcodec(MemoryCodec):
    package = "pcodec"

    def pack(self, values: NDArray[Any]) -> bytes:
        packed: bytes = standalone.simple_compress(values, _CONFIG)
        return packed

    def unpack(self, packed: bytes, like: NDArray[Any]) -> NDArray[Any]:
        # NumPy asks for huge pages, so filling its array is a little faster than letting pcodec allocate.
        values = np.empty_like(like)
        standalone.simple_decompress_into(packed, values)
        return values
