"""Parquet, through pyarrow."""

from collections.abc import Callable, Iterator
from typing import Any

from colonnade._optional import require

pa = require("pyarrow", "reading Parquet")
pq = require("pyarrow.parquet", "reading Parquet")

_BATCH_BYTES = 32 << 20
_BATCH_ROWS = 1 << 17


def read(path: str, progress: Callable[[float], None]) -> Iterator[Any]:
    with _open(path, "ns" if _int96_fits_nanoseconds(path) else "us") as file:
        yield pa.Table.from_batches([], file.schema_arrow)  # the schema, even if no rows follow
        done = 0
        for batch in _batches(file):
            yield batch
            done += batch.num_rows
            progress(done / max(file.metadata.num_rows, 1))


def _open(path: str, int96_unit: str) -> Any:
    return pq.ParquetFile(
        pa.OSFile(path),  # a bare path could be taken for a URL
        buffer_size=1 << 20,
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit=int96_unit,
    )


def _batches(file: Any, columns: list[str] | None = None) -> Any:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    row_bytes = max(row_bytes, 8 * file.metadata.num_columns, 1)  # encoded values may take next to nothing
    return file.iter_batches(max(1, min(_BATCH_ROWS, _BATCH_BYTES // row_bytes)), columns=columns)


def _int96_fits_nanoseconds(path: str) -> bool:
    """pyarrow lets Spark's INT96 times wrap around outside 1677 to 2262. Spark itself counts microseconds."""
    pc = require("pyarrow.compute", "reading Parquet")
    with _open(path, "us") as file:
        columns = [column.path for column in file.schema if column.physical_type == "INT96"]
        pending = []
        for batch in _batches(file, columns) if columns else ():
            pending += batch.columns
            while pending:
                values = pending.pop()
                if pa.types.is_struct(values.type):
                    pending += values.flatten()
                elif pa.types.is_nested(values.type):
                    pending.append(values.values)
                elif pa.types.is_timestamp(values.type):
                    farthest = pc.max(pc.abs(values.cast(pa.int64()))).as_py() or 0
                    if farthest >= 2**63 // 1000:
                        return False
    return True
