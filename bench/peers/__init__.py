"""One adapter per contestant. Each is imported on demand, so a run needs only the packages that it uses."""

from importlib import import_module

from bench.peers.base import Peer

OURS = "colonnade"

_ADAPTERS = {
    OURS: ("colonnade", "Colonnade"),
    "pcodec": ("pcodec", "Pcodec"),
    "parquet-pyarrow": ("parquet_pyarrow", "ParquetPyarrow"),
    "parquet-polars": ("parquet_polars", "ParquetPolars"),
    "parquet-duckdb": ("parquet_duckdb", "ParquetDuckdb"),
    "vortex": ("vortex", "Vortex"),
    "vortex-compact": ("vortex", "VortexCompact"),
    "lance": ("lance", "Lance"),
    "blosc2": ("blosc2", "Blosc2"),
    "blosc2-table": ("blosc2", "Blosc2Table"),
    "feather": ("feather", "Feather"),
    "cemircol": ("cemircol", "Cemircol"),
    "colstore": ("colstore", "Colstore"),
    "colstore-serial": ("colstore", "ColstoreSerial"),
}

PEERS = tuple(name for name in _ADAPTERS if name != OURS)
PARQUET = ("parquet-pyarrow", "parquet-polars")
STORES = tuple(name for name in PEERS if name != "parquet-duckdb")  # DuckDB takes part only as a query engine.
COMPRESSED = tuple(name for name in STORES if not name.startswith("colstore"))


def load(name: str) -> Peer:
    module, adapter = _ADAPTERS[name]
    peer: Peer = getattr(import_module(f"{__name__}.{module}"), adapter)()
    return peer
