"""How costs grow with a file's length. Each goal compares Colonnade with an allowance made from a smaller run."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median
from time import perf_counter

import numpy as np

import colonnade as cn
from bench.dataset import Arrays, WrongResultError
from bench.harness import Harness
from bench.peers import OURS
from bench.results import Goal, Measurement, Row
from colonnade import _core

_EARLY = "1.5x appends 1-1,000"
_TENTH = "11x a tenth of the rows"
_SIZES = 2_000_000, 20_000_000


def appends(bench: Harness) -> Iterator[Measurement]:
    """The early appends go to a second file in turn with the late ones, so that a drifting machine slows both alike."""
    batch = _columns(100)
    short, long = bench.scratch / "short.cln", bench.scratch / "long.cln"
    for _ in range(9000):
        cn.append(long, batch)
    before = long.stat().st_size
    pairs = [[_less_fsync(partial(cn.append, path, batch)) for path in (short, long)] for _ in range(1000)]
    early, late = map(fmean, zip(*pairs, strict=True))
    seconds = {OURS: late, _EARLY: 1.5 * early}
    written = {OURS: (long.stat().st_size - before) / 1000, _EARLY: 1.5 * short.stat().st_size / 1000}
    for path, count in (short, 1000), (long, 10_000):
        _check(cn.open(path).dict(), {name: np.tile(values, count) for name, values in batch.items()})
        path.unlink()
    goals = [Goal(_EARLY, [_EARLY], 1)]
    yield Measurement("Appends 9,001-10,000, less fsync", "seconds", {"100 rows": seconds}, goals)
    yield Measurement("Appends 9,001-10,000, bytes written", "bytes", {"100 rows": written}, goals)


def tenfold(bench: Harness) -> Iterator[Measurement]:
    tables = [_columns(rows) for rows in _SIZES]
    rounds = [[_steps(data, bench.scratch / "grown.cln") for data in tables] for _ in range(1 + bench.runs)][1:]
    rows: dict[str, Row] = {}
    for step in rounds[0][0]:
        small, large = (median(times[step] for times in runs) for runs in zip(*rounds, strict=True))
        rows[step] = {OURS: large, _TENTH: 11 * small}
    yield Measurement("20M rows against 2M, less fsync", "seconds", rows, [Goal(_TENTH, [_TENTH], 1, worst=1)])


def _steps(data: Arrays, path: Path) -> Row:
    results = []
    passes = data["qty"] == 7

    def append() -> None:
        for first in range(0, len(passes), 100_000):
            cn.append(path, {name: values[first : first + 100_000] for name, values in data.items()})

    times = {
        "write": _less_fsync(lambda: cn.store(data, path)),
        "read": _less_fsync(lambda: results.append(cn.open(path).dict())),
        "filter": _less_fsync(lambda: results.append(cn.open(path).where("qty == 7").dict())),
    }
    _check(results.pop(), {name: values[passes] for name, values in data.items()})
    _check(results.pop(), data)
    path.unlink()
    times["append"] = _less_fsync(append)
    _check(cn.open(path).dict(), data)
    path.unlink()
    return times


def _columns(rows: int) -> Arrays:
    rng = np.random.default_rng(0)
    return {
        "time": rng.integers(0, 1000, rows).cumsum(),
        "price": rng.integers(-50, 51, rows).cumsum() / 100,
        "qty": rng.integers(0, 100, rows),
    }


def _less_fsync(call: Callable[[], object]) -> float:
    start = perf_counter() - _core.sync_seconds()
    call()
    return perf_counter() - _core.sync_seconds() - start


def _check(actual: Arrays, expected: Arrays) -> None:
    if not all(np.array_equal(actual[name], values) for name, values in expected.items()):
        raise WrongResultError("the table lost or changed rows")
