"""Reads the pickles of a pandas store without importing or calling anything that they name.

Each name becomes an inert class that only records its arguments. `_Builder` then makes values of the few that are
known: NumPy's arrays from checked bytes, zones as their names, and offsets as an `Offset`.
"""

import datetime as dt
import io
import pickle
from typing import Any, NamedTuple

import numpy as np

from colonnade._zones import zone_name
from colonnade.errors import ColonnadeError, CorruptFileError, UnsupportedTypeError

_SIMPLE = {str, bytes, int, float, bool, type(None)}


class Offset(NamedTuple):
    """One of `pandas.offsets`. `arguments` is None if they are more than plain values."""

    name: str
    arguments: tuple[Any, ...] | None


class _Record:
    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any) -> Any:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *arguments: Any) -> Any:
        return type(self)(*self.arguments, *arguments)


class _Recorder(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Record]:
        module = {"__builtin__": "builtins", "copy_reg": "copyreg"}.get(module, module)
        return type("Record", (_Record,), {"name": f"{module.replace('numpy.core', 'numpy._core')}.{name}"})


def loads(data: bytes, what: str) -> Any:
    """`what` names the data in errors."""
    try:
        return _Builder(what).build(_Recorder(io.BytesIO(data), encoding="latin-1").load())
    except ColonnadeError:
        raise
    except Exception as error:  # noqa: BLE001 - pickle promises no narrower class
        raise CorruptFileError(f"{what} holds a pickle that is damaged or not of plain values: {error}") from None


class _Builder:
    def __init__(self, what: str) -> None:
        self._what = what
        self._built: dict[int, tuple[Any, Any]] = {}  # shared parts are built once; keeping them keeps their ids

    def build(self, value: Any) -> Any:
        if type(value) in _SIMPLE:
            return value
        if id(value) not in self._built:
            self._built[id(value)] = value, self._container(value)
        return self._built[id(value)][1]

    def _container(self, value: Any) -> Any:
        if isinstance(value, list | tuple | set | frozenset):
            return value if set(map(type, value)) <= _SIMPLE else type(value)(map(self.build, value))
        if isinstance(value, dict):
            return {self.build(key): self.build(item) for key, item in value.items()}
        if isinstance(value, bytearray):
            return bytes(value)
        if isinstance(value, type) and issubclass(value, _Record):
            return self._call(value.name, (), None)
        return self._call(value.name, value.arguments, value.state)

    def _call(self, name: str, arguments: tuple[Any, ...], state: Any) -> Any:
        match name, arguments:
            case (("copyreg._reconstructor" | "copyreg.__newobj__"), (kind, *_)):
                return self._call(kind.name, (), state)
            case (("pandas.NA" | "pandas._libs.missing.NA" | "pandas._libs.tslibs.nattype._nat_unpickle"), _):
                return None
            case "_codecs.encode", (str(text), "latin1"):
                return text.encode("latin-1")
            case "numpy.dtype", (str(code), *_) if code[0] in "biufcmMOSU":
                unit = f"[{state[8][1][1]:d}{self._bytes(state[8][1][0]).decode()}]" if code[0] in "mM" else ""
                return np.dtype(f"{state[1]}{code}{unit}".replace("O8", "O").replace("O4", "O"))
            case "numpy._core.multiarray._reconstruct", _:
                _, shape, dtype, by_columns, data = state
                return self._array(data, dtype).reshape(
                    shape, order="F" if by_columns and type(data) is not list else "C"
                )
            case "numpy._core.numeric._frombuffer", (data, dtype, shape, order):
                return self._array(data, dtype).reshape(shape, order=order)
            case "numpy._core.multiarray.scalar", (dtype, data):
                return self._array(data, dtype)[0] if self._bytes(data) else self.build(dtype).type()
            case "datetime.timedelta", _:
                return dt.timedelta(*self.build(arguments))
            case "datetime.timezone", (offset, *_):
                return zone_name(dt.timezone(self.build(offset)), self._what)
            case "dateutil.tz.tz.tzoffset", _:
                return zone_name(dt.timezone(self.build(arguments[1] if arguments else state["_offset"])), self._what)
            case "pytz.FixedOffset", (int(minutes),):
                return zone_name(dt.timezone(dt.timedelta(minutes=minutes)), self._what)
            case (("pytz._UTC" | "dateutil.tz.tz.tzutc"), _):
                return "UTC"
            case ("pytz._p", (str(zone), *_)) | ("dateutil.tz.tz.tzfile", (_, str(zone))):
                return zone
            case "dateutil.tz._tzfile._unpickle", (_, key, filename, *_) if isinstance(key or filename, str):
                return key or filename
            case "builtins.getattr", (kind, "_unpickle", str(zone), _) if kind.name == "zoneinfo.ZoneInfo":
                return zone
        if name.startswith(("pandas._libs.tslibs.offsets.", "pandas.tseries.offsets.")):
            try:
                return Offset(name.rpartition(".")[2], None if state else self.build(arguments))
            except UnsupportedTypeError:
                return Offset(name.rpartition(".")[2], None)
        raise UnsupportedTypeError(
            f"{self._what} holds a pickled {name}, and only plain values are loaded from pickles; "
            "leave it out with columns= or, if you trust the file, load it with pandas.read_hdf"
        )

    def _bytes(self, data: Any) -> bytes:
        built = self.build(data)
        return built.encode("latin-1") if isinstance(built, str) else bytes(memoryview(built))

    def _array(self, data: Any, dtype: Any) -> Any:
        """NumPy refuses to make objects of a buffer, so no bytes ever become pointers."""
        if isinstance(data, list):
            return np.fromiter(self.build(data), object, len(data))
        return np.frombuffer(self._bytes(data), self.build(dtype))
