"""Tables as named NumPy arrays, which is what NPZ and HDF5 both hold.

`split` takes columns of any type apart into such arrays, `join` puts them together, and `stream` reads in batches.
"""
