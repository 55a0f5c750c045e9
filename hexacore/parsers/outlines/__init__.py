"""Reduces a file to its outline: the tests, assertions, marks or settings that the judge compares.

`outline` has the values. `code`, `fallback` and `settings` each read one kind of file, and `dialect` is what
a language supplies. The readers run in the parser processes, so they import nothing that is slow to load.
"""
