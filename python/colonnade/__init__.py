"""Colonnade: a columnar table file that is small, fast to read, and exact to the bit.

Importing this package imports no other library. NumPy, pandas and pyarrow are loaded by the calls that need them.
"""

from colonnade._column import Column
from colonnade._core import __version__
from colonnade._filter.tree import Filter, col
from colonnade._info import ColumnInfo, TableInfo, info
from colonnade._table import Table, open, verify
from colonnade._threads import get_threads, set_threads
from colonnade._writer import Writer, create, store
from colonnade.errors import (
    ColonnadeError,
    ColumnNotFoundError,
    CorruptFileError,
    InvalidArgumentError,
    MissingDependencyError,
    NewerFormatError,
    PathExistsError,
    PathIsFolderError,
    PathNotFoundError,
    PathPermissionError,
    RowIndexError,
    StorageError,
    UnsupportedTypeError,
)

__all__ = [
    "ColonnadeError",
    "Column",
    "ColumnInfo",
    "ColumnNotFoundError",
    "CorruptFileError",
    "Filter",
    "InvalidArgumentError",
    "MissingDependencyError",
    "NewerFormatError",
    "PathExistsError",
    "PathIsFolderError",
    "PathNotFoundError",
    "PathPermissionError",
    "RowIndexError",
    "StorageError",
    "Table",
    "TableInfo",
    "UnsupportedTypeError",
    "Writer",
    "__version__",
    "col",
    "create",
    "get_threads",
    "info",
    "open",
    "set_threads",
    "store",
    "verify",
]
