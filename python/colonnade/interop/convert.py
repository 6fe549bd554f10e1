"""From a foreign file to a Colonnade file."""

import errno
import importlib
import os
from collections.abc import Callable

from colonnade._optional import require
from colonnade._table import Table, open
from colonnade._writer import Compression, Writer
from colonnade.errors import InvalidArgumentError, storage_error

_MODULES = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}


def check(source: str, output: str) -> None:
    """Raises for what can be seen to fail without reading the source."""
    if not os.path.isfile(source):
        raise storage_error(errno.EISDIR if os.path.isdir(source) else errno.ENOENT, source)
    if _extension(source) not in _MODULES:
        raise InvalidArgumentError(f"{source}: unknown format; the extensions are {', '.join(_MODULES)}")
    if _extension(output) != ".cln":
        raise InvalidArgumentError(f"{output}: the output's name must end in .cln")


def convert(
    source: str, output: str, compression: Compression, overwrite: bool, progress: Callable[[float], None]
) -> Table:
    """Streams `source`, whose extension names its format, into `output`, and returns that opened."""
    check(source, output)
    pa = require("pyarrow", f"reading {_extension(source)} files")
    reader = importlib.import_module(f"colonnade.interop.{_MODULES[_extension(source)]}")
    try:
        with Writer(output, compression, None, None, overwrite, one_piece=True) as writer:
            for batch in reader.read(source, progress):
                writer.write(batch)
    except (pa.ArrowException, ValueError, TypeError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise InvalidArgumentError(f"{source}: {str(error).strip()}") from error
    return open(output)


def _extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()
