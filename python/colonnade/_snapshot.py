"""One commit of one file: what a table, its selections and its columns share."""

from collections.abc import Callable
from typing import Any, TypeVar

from colonnade import _core, _rows

_View = TypeVar("_View")


class Snapshot:
    """Pickles as a reference, which finds the same commit again or raises."""

    __slots__ = ("core", "path", "verify")

    def __init__(self, path: bytes, verify: bool, commit: bytes | None = None) -> None:
        self.path = path
        self.verify = verify
        self.core = _core.Table.open(path, verify, commit)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self.path, self.verify, self.core.commit)

    def reduce(self, view: type, core: _core.Table) -> tuple[Any, ...]:
        """The pickle of a table or column over `core`. It holds row numbers, so no filter runs twice."""
        rows = core.row_numbers()
        names = None if core is self.core else core.names()
        return _restore, (view, self, names, rows if isinstance(rows, range) else bytes(rows))


def _restore(
    view: Callable[[Snapshot, _core.Table], _View], snapshot: Snapshot, names: list[str] | None, rows: range | bytes
) -> _View:
    core = snapshot.core
    if names is None:
        return view(snapshot, core)
    core = core.select([core.index_of(name) for name in names])
    return view(snapshot, _rows.ranged(core, rows) if isinstance(rows, range) else core.take(rows))
