"""How fast C and Go read a column, beside Python.

Each language is a program of bench/programs/ that stays running, and times itself. A request is a line of four fields
between tabs: the path, the column, its type, and "nulls" or "full". The reply is a line with the seconds and the number
of rows, then the values, then a byte per row that is 0 for a null.
"""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa

from bench.dataset import Dataset
from bench.harness import Harness, Trial
from bench.peers import OURS
from bench.results import Goal, Measurement

_PROGRAMS = Path(__file__).parents[1] / "programs"
_LIBRARY = Path(os.environ.get("COLONNADE_PREFIX", Path(__file__).parents[2] / "build/prefix")).absolute() / "lib"
_ENVIRONMENT = {**os.environ, "PKG_CONFIG_PATH": str(_LIBRARY / "pkgconfig"), "LD_LIBRARY_PATH": str(_LIBRARY)}


def read_column(bench: Harness) -> Iterator[Measurement]:
    """Python and C decode into memory that the library recycles, and Go into slices that the program does."""
    c, go = _build(bench.scratch)
    goal = Goal("Python", ["Python"], 0.9)
    contestants: dict[str, tuple[list[Path | str], list[Goal]]] = {
        "from C": ([c], [goal]),
        "from Go": ([go], [goal]),
        "from Go, into new slices": ([go, "-fresh"], []),
    }
    for title, (command, goals) in contestants.items():
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=_ENVIRONMENT) as program:
            rows = {data.name: bench.race(_trials(bench, program, data)) for data in bench.numeric if _columns(data)}
        yield Measurement(f"Read one column {title}, numeric", "seconds", rows, goals)


def _build(folder: Path) -> tuple[Path, Path]:
    if not (_LIBRARY / "pkgconfig/colonnade.pc").exists():
        raise FileNotFoundError(f"{_LIBRARY} has no C library: run scripts/setup --dev, or set COLONNADE_PREFIX")
    c, go = folder.absolute() / "read_column_c", folder.absolute() / "read_column_go"
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "colonnade"], env=_ENVIRONMENT, text=True)
    subprocess.check_call(["cc", "-O2", _PROGRAMS / "read_column.c", "-o", c, *shlex.split(flags)])
    subprocess.check_call(["go", "build", "-buildvcs=false", "-o", go], cwd=_PROGRAMS / "go", env=_ENVIRONMENT)
    return c, go


def _trials(bench: Harness, program: subprocess.Popen[bytes], data: Dataset) -> dict[str, Trial]:
    columns = _columns(data)
    ours = [partial(_ask, program, bench.stored(OURS, data), data, column) for column in columns]
    return {OURS: _mean_of(ours), "Python": _mean_of([bench.read(OURS, data, column) for column in columns])}


def _mean_of(trials: Sequence[Trial]) -> Trial:
    return lambda: mean(trial() for trial in trials)


def _columns(data: Dataset) -> list[str]:
    """Those that Go has a plain type for."""
    return [field.name for field in data.table.schema if _type_name(field.type)]


def _type_name(kind: pa.DataType) -> str | None:
    if pa.types.is_temporal(kind):
        return "ticks64" if kind.bit_width == 64 else None
    return None if pa.types.is_float16(kind) else np.dtype(kind.to_pandas_dtype()).name


def _ask(program: subprocess.Popen[bytes], stored: object, data: Dataset, column: str) -> float:
    assert program.stdin is not None
    assert program.stdout is not None
    kind, nulls = data.table[column].type, "nulls" if data.table[column].null_count else "full"
    program.stdin.write(f"{stored}\t{column}\t{_type_name(kind)}\t{nulls}\n".encode())
    program.stdin.flush()
    if not (reply := program.stdout.readline().split()):
        raise RuntimeError(f"{program.args!r} failed on the column {column!r} of {data.name}")
    seconds, rows = float(reply[0]), int(reply[1])
    values = program.stdout.read(rows * kind.bit_width // 8)
    validity = np.packbits(np.frombuffer(program.stdout.read(rows), np.uint8), bitorder="little")
    result = pa.Array.from_buffers(kind, rows, [pa.py_buffer(validity), pa.py_buffer(values)])
    data.check(pa.table({column: result}), column)
    return seconds
