"""The built-in formats, one module or package each. A library is imported only when a file is read or written."""
