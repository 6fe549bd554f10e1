"""Vortex, with its default encodings and with its compact ones."""

from pathlib import Path

import vortex as vx

from bench.dataset import Dataset
from bench.peers.base import Peer, Reader, projection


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


class VortexCompact(Vortex):
    def write(self, source: vx.Array, path: Path) -> Path:
        vx.io.VortexWriteOptions.compact().write(source, str(path))
        return path
