"""Text for a terminal."""

from collections.abc import Container, Iterable, Sequence


def escape(text: str) -> str:
    """Spells out control characters, so that a file's content cannot drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Iterable[str], most: int = 12) -> str:
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def size(nbytes: int) -> str:
    for unit, scale in ("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3):
        if nbytes >= scale:
            return f"{nbytes / scale:.1f} {unit}"
    return f"{nbytes} B"


def grid(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """Lines of escaped cells, aligned to the left but for the positions in `right`."""
    cells = [[escape(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join((str.rjust if i in right else str.ljust)(cell, widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in cells
    ]
