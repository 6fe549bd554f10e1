"""The formats that the core opens by itself."""

from colonnade import _batches, _core
from colonnade._input.source import Source
from colonnade._paths import absolute


def read(path: str, columns: list[str] | None, batch_size: int | str) -> Source:
    table = _core.Table.open(absolute(path))
    if columns is not None:
        table = table.select([table.index_of(name) for name in columns])
    fields = [table.field(index) for index in range(table.num_columns)]
    batches = ((arrays, len(arrays[0]) if arrays else 0) for arrays in _batches.batches(table, batch_size, False))
    return Source(fields, table.metadata, batches, False, table.num_rows)
