"""One commit of each of some files: what a table, its selections and its columns share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from colonnade import _core, _rows
from colonnade._paths import Paths, absolute, files_of

_View = TypeVar("_View")


class Snapshot:
    """Pickles as a reference, which finds the same commits again or raises."""

    __slots__ = ("core", "files", "path", "verify")

    def __init__(self, path: bytes, verify: bool, files: Sequence[tuple[bytes, bytes | None]]) -> None:
        """`path` is what the user named. `files` has each file's path and, unless it is the newest, its commit."""
        self.path = path
        self.verify = verify
        self.files = [(name, _core.Table.open(name, verify, commit)) for name, commit in files]
        self.core = self.files[0][1] if len(files) == 1 else _core.Table.of_files([core for _, core in self.files])

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self.path, self.verify, [(name, core.commit) for name, core in self.files])

    def reduce(self, view: type, core: _core.Table) -> tuple[Any, ...]:
        """The pickle of a table or column over `core`. It holds row numbers, so no filter runs twice."""
        rows = core.row_numbers()
        names = None if core is self.core else core.names()
        return _restore, (view, self, names, rows if isinstance(rows, range) else bytes(rows))


def snapshot_of(path: Paths, verify: bool) -> Snapshot:
    files = files_of(path)
    shown = files[0] if isinstance(path, list | tuple) else absolute(path)
    return Snapshot(shown + b", ..." * (shown == files[0] and len(files) > 1), verify, [(file, None) for file in files])


def _restore(
    view: Callable[[Snapshot, _core.Table], _View], snapshot: Snapshot, names: list[str] | None, rows: range | bytes
) -> _View:
    core = snapshot.core
    if names is None:
        return view(snapshot, core)
    core = core.select([core.index_of(name) for name in names])
    return view(snapshot, _rows.ranged(core, rows) if isinstance(rows, range) else core.take(rows))
