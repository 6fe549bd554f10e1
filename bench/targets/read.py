"""How fast a table is opened and decoded."""

from collections.abc import Iterator
from functools import partial

from bench.harness import Harness, Trial
from bench.peers import COMPRESSED, OURS, PARQUET
from bench.results import Goal, Measurement
from colonnade import _core


def numeric(bench: Harness) -> Iterator[Measurement]:
    others = [name for name in COMPRESSED if name not in ("pcodec", *PARQUET)]
    goals = [
        Goal("pcodec", ["pcodec"], 3),
        Goal("the faster Parquet", PARQUET, 4),
        Goal("the fastest other peer", others, 2),
    ]
    for what, trial in ("all columns", bench.read), ("one column", bench.read_each_column):
        times = bench.times(trial, bench.entrants(COMPRESSED), bench.numeric)
        yield Measurement(f"Read {what}, numeric", "seconds", times, goals)


def whole(bench: Harness) -> Iterator[Measurement]:
    others = [name for name in COMPRESSED if name not in PARQUET]
    goals = [Goal("the faster Parquet", PARQUET, 3), Goal("the fastest other peer", others, 1)]
    times = bench.times(bench.read_arrow, bench.entrants(COMPRESSED, whole=True), bench.whole)
    yield Measurement("Read to Arrow, whole", "seconds", times, goals)


def avx2(bench: Harness) -> Iterator[Measurement]:
    """Our AVX2 kernels against our AVX-512 ones. A CPU that lacks either gives no rows."""
    best, *lesser = _core.instruction_sets()
    tables = bench.numeric if "AVX2" in lesser else []

    def held_to_avx2(trial: Trial) -> float:
        _core.limit_instruction_set("AVX2")
        try:
            return trial()
        finally:
            _core.limit_instruction_set(best)

    for what, make_trial in ("all columns", bench.read), ("one column", bench.read_each_column):
        trials = {data.name: make_trial(OURS, data) for data in tables}
        times = {
            table: bench.race({OURS: partial(held_to_avx2, trial), "with AVX-512": trial})
            for table, trial in trials.items()
        }
        goal = Goal("itself with AVX-512", ["with AVX-512"], 0.7)
        yield Measurement(f"Read {what}, numeric, held to AVX2", "seconds", times, [goal])
