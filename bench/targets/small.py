"""The fixed costs of a file, seen on the first 1,000 rows of each table."""

from collections.abc import Iterator

from bench.dataset import Dataset
from bench.harness import Harness, Trial
from bench.peers import PARQUET
from bench.results import Goal, Measurement
from colonnade import _core

_REPEAT = 10  # Calls this short need more rounds for a steady median.


def thousand_rows(bench: Harness) -> Iterator[Measurement]:
    def write_less_fsync(name: str, data: Dataset) -> Trial:
        write = bench.write(name, data)

        def trial() -> float:
            before = _core.sync_seconds()
            return write() - (_core.sync_seconds() - before)

        return trial

    tables = [data.head(1000) for data in bench.whole]
    goals = [Goal("the faster Parquet", PARQUET, 2)]
    for title, trial in ("Write 1,000 rows, less fsync", write_less_fsync), ("Open and read 1,000 rows", bench.read):
        yield Measurement(title, "seconds", bench.times(trial, bench.entrants(PARQUET), tables, _REPEAT), goals)
