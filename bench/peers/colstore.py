"""colstore: uncompressed columns, copied out of a mapping."""

from pathlib import Path

import colstore

from bench.dataset import Arrays, Dataset
from bench.peers.base import Peer, Reader, Rows


class Colstore(Peer):
    package = "colstore"
    suffix = ".cstore"
    numeric_only = True
    workers: int | None = None

    def write(self, source: Arrays, path: Path) -> Path:
        colstore.store(source, path, show_progress=False).close()
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        def read() -> Arrays:
            with colstore.open(stored, max_workers=self.workers) as table:
                return dict(table.dict()) if column is None else {column: table[column].array()}

        return read

    def selector(self, stored: Path, rows: Rows) -> Reader:
        def read() -> Arrays:
            with colstore.open(stored, max_workers=self.workers) as table:
                return dict(table[rows].dict())

        return read


class ColstoreSerial(Colstore):
    """Without its thread pool, which costs more than it gains on a small read."""

    workers = 1
