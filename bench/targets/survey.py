"""Where every peer stands, with no goals."""

from collections.abc import Iterator

from bench.harness import Harness
from bench.peers import MAX, OURS, STORES
from bench.results import Measurement

PLAIN = "plain arrays"


def size_and_speed(bench: Harness) -> Iterator[Measurement]:
    """What the chart shows: the numeric columns' size, and the time to read them."""
    entrants = {name: (bench, name) for name in bench.entrants(STORES)} | {MAX: (bench.with_ours(MAX), OURS)}
    sizes, times = {}, {}
    for data in bench.numeric:
        sizes[data.name] = {label: float(own.size(name, data)) for label, (own, name) in entrants.items()}
        sizes[data.name][PLAIN] = sum(values.nbytes for values in data.arrays.values())
        times[data.name] = bench.race({label: own.read(name, data) for label, (own, name) in entrants.items()})
    yield Measurement("Size, numeric", "bytes", sizes)
    yield Measurement("Read, numeric", "seconds", times)


def every_peer(bench: Harness) -> Iterator[Measurement]:
    for part, tables, read in ("numeric", bench.numeric, bench.read), ("whole", bench.whole, bench.read_arrow):
        names = bench.entrants(STORES, whole=part == "whole")
        writers = [name for name in names if not bench.peers[name].slow_writer]
        yield Measurement(f"Size, {part}", "bytes", bench.sizes(names, tables))
        yield Measurement(f"Read, {part}", "seconds", bench.times(read, names, tables))
        yield Measurement(f"Write, {part}", "seconds", bench.times(bench.write, writers, tables))
