"""A block as columns of text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from colonnade._dtypes import Values, view
from colonnade.interop.formats.csv.backend import Arrow, first, offsets, pa, pacsv, pc, rows
from colonnade.interop.formats.csv.blocks import Block, TextFile
from colonnade.interop.formats.csv.layout import Layout


@dataclass(frozen=True)
class Splitter:
    file: TextFile
    layout: Layout
    quote: str
    nulls: Sequence[str]  # in every column, unless in quotes
    skip_empty_rows: bool

    def split(self, block: Block, wanted: list[int]) -> tuple[list[Arrow], Values, int]:
        """The wanted columns, the place in the block of each of their rows, and how many empty rows were skipped."""
        if view(block.data, np.uint8).max() > 127:
            self.file.decode(block.data, block.offset)
        columns, blank = self._parse(block, wanted, self.nulls)
        count = len(columns[0]) + len(blank)
        places = np.delete(np.arange(count), blank) if blank else np.arange(count)
        if not self.skip_empty_rows:
            if blank:
                order = np.full(count, len(places))
                order[places] = np.arange(len(places))
                columns = [pa.concat_arrays([text, pa.nulls(1, text.type)]).take(rows(order)) for text in columns]
            return columns, np.arange(count), 0
        if len(empty := self._empty_rows(block, columns)):
            kept = np.delete(np.arange(len(places)), empty)
            columns, places = [text.take(rows(kept)) for text in columns], places[kept]
        return columns, places, count - len(places)

    def in_needless_quotes(self, block: Block, samples: dict[int, Arrow]) -> list[int]:
        """The columns whose first value that could do without quotes has them. They say that it is text."""
        if not (samples and self.layout.telling_quotes and len(block.quotes)):
            return []
        values = {}
        for index, text in samples.items():
            row = first(pc.match_substring_regex(text, rf"^[^\x{ord(self.layout.delimiter):02x}]+$"))
            if row is not None:
                values[index] = text[row]
        if not values:
            return []
        # pyarrow shows quotes in one way only: a value inside them is never null.
        columns, _ = self._parse(block, list(values), [value.as_py() for value in values.values()])
        return [i for i, text in zip(values, columns, strict=True) if pc.equal(text, values[i]).true_count]

    def _empty_rows(self, block: Block, columns: list[Arrow]) -> Values:
        if not len(_without_text(columns)):
            return np.empty(0, np.int64)
        columns, _ = self._parse(block, list(range(len(self.layout.names))), [""])
        empty = _without_text(columns)
        if self.layout.telling_quotes or len(columns) == 1:  # then "" is a value
            for text in columns:
                empty = empty[np.array(text.take(rows(empty)).is_null().to_pylist(), bool)]
        if len(columns) > 1:
            return empty
        trailing: Values = empty[empty - np.arange(len(empty)) == len(columns[0]) - len(empty)]
        return trailing if block.last else trailing[:0]

    def _parse(self, block: Block, wanted: list[int], nulls: Sequence[str]) -> tuple[list[Arrow], list[int]]:
        """The columns, and the rows that were left out because they hold only spaces or a few separators."""
        names = [str(index) for index in range(len(self.layout.names))]
        blank: list[int] = []
        uneven: list[Any] = []

        def on_uneven(row: Any) -> str:
            if row.text.strip(" \t" + self.layout.delimiter):
                uneven.append(row)
                return "error"
            blank.append(row.number - 1 - guard)
            return "skip"

        # pyarrow drops a byte order mark at the start of what it is given, which here would be part of a value.
        guard = block.data[:3].tobytes() == b"\xef\xbb\xbf"
        try:
            table = pacsv.read_csv(
                pa.BufferReader(b"\n" + block.data if guard else block.data),
                pacsv.ReadOptions(
                    use_threads=False, block_size=len(block.data) + 2, column_names=names, skip_rows=guard
                ),
                pacsv.ParseOptions(
                    delimiter=self.layout.delimiter,
                    quote_char=self.quote or False,
                    newlines_in_values=bool(len(block.quotes)),
                    ignore_empty_lines=False,
                    invalid_row_handler=on_uneven,
                ),
                pacsv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[names[index] for index in wanted],
                    null_values=nulls,
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )
        except pa.ArrowInvalid:
            if not uneven:
                raise
            row = uneven[0]
            raise self.file.error(
                block.offset_of(row.number - 1 - guard),
                f"expected {len(names)} field{'s' * (len(names) > 1)} but found {row.actual_columns} in "
                f"{row.text[:80]!r}; correct the line, or pass delimiter= or skip_rows= if the header was mistaken",
            ) from None
        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        return columns, blank


def _without_text(columns: list[Arrow]) -> Values:
    """The rows in which every column is null or empty."""
    ends = offsets(columns[0])
    found = np.flatnonzero(ends[1:] == ends[:-1])
    for text in columns[1:]:
        if len(found):
            ends = offsets(text)
            found = found[ends[found] == ends[found + 1]]
    return found
