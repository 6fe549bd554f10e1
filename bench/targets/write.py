"""How fast a table is stored. Ours includes its fsync; no peer makes one."""

from collections.abc import Iterator

from bench.harness import Harness
from bench.peers import PARQUET
from bench.results import Goal, Measurement


def default(bench: Harness) -> Iterator[Measurement]:
    rivals = ["pcodec", *PARQUET, "vortex"]
    times = bench.times(bench.write, bench.entrants(rivals), bench.numeric)
    yield Measurement("Write, numeric", "seconds", times, [Goal("the fastest of Parquet, pcodec, Vortex", rivals, 2)])
    times = bench.times(bench.write, bench.entrants(rivals, whole=True), bench.whole)
    yield Measurement("Write, whole", "seconds", times, [Goal("the fastest of Parquet, Vortex", rivals, 2)])
