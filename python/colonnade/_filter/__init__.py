"""Filters: `tree` says what one is, `text` parses one, and `bind` turns one into the core's for a given table."""
