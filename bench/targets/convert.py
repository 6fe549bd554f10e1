"""Conversions, beside the back end's own read or write alone, and beside colstore's."""

import importlib
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import colonnade as cn
from bench.backends import BACKENDS, Backend
from bench.dataset import Arrays, Dataset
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
            raise AssertionError(f"column {name} did not survive the conversion")
