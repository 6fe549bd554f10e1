"""How much memory a read needs beyond its result, seen from a fresh process."""

import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from multiprocessing import get_context
from pathlib import Path

import colonnade as cn
from bench.dataset import Dataset
from bench.harness import Harness
from bench.peers import OURS
from bench.results import Goal, Measurement, Row

_LIMIT = "result + 64 MiB"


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


def _status() -> dict[str, int]:
    lines = re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text())
    return {key: int(kib) * 1024 for key, kib in lines}
