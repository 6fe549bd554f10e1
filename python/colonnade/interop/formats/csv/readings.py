"""The ways to read a column, in order of preference. A column gets the first that holds all its values."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from colonnade.interop.formats.csv import numbers, times
from colonnade.interop.formats.csv.backend import Arrow, every, pa, pc, strings


class Reading(NamedTuple):
    type: Any
    parse: Callable[[Arrow], Arrow]  # raises ValueError unless it keeps every value
    assumes: str = ""  # "." or "," as the decimal mark, or "dayfirst", where the user has not said
    # The values that prove the assumption, and those that would be different without it.
    evidence: Callable[[Arrow], tuple[Arrow, Arrow]] | None = None


TEXT = Reading(pa.string(), lambda text: text)


def inferred(decimal: str | None, dayfirst: bool | None) -> list[Reading]:
    integers = [Reading(type, partial(numbers.integers, type=type)) for type in (pa.int64(), pa.uint64())]
    return [
        *integers,
        Reading(pa.string(), numbers.long_integers),
        *_marked(integers[0], Reading(pa.float64(), numbers.floats), decimal),
        Reading(pa.bool_(), _bools),
        *_dates(dayfirst),
        *(Reading(pa.time64(unit), partial(times.time_of_day, unit=unit)) for unit in ("us", "ns")),
        TEXT,
    ]


def asked_numbers(whole: bool, decimal: str | None) -> list[Reading]:
    """For a column that `dtypes` makes integers or floats. None of these is text, so a word is an error."""
    types = (pa.int64(), pa.uint64(), pa.float64())
    *integers, floats = (Reading(type, partial(numbers.as_asked, type=type)) for type in types)
    if whole:  # exact, so that no fraction or digit is rounded away before the cast can refuse it
        return [*integers, *_marked(integers[0], Reading(pa.float64(), numbers.floats), decimal)]
    return _marked(floats, floats, decimal)


def _marked(integers: Reading, floats: Reading, decimal: str | None) -> list[Reading]:
    def respelled(reading: Reading, mark: str) -> Reading:
        return Reading(reading.type, lambda text: reading.parse(numbers.plain(text, mark, bool(decimal))))

    by_mark = {mark: [respelled(integers, mark), respelled(floats, mark)] for mark in ".,"}
    by_mark["."].insert(0, floats)
    if decimal:
        return by_mark[decimal]
    return [r._replace(assumes=mark, evidence=numbers.mark_evidence) for mark in by_mark for r in by_mark[mark]]


def _dates(dayfirst: bool | None) -> list[Reading]:
    def spelled(pattern: str) -> list[Reading]:
        def parse(text: Arrow, type: Any) -> Arrow:
            return times.iso(times.respell(text, pattern), type)

        return [Reading(type, partial(parse, type=type)) for type in times.TYPES]

    found = [Reading(type, partial(times.iso, type=type)) for type in times.TYPES]
    found += [reading for pattern in (times.YEAR_FIRST, *times.NAMED) for reading in spelled(pattern)]
    if dayfirst is not None:
        return found + spelled(times.DAY_FIRST if dayfirst else times.MONTH_FIRST)
    found += [r._replace(assumes="dayfirst", evidence=times.order_evidence) for r in spelled(times.DAY_FIRST)]
    return found + spelled(times.MONTH_FIRST)  # reached only if some value cannot be read day first


def _bools(text: Arrow) -> Arrow:
    if not every(pc.is_in(text.drop_null(), strings("true", "True", "TRUE", "false", "False", "FALSE"))):
        raise ValueError
    return text.cast(pa.bool_())
