"""Conversions, beside the back end's own read or write alone, and beside colstore's."""

import importlib
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import colonnade as cn
from bench.backends import BACKENDS, Backend
from bench.dataset import Arrays, Dataset, WrongResultError
from bench.harness import Harness, Trial
from bench.peers import OURS
from bench.results import Goal, Measurement, Row

_BACKEND = "the back end alone"


def formats(bench: Harness) -> Iterator[Measurement]:
    """Every format can hold the numeric columns, with times as integers and NaN for nulls."""
    for extension, backend in BACKENDS.items():
        races = {data.name: _races(bench, extension, backend, data) for data in bench.numeric}
        for direction, work in enumerate((f"Convert {extension} to .cln", f"Convert .cln to {extension}")):
            rows = {name: both[direction] for name, both in races.items()}
            goals = [Goal(_BACKEND, [_BACKEND], 0.77)]
            if all("colstore" in row for row in rows.values()):
                goals.append(Goal("colstore", ["colstore"], 1))
            yield Measurement(work, "seconds", rows, goals)


def csv(bench: Harness) -> Iterator[Measurement]:
    """All columns of up to 500,000 rows, as DuckDB writes them to CSV."""
    duckdb = importlib.import_module("duckdb").connect()
    text, ours, theirs = (bench.scratch / name for name in ("table.csv", "table.cln", "table.parquet"))
    copy = f"COPY (FROM read_csv('{text}', sample_size = -1)) TO '{theirs}' (COMPRESSION zstd)"
    rows = {}
    for data in bench.whole:
        source = data.table.slice(0, 500_000)
        duckdb.from_arrow(source).write_csv(str(text))
        numbers = source.select([field.name for field in source.schema if field.type in (pa.int64(), pa.float64())])
        rows[data.name] = bench.race(
            {
                OURS: partial(
                    _timed_csv, numbers, partial(cn.convert, text, ours), ours, lambda path: cn.open(path).arrow()
                ),
                "duckdb": partial(_timed_csv, numbers, partial(duckdb.execute, copy), theirs, pq.read_table),
            }
        )
    yield Measurement("Convert CSV, types from the whole file", "seconds", rows, [Goal("DuckDB", ["duckdb"], 2)])


def _timed_csv(numbers: pa.Table, convert: Callable[[], object], output: Path, read: Callable[[Path], Any]) -> float:
    start = perf_counter()
    convert()
    seconds = perf_counter() - start
    if not read(output).select(numbers.column_names).cast(numbers.schema).equals(numbers):
        raise WrongResultError("the numbers did not survive the conversion")
    output.unlink()
    return seconds


def _races(bench: Harness, extension: str, backend: Backend, data: Dataset) -> tuple[Row, Row]:
    columns = list(data.arrays.values())[: backend.most_columns]
    arrays = {f"c{i}": values[: backend.most_rows] for i, values in enumerate(columns)}
    arrays = {name: values.astype(backend.dtype(values)) for name, values in arrays.items()}
    folder = bench.scratch
    foreign, output = folder / f"foreign{extension}", folder / f"output{extension}"
    foreign.unlink(missing_ok=True)
    cn.store(arrays, folder / "ours.cln", overwrite=True).saveas(foreign)

    def trial(call: Callable[[], Any], written: Path | None, result: Callable[[Any], Arrays] | None = None) -> Trial:
        def once() -> float:
            start = perf_counter()
            returned = call()
            seconds = perf_counter() - start
            if result is not None:
                _check(result(returned), arrays)
            if written is not None:
                written.unlink()
            return seconds

        return once

    def read_back(_: object) -> Arrays:
        return backend.arrays(backend.read(output))

    imported = folder / "imported.cln"
    imports = {
        OURS: trial(partial(cn.convert, foreign, imported), imported, lambda table: table.dict()),
        _BACKEND: trial(partial(backend.read, foreign), None),
    }
    exports = {
        OURS: trial(partial(cn.convert, folder / "ours.cln", output), output, read_back),
        _BACKEND: trial(partial(backend.write, backend.prepare(arrays), output), output),
    }
    if backend.in_colstore and "colstore" in bench.peers:
        colstore = importlib.import_module("colstore")
        theirs, copy = folder / "theirs.cstore", folder / "imported.cstore"
        colstore.store(arrays, theirs, mode="recreate", show_progress=False)
        options = {"show_progress": False} if extension == ".root" else {}
        source = folder / f"theirs{extension}"
        colstore.convert(theirs, source, overwrite=True, **options)
        imports["colstore"] = trial(partial(colstore.convert, source, copy, **options), copy)
        exports["colstore"] = trial(partial(colstore.convert, theirs, output, **options), output)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return bench.race(imports), bench.race(exports)


def _check(actual: Arrays, expected: Arrays) -> None:
    for name, values in expected.items():
        if not np.array_equal(actual[name], values, equal_nan=True):
            raise WrongResultError(f"column {name} did not survive the conversion")
