"""How small the files are."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from bench.dataset import Dataset
from bench.harness import Harness
from bench.peers import COMPRESSED
from bench.results import Goal, Measurement


def numeric(bench: Harness) -> Iterator[Measurement]:
    goal = Goal("pcodec", ["pcodec"], 1.10, worst=1 / 1.02)
    yield Measurement("Size, numeric", "bytes", bench.sizes(bench.entrants(goal.rivals), bench.numeric), [goal])


def whole(bench: Harness) -> Iterator[Measurement]:
    goals = [Goal("pyarrow's Parquet", ["parquet-pyarrow"], 1.6), Goal("the smallest peer", COMPRESSED, 1)]
    yield Measurement("Size, whole", "bytes", bench.sizes(bench.entrants(COMPRESSED, whole=True), bench.whole), goals)


def progressions(bench: Harness) -> Iterator[Measurement]:
    """CemirCol's own benchmark."""
    ids = np.arange(10_000_000)
    tables = [Dataset("id = i, value = 1.5 * i", pa.table({"id": ids, "value": 1.5 * ids}))]
    names = bench.entrants(["cemircol"])
    sizes = bench.sizes(names, tables)
    yield Measurement("Size, 10M rows of two progressions", "bytes", sizes, [Goal("CemirCol", ["cemircol"], 100)])
    times = bench.times(lambda name, data: bench.read(name, data, "value"), names, tables)
    yield Measurement("Read `value` of those", "seconds", times, [Goal("CemirCol", ["cemircol"], 10)])
