"""How much memory a read or a stream needs, seen from a fresh process."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import colonnade as cn
from bench.dataset import Dataset, WrongResultError
from bench.harness import Harness
from bench.peers import OURS
from bench.results import Goal, Measurement, Row

_LIMIT = "result + 64 MiB"
_BATCH_ROWS = 500_000
_LONG_ROWS = 250_000_000  # of five 8-byte columns


def read(bench: Harness) -> Iterator[Measurement]:
    rows = {}
    for source, data in zip(bench.sources, bench.whole, strict=True):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows[data.name] = process.submit(_measure, bench.stored(OURS, data), source).result()
    yield Measurement("Peak memory of a read, whole", "bytes", rows, [Goal(_LIMIT, [_LIMIT], 1, worst=1)])


def _measure(stored: Path, source: Path) -> Row:
    """Linux keeps no peak of anonymous memory alone, so this takes the greater of two lower bounds: the most seen while
    polling, and the peak of all resident memory less the file pages, which stay mapped while the table is open."""
    before = peak = _status()["RssAnon"]
    with cn.open(stored) as table, ThreadPoolExecutor(1) as thread:
        reading = thread.submit(table.arrow)
        while wait([reading], timeout=1e-4).not_done:
            peak = max(peak, _status()["RssAnon"])
        after = _status()
    peak = max(peak, after["RssAnon"], after["VmHWM"] - after["RssFile"] - after["RssShmem"])
    result = reading.result()
    Dataset.load(source).check(result)
    return {OURS: peak - before, "result": result.nbytes, _LIMIT: result.nbytes + 64 * 2**20}


def stream(bench: Harness) -> Iterator[Measurement]:
    """Each step runs in a process of its own, on what the step before it left."""
    table = bench.scratch / "long.cln"
    rows: dict[str, Row] = {}
    steps: dict[str, Callable[[], None]] = {"write": partial(_write_long, table), "read": partial(_read_long, table)}
    for extension in ".parquet", ".h5":
        foreign = table.with_suffix(extension)
        steps[f"convert to {extension}"] = partial(_convert, table, foreign)
        steps[f"convert from {extension}"] = partial(_convert, foreign, table)
    for name, step in steps.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows[name] = {OURS: process.submit(_peak, step).result(), "512 MiB": 512 * 2**20}
    _read_long(table)
    table.unlink()
    yield Measurement("Peak memory to stream 10 GB", "bytes", rows, [Goal("512 MiB", ["512 MiB"], 1, worst=1)])


def _write_long(path: Path) -> None:
    walks = np.random.default_rng(0).integers(-50, 51, (4, _BATCH_ROWS)).cumsum(axis=1) / 100
    with cn.create(path) as writer:
        for first in range(0, _LONG_ROWS, _BATCH_ROWS):
            writer.write({"row": np.arange(first, first + _BATCH_ROWS), **dict(zip("abcd", walks, strict=True))})


def _read_long(path: Path) -> None:
    if sum(int(batch["row"].sum()) for batch in cn.open(path).iter_batches()) != _LONG_ROWS * (_LONG_ROWS - 1) // 2:
        raise WrongResultError("the long table lost or changed rows")


def _convert(source: Path, output: Path) -> None:
    cn.convert(source, output)
    source.unlink()


def _peak(step: Callable[[], None]) -> int:
    """All of the process's anonymous memory, the interpreter and its libraries included."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(step)
        while wait([running], timeout=2e-3).not_done:
            peak = max(peak, _status()["RssAnon"])
    running.result()
    return peak


def _status() -> dict[str, int]:
    lines = re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text())
    return {key: int(kib) * 1024 for key, kib in lines}
