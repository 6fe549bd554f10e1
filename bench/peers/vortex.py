"""Vortex, with its default encodings and with its compact ones."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import vortex as vx
import vortex.expr as ve
from numpy.typing import NDArray

from bench.dataset import Dataset
from bench.peers.base import Between, Peer, Reader, projection


class Vortex(Peer):
    package = "vortex-data"
    suffix = ".vortex"

    def prepare(self, data: Dataset) -> vx.Array:
        return vx.array(data.table)

    def write(self, source: vx.Array, path: Path) -> Path:
        vx.io.write(source, str(path))
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        # Without a schema, Vortex may hand Arrow dictionaries and runs that are still to be decoded.
        columns = projection(column)
        schema = data.table.select(columns or data.table.column_names).schema
        return lambda: vx.open(str(stored), memory_map=True).to_arrow(columns, schema=schema).read_all()

    def taker(self, stored: Path, data: Dataset) -> Callable[[NDArray[np.int64]], Reader]:
        file, schema = vx.open(str(stored), memory_map=True), data.table.schema

        def take(rows: NDArray[np.int64]) -> Reader:
            indices = vx.array(pa.array(rows, pa.uint64()))
            return lambda: file.to_arrow(indices=indices, schema=schema).read_all()

        return take

    def filterer(self, stored: Path, data: Dataset, between: Between) -> Reader:
        schema = data.table.schema
        ends = vx.array(pa.array([between.low, between.high], schema.field(between.column).type))
        low, high = (ve.literal(ends.dtype, ends.scalar_at(end).as_py()) for end in (0, 1))
        matches = ve.between(ve.column(between.column), low, high)
        return lambda: vx.open(str(stored), memory_map=True).to_arrow(expr=matches, schema=schema).read_all()


class VortexCompact(Vortex):
    def write(self, source: vx.Array, path: Path) -> Path:
        vx.io.VortexWriteOptions.compact().write(source, str(path))
        return path
