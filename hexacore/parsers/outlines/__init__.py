"""Reduces a file to its outline: the tests, assertions, marks or settings that the judge compares.

These modules run in the parser processes, so they import nothing that is slow to load.
"""

from typing import TYPE_CHECKING

from hexacore.parsers.outlines.outline import Outline

if TYPE_CHECKING:
    from hexacore.parsers.outlines.dialect import Dialect


def outline_of(path: str, source: bytes, role: str, name: str, dialect: "Dialect | None") -> Outline:
    """Return a file's outline. `role` is `settings`, `source` or `test`; `name` is a settings format."""
    if role == "settings":
        from hexacore.parsers.outlines.settings import read_settings

        return read_settings(path, name, source, dialect)
    if dialect is None:
        from hexacore.parsers.outlines.fallback import read_unknown_language

        return read_unknown_language(source, is_test=role == "test")
    from hexacore.parsers.outlines.code import read_code

    return read_code(path, source, dialect, is_test=role == "test")
