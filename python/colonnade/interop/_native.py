"""A Colonnade file as the output of a conversion."""

from collections.abc import Mapping

from colonnade._input.source import Source
from colonnade._paths import Path
from colonnade._table import Table, open
from colonnade._writer import Compression, Writer

BatchSize = int | str | None  # rows, bytes as text, or the default


def write(
    source: Source, path: Path, *, compact: bool, compression: Compression | Mapping[str, Compression] = "auto"
) -> Table:
    with Writer(path, compression, None, None, False, one_piece=compact) as writer:
        writer._write(source, borrow=True)
    return open(path)
