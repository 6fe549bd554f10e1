"""pandas' labels and `attrs` as JSON. Each value that JSON lacks is a one-entry object that names its type."""

import datetime as dt
from typing import Any

import numpy as np

from colonnade._optional import require
from colonnade._zones import pandas_zone, zone_name
from colonnade.errors import UnsupportedTypeError


def encode(value: Any) -> Any:
    pd = require("pandas", "storing a frame")
    match value:
        case np.bool_() | np.integer() | np.floating() if value.dtype.char not in "mg":
            return encode(value.item())
        case None | bool() | int() | str():
            return value
        case float():
            return {"float": value.hex()}
        case bytes():
            return {"bytes": value.hex()}
        case list():
            return [encode(item) for item in value]
        case tuple():
            return {"tuple": encode(list(value))}
        case dict():
            return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
        case dt.datetime() if value is not pd.NaT:
            zone = zone_name(value.tzinfo, str(value)) if value.tzinfo else ""
            stamp = pd.Timestamp(value)
            return {"timestamp": [int(stamp.asm8.view("i8")), stamp.unit, zone]}
        case dt.timedelta():
            delta = pd.Timedelta(value)
            return {"duration": [int(delta.asm8.view("i8")), delta.unit]}
        case dt.date() if value is not pd.NaT:
            return {"date": value.isoformat()}
    raise UnsupportedTypeError(
        f"{value!r} cannot be stored as a label or in attrs: its type is {type(value).__name__}; convert it to str"
    )


def decode(value: Any) -> Any:
    """Raises TypeError or ValueError for what `encode` does not make."""
    pd = require("pandas", "frame()")
    match value:
        case None | bool() | int() | str():
            return value
        case list():
            return [decode(item) for item in value]
        case {"float": digits}:
            return float.fromhex(digits)
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"tuple": items}:
            return tuple(decode(items))
        case {"dict": pairs}:
            return dict(decode(pairs))
        case {"timestamp": [ticks, unit, zone]}:
            stamp = pd.Timestamp(np.datetime64(ticks, unit))
            return stamp.tz_localize("UTC").tz_convert(pandas_zone(zone, str(stamp))) if zone else stamp
        case {"duration": [ticks, unit]}:
            return pd.Timedelta(np.timedelta64(ticks, unit))
        case {"date": day}:
            return dt.date.fromisoformat(day)
    raise ValueError(f"unknown label {value!r}")
