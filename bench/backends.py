"""How each format's own library reads and writes a whole table, with the codec that Colonnade's export uses."""

import importlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from bench.dataset import Arrays

_load = importlib.import_module


def _from_arrow(table: pa.Table) -> Arrays:
    """pyarrow reads the text `nan` as null, and a column of nothing else as untyped."""
    columns = (column.cast(pa.float64()) if pa.types.is_null(column.type) else column for column in table.columns)
    return {name: column.to_numpy() for name, column in zip(table.column_names, columns, strict=True)}


@dataclass(frozen=True)
class Backend:
    read: Callable[[Path], Any]
    write: Callable[[Any, Path], object]
    prepare: Callable[[Arrays], Any] = dict  # to the form that `write` takes
    arrays: Callable[[Any], Arrays] = dict  # from the form that `read` gives
    most_rows: int = 250_000  # fewer for the formats that are hundreds of times slower
    most_columns: int | None = None
    in_colstore: bool = True
    dtype: Callable[[Any], Any] = lambda values: values.dtype


def _widest(values: Any) -> str:
    return "f8" if values.dtype.kind == "f" else "i8"


def _write_feather(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_file(str(path), table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write(table)


def _read_hdf5(path: Path) -> Arrays:
    with _load("h5py").File(path) as file:
        return {name: dataset[()] for name, dataset in file["data"].items()}


def _write_hdf5(arrays: Arrays, path: Path) -> None:
    with _load("h5py").File(path, "w") as file:
        for name, values in arrays.items():
            file[f"data/{name}"] = values


def _read_root(path: Path) -> Any:
    with _load("uproot").open(path) as file:
        return file["events"].arrays(library="np")


def _write_root(arrays: Arrays, path: Path) -> None:
    with _load("uproot").recreate(path, compression=None) as file:
        file.mktree("events", {name: values.dtype for name, values in arrays.items()}).extend(arrays)


def _read_cemir(path: Path) -> Arrays:
    reader = _load("cemircol").CemircolReader(str(path))
    return {name: reader.query(name) for name in reader.columns()}


def _json_arrays(path: Path) -> Arrays:
    records = json.loads(path.read_text())
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def _read_json(path: Path) -> Path:
    """Gives the path, since pandas' values are not exact enough to check against."""
    _load("pandas").read_json(path, dtype=False, convert_dates=False, precise_float=True)
    return path


BACKENDS = {
    ".parquet": Backend(pq.read_table, partial(pq.write_table, compression="zstd"), pa.table, _from_arrow),
    ".feather": Backend(lambda path: pa.ipc.open_file(str(path)).read_all(), _write_feather, pa.table, _from_arrow),
    ".npz": Backend(lambda path: dict(np.load(path)), lambda arrays, path: np.savez(path, **arrays)),
    ".h5": Backend(_read_hdf5, _write_hdf5),
    ".root": Backend(_read_root, _write_root),
    ".csv": Backend(
        pyarrow.csv.read_csv,
        pyarrow.csv.write_csv,
        pa.table,
        _from_arrow,
        most_rows=50_000,
        in_colstore=False,
        dtype=_widest,
    ),
    ".json": Backend(
        _read_json,
        lambda frame, path: frame.to_json(path, orient="records", double_precision=15),
        lambda arrays: _load("pandas").DataFrame(arrays),
        _json_arrays,
        most_rows=10_000,
        dtype=_widest,
    ),
    ".cstore": Backend(
        lambda path: _load("colstore").open(path).dict(),
        lambda arrays, path: _load("colstore").store(arrays, path, show_progress=False),
        in_colstore=False,
    ),
    ".cemir": Backend(
        _read_cemir,
        lambda lists, path: _load("cemircol").CemircolWriter.write(str(path), lists),
        lambda arrays: {name: values.tolist() for name, values in arrays.items()},
        most_rows=20_000,
        most_columns=1,  # CemirCol takes a quarter of a second to set up each
        in_colstore=False,
        dtype=_widest,
    ),
}
