"""Text as dates and times. Other spellings are rewritten as ISO 8601, the only one that Arrow parses strictly.

Each function raises ValueError unless it can keep every value."""

import re
from typing import Any

from colonnade.interop.formats.csv.backend import Arrow, every, matches, pa, pc, string, strings

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:length]: f"{n:02}" for n, name in enumerate(_MONTHS, 1) for length in (3, 9)} | {"sept": "09"}
_NAME = f"(?P<month>(?i:{'|'.join(_MONTH_NUMBERS)}))\\.?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>[12]\d{3})"
_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[AaPp][Mm])?"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
YEAR_FIRST = f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_CLOCK}"
DAY_FIRST = f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}{_CLOCK}"
MONTH_FIRST = f"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}{_CLOCK}"
NAMED = (rf"{_DAY}\.?[ -]{_NAME}[ -]{_YEAR}{_CLOCK}", f"{_NAME} {_DAY},? {_YEAR}{_CLOCK}")
PATTERNS = (YEAR_FIRST, DAY_FIRST, *NAMED)

TYPES = (pa.date32(), *(pa.timestamp(unit, zone) for zone in (None, "UTC") for unit in ("us", "ns")))


def iso(text: Arrow, type: Any) -> Arrow:
    values = text.cast(type)
    if getattr(type, "unit", "") == "ns":  # some releases of Arrow let these wrap around
        early = pc.less(text, string("1900"))
        late = pc.greater(text, string("2100"))
        years = pc.year(values)
        for flags, wrapped in ((early, range(1901, 2263)), (late, range(1677, 2099))):
            if any(year in wrapped for year in years.filter(flags).unique().to_pylist()):
                raise ValueError
        if not every(pc.and_(pc.greater(text, string("1677")), pc.less(text, string("2263")))):
            raise ValueError
    return values


def time_of_day(text: Arrow, unit: str) -> Arrow:
    if not every(matches(text, r"\d\d:\d\d:\d\d(\.\d+)?")):
        raise ValueError
    return pc.utf8_replace_slice(text, 0, 0, "1970-01-01T").cast(pa.timestamp(unit)).cast(pa.time64(unit))


def respell(text: Arrow, pattern: str) -> Arrow:
    parts = _parts(text, pattern)
    month = parts["month"]
    if pattern in NAMED:
        month = _translate(pc.ascii_lower(month), _MONTH_NUMBERS)
    date = pc.binary_join_element_wise(parts["year"], _pad(month), _pad(parts["day"]), string("-"))
    if every(pc.equal(parts["hour"], string(""))):
        return date
    hours = {f"{hour:02}": f"T{hour:02}" for hour in range(24)}
    hours |= {f"{h % 12 or 12:02}{'am' if h < 12 else 'pm'}": f"T{h:02}" for h in range(24)}
    hour = _translate(_join(_pad(parts["hour"]), pc.ascii_lower(parts["half"])), hours)
    hour = pc.if_else(pc.equal(parts["hour"], string("")), parts["hour"], hour)
    zone = pc.replace_substring_regex(parts["zone"], "UTC|GMT", "Z")
    return _join(date, hour, pc.replace_substring(parts["rest"], ",", "."), zone)


def order_evidence(text: Arrow) -> tuple[Arrow, Arrow]:
    """Of dates read day first: those that allow no other order, and those that another order would change."""
    parts = _parts(text, DAY_FIRST)
    day = _pad(parts["day"])
    return pc.greater(day, string("12")), pc.not_equal(day, _pad(parts["month"]))


def common_zone(text: Arrow) -> str:
    """The offset that every value ends with, or else UTC."""
    match = re.search(r"([+-]\d\d):?(\d\d)?$", text.drop_null()[0].as_py())
    if not match or not every(pc.ends_with(text, match[0])):
        return "UTC"
    zone = f"{match[1]}:{match[2] or '00'}"
    return "UTC" if zone[1:] == "00:00" else zone


def _parts(text: Arrow, pattern: str) -> dict[str, Arrow]:
    parts = pc.extract_regex(text, f"^{pattern}$")
    if parts.null_count != text.null_count:
        raise ValueError
    return dict(zip((field.name for field in parts.type), parts.flatten(), strict=True))


def _translate(text: Arrow, table: dict[str, str]) -> Arrow:
    found = strings(*table.values()).take(pc.index_in(text, strings(*table)))
    if found.null_count != text.null_count:
        raise ValueError
    return found


def _pad(text: Arrow) -> Arrow:
    return pc.ascii_lpad(text, 2, "0")


def _join(*parts: Arrow) -> Arrow:
    return pc.binary_join_element_wise(*parts, string(""))
