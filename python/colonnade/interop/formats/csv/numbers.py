"""Text as numbers. Arrow's casts are lax (`007` is 7, `0x1F` 31, `1e400` infinity), so spellings are checked too.

Each function raises ValueError unless it can keep every value."""

import sys
from decimal import Decimal

import numpy as np

from colonnade._dtypes import Values, view
from colonnade.interop.formats.csv.backend import Arrow, every, matches, offsets, pa, pc, rows

INTEGER = r"0|-?[1-9]\d*"
_ZERO, _MINUS, _PLUS, _POINT = b"0-+."
_GROUPS = "'\xa0\u202f\u2019"  # mark thousands whatever the decimal mark is

# Seventeen digits identify any double, so a number with no more is taken to mean the nearest one.
_SHORT = r"-?0?\.0*\d{1,17}0*|-?(\d\.\d{0,16}0*|\d)[eE][+-]?\d{1,2}|-?0(\.0*)?([eE][+-]?\d+)?|(?i:-?(inf|infinity))"


def integers(text: Arrow, type: object) -> Arrow:
    values = text.cast(type)
    signs, lead, _, digits = _starts(text)
    if np.any((lead == _ZERO) & ((digits > 1) | signs) | (lead == _PLUS) & (digits > 0)):
        raise ValueError
    return values


def long_integers(text: Arrow) -> Arrow:
    """Integers beyond 64 bits are identifiers, not floats."""
    if not every(matches(text, INTEGER)):
        raise ValueError
    return text


def floats(text: Arrow) -> Arrow:
    values = text.cast(pa.float64())
    _, lead, second, length = _starts(text)
    zero = lead == _ZERO
    if np.any(zero & (second - _ZERO < 10) & (length > 1) | (lead == _PLUS) & (length > 0)):
        raise ValueError
    size = np.abs(view(values.buffers()[1], np.float64)[: len(values)])
    extreme = ~((size >= sys.float_info.min) & (size < 2**53))  # overflow and underflow take five characters
    doubtful = np.flatnonzero((length - zero > 18) | extreme & (length > 4))
    padded = zero[doubtful] & (size[doubtful] < 0.1) & ~extreme[doubtful] & (second[doubtful] == _POINT)
    doubtful = doubtful[~padded | (length[doubtful] > 20)]  # `0.0` or an exponent, and at most 17 digits more
    if len(doubtful):
        text = text.take(rows(doubtful))
        text = text.filter(pc.invert(matches(text, _SHORT)))
        text = text.filter(pc.not_equal(text, text.cast(pa.float64()).cast(pa.string())))
        if not all(map(_is_a_double, text.unique().to_pylist())):
            raise ValueError
    return values


def as_asked(text: Arrow, type: object) -> Arrow:
    """For `dtypes`: leading zeros go, and long fractions are rounded."""
    values = pc.utf8_ltrim(text, "+").cast(type)
    overflowed = pa.types.is_floating(type) and not every(matches(text.filter(pc.is_inf(values)), r"\D*"))
    if overflowed or not every(matches(text, r"\+?[^+xX][^xX]*")):
        raise ValueError
    return values


def plain(text: Arrow, mark: str, chosen: bool) -> Arrow:
    """Respells numbers that have this decimal mark, and may have their thousands marked."""
    groups = _GROUPS + ("," if mark == "." else ".")
    number = rf"-?([1-9]\d{{0,2}}([{groups}]\d{{3}})+|\d*)(\{mark}\d*)?([eE][+-]?\d+)?|(?i:nan|-?inf|-?infinity)"
    if not every(matches(text, number)):
        raise ValueError
    if not chosen and matches(text, r"[12]?\d?\d(\.[0-2]\d\d){3}").true_count:  # more likely a network address
        raise ValueError
    if pc.match_substring_regex(text, f"[{groups}]").true_count:
        text = pc.replace_substring_regex(text, f"[{groups}]", "")
    return pc.replace_substring(text, ",", ".")


def mark_evidence(text: Arrow) -> tuple[Arrow, Arrow]:
    """The values that show which mark is the decimal one, and those that could be read with either."""
    either = matches(text, r"-?[1-9]\d{0,2}[.,]\d{3}")
    return pc.and_not(pc.match_substring_regex(text, "[.,]"), either), either


def _starts(text: Arrow) -> tuple[Values, Values, Values, Values]:
    """Per value: whether it has a minus and, after that, its first two bytes and its length. Bytes beyond a
    value's length are another's."""
    ends = offsets(text)
    data = view(text.buffers()[2] or b" ", np.uint8)
    starts, length = ends[:-1].astype(np.intp), ends[1:] - ends[:-1]
    if text.null_count:  # a null may have text behind it
        valid = np.unpackbits(view(text.buffers()[0], np.uint8), bitorder="little")
        length *= valid[text.offset : text.offset + len(text)]
    lead = data.take(starts, mode="clip")
    signs = (lead == _MINUS) & (length > 0)
    if signs.any():
        starts += signs
        length -= signs
        lead = data.take(starts, mode="clip")
    return signs, lead, (data[1:] if len(data) > 1 else data).take(starts, mode="clip"), length


def _is_a_double(text: str) -> bool:
    """Whether `text` is how a double may be written, rather than a number that a double would change."""
    value = float(text)
    if text == f"{value:.18e}":  # NumPy's spelling
        return True
    try:
        exact = Decimal(text)
    except ArithmeticError:
        return False
    digits = len(exact.as_tuple().digits)
    if digits <= 17 and sys.float_info.min <= abs(value) < 2**53:
        return True
    if not text.lstrip("-").isdigit() and exact == Decimal(repr(value)):
        return True
    return exact == Decimal(f"{value:.{digits - 1}e}")
