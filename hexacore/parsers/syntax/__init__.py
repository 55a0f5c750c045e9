"""What the languages' readers of source code share: tree-sitter, and recovery from syntax errors.

These modules run in the parser processes, so they import only tree-sitter and the standard library.
"""

LARGEST_TEXT = 2_000_000
"""No parser reads a longer file."""


def suffix_of(path: str) -> str:
    """Return the last suffix of a file's name with its dot, or "" if it has none."""
    dot = path.rfind(".")
    return path[dot:] if dot > path.rfind("/") else ""


def is_binary(source: bytes) -> bool:
    """Return whether a content is binary or UTF-16. A stray NUL in a string does not make it so."""
    return b"\0\0" in source or source.count(0) > len(source) // 1000 + 1
