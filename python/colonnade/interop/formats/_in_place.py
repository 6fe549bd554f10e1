"""The formats that the core opens by itself."""

from colonnade import _core
from colonnade._input import stored
from colonnade._input.source import Source
from colonnade._paths import absolute


def read(path: str, columns: list[str] | None, batch_size: int | str) -> Source:
    table = _core.Table.open(absolute(path))
    if columns is not None:
        table = table.select([table.index_of(name) for name in columns])
    return stored.source_of(table, batch_size)
