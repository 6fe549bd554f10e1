"""Writes a made-up month of taxi trips to the Parquet file named on the command line."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def trips(rows: int) -> pa.Table:
    rng = np.random.default_rng(0)
    pickup = np.datetime64("2024-03-01", "us") + np.sort(rng.integers(0, 31 * 86_400, rows)).astype("m8[s]")
    miles = rng.lognormal(0.7, 0.8, rows).round(2)
    seconds = 60 + miles * 3600 / rng.normal(13, 3, rows).clip(4)
    fare = (3 + 0.7 * np.ceil(5 * miles)).round(2)
    payment = rng.choice(["card", "cash", "voucher"], rows, p=[0.72, 0.26, 0.02])
    tip = (fare * rng.choice([0, 0.15, 0.2, 0.25], rows, p=[0.1, 0.2, 0.55, 0.15]) * (payment == "card")).round(2)
    return pa.table(
        {
            "pickup": pickup,
            "dropoff": pickup + seconds.astype(np.int64).astype("m8[s]"),
            "zone": rng.permutation(260)[rng.zipf(1.3, rows) % 260],
            "passengers": pa.array(rng.geometric(0.7, rows).clip(max=6), mask=rng.random(rows) < 0.04),
            "miles": miles,
            "fare": fare,
            "tip": tip,
            "payment": payment,
        }
    )


if __name__ == "__main__":
    pq.write_table(trips(200_000), sys.argv[1], compression="zstd")
