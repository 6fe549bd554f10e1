"""Foreign file formats, one module each. A format's library is imported only when a file of it is read.

Each module has `read(path, progress)`, which yields at least one batch in a form that `Writer.write` takes, holds
a bounded part of the file at a time, and calls `progress` with the fraction that is done.
"""
