"""Measures Colonnade beside its peers on a folder of Parquet files. Run `python -m bench --help`."""
