"""Real tables go out to each format and come back equal, or are refused by column.

These run when COLONNADE_CORPUS names a folder of Parquet files.
"""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import colonnade as cn

FOLDER = os.environ.get("COLONNADE_CORPUS")
TABLES = sorted(Path(FOLDER).glob("*.parquet")) if FOLDER else []
EXACT = [".cln", ".parquet", ".feather", ".npz", ".h5", ".root"]
TEXT = [".csv", ".tsv", ".json", ".jsonl"]
NARROW = [".cstore", ".cemir"]
# JSON and zstd's strongest level are slow, and padding makes long text huge.
MOST_ROWS = {".json": 50_000, ".jsonl": 50_000, ".cemir": 20_000, ".cstore": 5_000}


@pytest.fixture(scope="module", params=TABLES, ids=lambda path: path.stem)
def source(request):
    return pq.read_table(request.param)


@pytest.mark.parametrize("extension", EXACT + TEXT + NARROW)
def test_round_trip(source, extension, tmp_path):
    table = cn.store(source.slice(0, MOST_ROWS.get(extension)), tmp_path / "source.cln")
    names, foreign = table.columns, tmp_path / f"foreign{extension}"
    while names:
        try:
            table[names].saveas(foreign)
            break
        except cn.ColonnadeError as error:
            refused = [name for name in names if repr(name) in str(error)]
            if not refused or extension in EXACT:
                raise
            names = [name for name in names if name not in refused]
    if not names:
        return
    expected, back = table[names].arrow(), cn.convert(foreign, tmp_path / "back.cln").arrow()
    assert back.column_names == names
    for name in names:
        column = back[name]
        is_untyped = column.null_count == len(column)  # text says nothing of a column without values
        if extension in TEXT and (is_untyped or family(column.type) == family(expected[name].type)):
            column = column.cast(expected[name].type)
        assert column.equals(expected[name]), name


def family(kind):
    """What is left of a type once text has lost its width."""
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp
    return next((test for test in tests if test(kind)), str(kind))
