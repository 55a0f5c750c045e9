"""Source code in, `Facts` out. A language is one module here with `extract(source, suffix)`.

These modules run in the parser processes, so they import only tree-sitter and the standard library.
"""

LANGUAGE_OF_SUFFIX = {
    ".py": "python",
    **dict.fromkeys((".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".vue", ".svelte", ".astro"), "javascript"),
    ".go": "go",
    ".rs": "rust",
    ".cs": "csharp",
    ".php": "php",
    ".dart": "dart",
    ".rb": "ruby",
    ".ex": "elixir",
    ".exs": "elixir",
}


def suffix_of(path: str) -> str:
    dot = path.rfind(".")
    return path[dot:] if dot > path.rfind("/") else ""


def is_binary(source: bytes) -> bool:
    """Return whether a content is binary or UTF-16. A stray NUL in a string does not make it so."""
    return b"\0\0" in source or source.count(0) > len(source) // 1000 + 1
