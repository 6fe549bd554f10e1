"""Clean CSV, through pyarrow: UTF-8, commas, and a header.

pyarrow guesses types from the first block and parses laxly (`007` is 7, `1e400` is infinity). So the file is read
twice, as text: once to find for each column the first type that holds every value, and once to convert.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from colonnade._optional import require
from colonnade.errors import InvalidArgumentError

pa = require("pyarrow", "reading CSV")
pc = require("pyarrow.compute", "reading CSV")
pacsv = require("pyarrow.csv", "reading CSV")

_BLOCK_BYTES = 4 << 20
_INTEGER = r"0|-?[1-9]\d*"
_FLOAT = r"-?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,4})?|(?i:nan|-?inf|-?infinity)"
_DAY = r"-\d\d-\d\d"
_MICROSECONDS = rf"\d{{4}}{_DAY}[T ]\d\d:\d\d(:\d\d(\.\d{{1,6}})?)?"
_NANOSECONDS = rf"(1[7-9]|2[01])\d\d{_DAY}[T ]\d\d:\d\d(:\d\d(\.\d{{1,9}})?)?"  # centuries that cannot overflow
_OFFSET = r"(Z|[+-]\d\d(:?\d\d)?)"

# The spelling of each type, in order of preference. A column that has none of them is text.
_CANDIDATES = [
    (_INTEGER, pa.int64()),
    (_INTEGER, pa.uint64()),
    (_INTEGER, pa.string()),  # integers beyond 64 bits are identifiers, not floats
    (_FLOAT, pa.float64()),
    ("true|True|TRUE|false|False|FALSE", pa.bool_()),
    (rf"\d{{4}}{_DAY}", pa.date32()),
    (_MICROSECONDS, pa.timestamp("us")),
    (_NANOSECONDS, pa.timestamp("ns")),
    (_MICROSECONDS + _OFFSET, pa.timestamp("us", "UTC")),
    (_NANOSECONDS + _OFFSET, pa.timestamp("ns", "UTC")),
]


def read(path: str, progress: Callable[[float], None]) -> Iterator[Any]:
    names = _header(path)
    schema = pa.schema(zip(names, _types(path, names, lambda done: progress(done / 2)), strict=True))
    yield pa.Table.from_batches([], schema)  # the schema, even if no rows follow
    for batch in _text_batches(path, names, lambda done: progress(0.5 + done / 2)):
        columns = [text.cast(type) for text, type in zip(batch.columns, schema.types, strict=True)]
        yield pa.RecordBatch.from_arrays(columns, schema=schema)


def _reader(file: Any, names: list[str]) -> Any:
    return pacsv.open_csv(
        file,
        pacsv.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False),  # with threads, errors have no row number
        pacsv.ParseOptions(newlines_in_values=True, ignore_empty_lines=len(names) != 1),  # in one column, a null
        pacsv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def _header(path: str) -> list[str]:
    with _reader(pa.OSFile(path), []) as reader:
        names: list[str] = reader.schema.names
    if len(names) == 1 and re.search("[;\t|]", names[0]):
        raise InvalidArgumentError(f"the header {names[0]!r} is not separated by commas")
    if all(re.fullmatch(_FLOAT, name) for name in names):
        raise InvalidArgumentError("the first line holds numbers; add a header line that names the columns")
    return names


def _text_batches(path: str, names: list[str], progress: Callable[[float], None]) -> Iterator[Any]:
    size = os.path.getsize(path)
    last_value = None
    with _reader(pa.OSFile(path), names) as reader:
        if reader.schema.names != names:
            raise InvalidArgumentError("the first line is empty; it must name the column")
        for blocks, batch in enumerate(reader, 1):
            yield batch
            last_value = batch.columns[-1][-1].as_py() if batch.num_rows else last_value
            progress(min(1, blocks * _BLOCK_BYTES / size))
    if last_value and re.search("[\r\n]", last_value):  # pyarrow lets an open quote swallow the rest of the file
        with open(path, "rb") as file:
            file.seek(max(0, size - 2 * _BLOCK_BYTES))  # no row spans more
            ending = file.read().rstrip(b"\r\n")
        if not ending.endswith(last_value.replace('"', '""').encode() + b'"'):
            raise InvalidArgumentError(f"column {names[-1]!r}: a quote in the last row is never closed")


def _types(path: str, names: list[str], progress: Callable[[float], None]) -> list[Any]:
    remaining: list[list[tuple[str, Any]] | None] = [None] * len(names)  # None until the column has a value
    for batch in _text_batches(path, names, progress):
        for index, text in enumerate(batch.columns):
            candidates = remaining[index]
            if text.null_count < len(text) and candidates != []:
                remaining[index] = _holding(text.drop_null().unique(), candidates or _CANDIDATES)
    return [candidates[0][1] if candidates else pa.string() for candidates in remaining]


def _holding(text: Any, candidates: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """The candidates that hold every value of `text`."""
    spelled = {pattern: _all_match(text[:1], pattern) and _all_match(text, pattern) for pattern in dict(candidates)}
    return [(pattern, type) for pattern, type in candidates if spelled[pattern] and _casts_exactly(text, type)]


def _all_match(text: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, f"^({pattern})$")).as_py())


def _casts_exactly(text: Any, type: Any) -> bool:
    try:
        values = text.cast(type)
    except pa.ArrowInvalid:
        return False
    if type != pa.float64():
        return True
    doubtful = pc.or_(pc.greater(pc.binary_length(text), 15), pc.match_substring_regex(text, r"[eE][+-]?\d{3}"))
    text, values = text.filter(doubtful), values.filter(doubtful)
    return all(map(_is_a_double, text.filter(pc.not_equal(text, values.cast(pa.string()))).to_pylist()))


def _is_a_double(text: str) -> bool:
    """Whether `text` is how a double may be written, rather than a number that a double would change."""
    exact, value = Decimal(text), float(text)
    digits = len(exact.as_tuple().digits)
    if digits <= 17 and sys.float_info.min <= abs(value) < 2**53:
        return True
    if not re.fullmatch(_INTEGER, text) and exact == Decimal(repr(value)):
        return True
    return exact == Decimal(f"{value:.{digits - 1}e}")
