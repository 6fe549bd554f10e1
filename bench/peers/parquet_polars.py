"""Parquet with zstd, through Polars."""

from pathlib import Path

import polars as pl
import pyarrow as pa

from bench.dataset import Dataset
from bench.peers.base import Between, Peer, Reader, projection


class ParquetPolars(Peer):
    package = "polars"
    suffix = ".parquet"

    def prepare(self, data: Dataset) -> pl.DataFrame:
        return pl.from_arrow(data.table)

    def write(self, source: pl.DataFrame, path: Path) -> Path:
        source.write_parquet(path, compression="zstd")
        return path

    def reader(self, stored: Path, data: Dataset, column: str | None) -> Reader:
        return lambda: pl.read_parquet(stored, columns=projection(column))

    def arrow_reader(self, stored: Path, data: Dataset) -> Reader:
        return lambda: _to_arrow(pl.read_parquet(stored), data)

    def filterer(self, stored: Path, data: Dataset, between: Between) -> Reader:
        column, low, high = between
        kind = pl.read_parquet_schema(stored)[column]  # Ends of the column's own type spare it a cast.
        return lambda: (
            pl.scan_parquet(stored).filter(pl.col(column).is_between(pl.lit(low, kind), pl.lit(high, kind))).collect()
        )

    def comparable(self, result: pl.DataFrame | pa.Table, data: Dataset) -> pa.Table:
        return _to_arrow(result, data) if isinstance(result, pl.DataFrame) else result


def _to_arrow(frame: pl.DataFrame, data: Dataset) -> pa.Table:
    """Polars holds text as views. Exporting those as they are leaves one conversion, not two."""
    return frame.to_arrow(compat_level=pl.CompatLevel.newest()).cast(data.table.select(frame.columns).schema)
