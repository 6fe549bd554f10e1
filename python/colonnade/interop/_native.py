"""Colonnade's own files as the two ends of a conversion."""

from collections.abc import Iterator, Mapping

from colonnade import _batches, _core
from colonnade._input.source import Source
from colonnade._paths import Path
from colonnade._table import Table, open
from colonnade._writer import Compression, Writer

BatchSize = int | str | None  # rows, bytes as text, or the default
BATCH_SIZE = "32 MiB"


def fields_of(core: _core.Table) -> list[_core.Field]:
    return [core.field(index) for index in range(core.num_columns)]


def read(table: Table, batch_size: BatchSize) -> Source:
    core = table._core

    def batches() -> Iterator[tuple[list[_core.Array], int]]:
        if not core.num_columns:
            yield [], core.num_rows
            return
        for arrays in _batches.batches(core, batch_size or BATCH_SIZE, copy=False):
            yield arrays, len(arrays[0])

    return Source(fields_of(core), core.metadata, batches(), False, core.num_rows)


def write(
    source: Source, path: Path, *, compact: bool, compression: Compression | Mapping[str, Compression] = "auto"
) -> Table:
    with Writer(path, compression, None, None, False, one_piece=compact) as writer:
        writer._write(source, borrow=True)
    return open(path)
