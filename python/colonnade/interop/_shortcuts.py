"""`from_parquet`, `to_root` and their kin: `convert` and `saveas` with the format fixed."""

from typing import Any, Literal, Protocol

from colonnade._column import Column
from colonnade._paths import Path
from colonnade._table import Table
from colonnade.errors import InvalidArgumentError
from colonnade.interop._convert import convert, saveas
from colonnade.interop._plan import Input, Sources


class Importer(Protocol):
    def __call__(self, source: Sources, dest: Path | None = None, **options: Any) -> Any: ...


def _importer(format: str, name: str) -> Importer:
    def run(
        source: Sources, dest: Path | None = None, *, mode: Literal["create", "recreate"] = "create", **options: Any
    ) -> Any:
        if mode not in ("create", "recreate"):
            raise InvalidArgumentError(f"mode must be 'create' or 'recreate', not {mode!r}")
        return convert(source, dest, format=Input(format), **{"overwrite": mode == "recreate", **options})

    run.__name__ = run.__qualname__ = name
    run.__doc__ = f"""`convert` from {format}, whatever the extension. `mode="recreate"` means `overwrite=True`."""
    return run


from_csv = _importer("csv", "from_csv")
from_feather = _importer("feather", "from_feather")
from_hdf = _importer("hdf5", "from_hdf")
from_json = _importer("json", "from_json")
from_npz = _importer("npz", "from_npz")
from_parquet = _importer("parquet", "from_parquet")
from_root = _importer("root", "from_root")


def to_root(source: Table | Column | Path, path: Path, **options: Any) -> Any:
    """`saveas` as ROOT, whatever the extension."""
    return saveas(source, path, format="root", **options)
