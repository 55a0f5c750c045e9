"""Reads the TOML files in the languages' folders, for the packages that must not import `languages`."""

from functools import cache
from pathlib import Path
from typing import Any

_LANGUAGES = Path(__file__).parents[1] / "languages"


@cache
def language_tables(file_name: str) -> dict[str, dict[str, Any]]:
    """Return each language's file of this name. The one for no supported language is last, under ""."""
    import tomllib  # Kept out of start-up.

    files = {path.parent.name: path for path in sorted(_LANGUAGES.glob(f"*/{file_name}"))}
    if (_LANGUAGES / file_name).is_file():
        files[""] = _LANGUAGES / file_name
    return {language: tomllib.loads(path.read_text(encoding="utf-8")) for language, path in files.items()}


@cache
def source_suffixes() -> tuple[str, ...]:
    """Return the suffixes that show a name to be a source file's, and so no env file's and no secret.

    A language's `component_suffixes` are left out: they are frameworks' names, which may follow `.env` too.
    """
    tables = language_tables("folders.toml").values()
    keys = ("source_suffixes", "stub_suffixes")
    return tuple(suffix for table in tables for key in keys for suffix in table.get(key, ()))
