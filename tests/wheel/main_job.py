"""What a user does first, run against an installed wheel. It is also the program that its type stubs must accept."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import colonnade as cn

ROWS = 200_000


def command(*arguments: str | Path) -> str:
    return subprocess.check_output([Path(sysconfig.get_path("scripts"), "colonnade"), *arguments], text=True)


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    fares = rng.lognormal(2, 1, ROWS).round(2)
    trips = pa.table(
        {
            "fare": fares,
            "zone": pa.array(rng.integers(0, 260, ROWS) ** 5, mask=rng.random(ROWS) < 0.1),
            "note": [f"trip number {row}" for row in range(ROWS)],
        }
    )

    cn.store(trips, folder / "stored.cln")
    cn.append(folder / "stored.cln", trips)
    with cn.open(folder / "stored.cln") as table:
        assert table.arrow().equals(pa.concat_tables([trips, trips]))
        dear: cn.Column = table.where("fare > 50")["fare"]
        np.testing.assert_array_equal(dear.array(), np.tile(fares[fares > 50], 2))
        # Strict mypy reports an unused suppression, so this fails if the package's types have decayed to Any.
        rows: str = table.num_rows  # type: ignore[assignment]
        assert int(rows) == 2 * ROWS

    pq.write_table(trips, folder / "trips.parquet")
    command("convert", folder / "trips.parquet")
    assert "fare" in command("info", folder / "trips.cln")
    assert (folder / "trips.cln").stat().st_size < (folder / "trips.parquet").stat().st_size
    cn.convert(folder / "trips.cln", folder / "back.parquet")
    assert pq.read_table(folder / "back.parquet").equals(trips)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
    print(f"Colonnade {cn.__version__} works, from {Path(cn.__file__).parent}")
