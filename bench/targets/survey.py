"""Where every peer stands, with no goals."""

from collections.abc import Iterator

from bench.harness import Harness
from bench.peers import STORES
from bench.results import Measurement


def every_peer(bench: Harness) -> Iterator[Measurement]:
    for part, tables, read in ("numeric", bench.numeric, bench.read), ("whole", bench.whole, bench.read_arrow):
        names = bench.entrants(STORES, whole=part == "whole")
        writers = [name for name in names if not bench.peers[name].slow_writer]
        yield Measurement(f"Size, {part}", "bytes", bench.sizes(names, tables))
        yield Measurement(f"Read, {part}", "seconds", bench.times(read, names, tables))
        yield Measurement(f"Write, {part}", "seconds", bench.times(bench.write, writers, tables))
