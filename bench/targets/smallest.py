"""`compression="max"`: how small it is, and what that costs in time."""

from collections.abc import Iterator

from bench.harness import Harness
from bench.peers import MAX
from bench.results import Goal, Measurement


def size(bench: Harness) -> Iterator[Measurement]:
    goals = [Goal("pcodec", ["pcodec"], 1.25, worst=1), Goal("zstd-22", ["zstd-22"], 1.5, worst=1)]
    bench = bench.with_ours(MAX)
    sizes = bench.sizes(bench.entrants(["pcodec", "zstd-22"]), bench.numeric)
    yield Measurement('Size, numeric, "max"', "bytes", sizes, goals)


def read(bench: Harness) -> Iterator[Measurement]:
    bench = bench.with_ours(MAX)
    times = bench.times(bench.read, bench.entrants(["pcodec"]), bench.numeric, 3)
    yield Measurement('Read all columns, numeric, "max"', "seconds", times, [Goal("pcodec", ["pcodec"], 1.5)])


def write(bench: Harness) -> Iterator[Measurement]:
    bench = bench.with_ours(MAX)
    times = bench.times(bench.write, bench.entrants(["zstd-22"]), bench.numeric)
    yield Measurement('Write, numeric, "max"', "seconds", times, [Goal("zstd-22", ["zstd-22"], 5)])
