"""One commit of one file: what a table, its selections and its columns share."""

from collections.abc import Sequence
from typing import Any

from colonnade import _core


class Snapshot:
    """Pickles as a reference, which finds the same commit again or raises."""

    __slots__ = ("core", "path", "verify")

    def __init__(self, path: bytes, verify: bool, commit: bytes | None = None) -> None:
        self.path = path
        self.verify = verify
        self.core = _core.Table.open(path, verify, commit)

    def select(self, names: Sequence[str]) -> _core.Table:
        return self.core.select([self.core.index_of(name) for name in names])

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self.path, self.verify, self.core.commit)
