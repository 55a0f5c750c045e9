"""Reduces a file to its outline: the tests, assertions, marks or settings that the judge compares.

`outline` has the values. `code`, `fallback` and `settings` each read one kind of file, and `dialect` is what
a language supplies. The readers run in the parser processes, so they import nothing that is slow to load.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from hexacore.parsers.outlines.outline import Outline

if TYPE_CHECKING:
    from hexacore.parsers.outlines.dialect import Dialect
    from hexacore.parsers.outlines.settings import ToolKeys


def outline_of(
    path: str, source: bytes, role: str, name: str, dialect: "Dialect | None", keys: "Callable[[], ToolKeys]"
) -> Outline:
    """Return a file's outline. `role` is `settings`, `source` or `test`; `name` is a settings format."""
    if role == "settings":
        from hexacore.parsers.outlines.settings import read_settings

        return read_settings(path, name, source, dialect, keys())
    if dialect is None:
        from hexacore.parsers.outlines.fallback import read_unknown_language

        return read_unknown_language(source, is_test=role == "test")
    from hexacore.parsers.outlines.code import read_code

    return read_code(path, source, dialect, is_test=role == "test")
