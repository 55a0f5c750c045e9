"""The programming languages: `base` is the interface, and each other folder a language.

The parser processes import this package, so it loads only the languages' `__init__.py` files.
"""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from hexacore.languages.base import Language
from hexacore.parsers.syntax import suffix_of

if TYPE_CHECKING:
    from hexacore.languages.base.conventions import Conventions
    from hexacore.languages.base.project import ProjectSupport
    from hexacore.languages.base.renaming import Renaming


@cache
def all_languages() -> dict[str, Language]:
    """Return every language by its name, which is its folder's. There is no list to add one to."""
    folders = [entry.name for entry in os.scandir(os.path.dirname(__file__)) if entry.is_dir()]
    names = sorted(set(folders) - {"base", "__pycache__"})
    return {name: import_module(f"{__name__}.{name}").LANGUAGE for name in names}


@cache
def languages_by_suffix() -> dict[str, Language]:
    """Return the language of each suffix of source files. A suffix starts with its dot."""
    return {suffix: language for language in all_languages().values() for suffix in language.suffixes}


@cache
def all_conventions() -> "Conventions":
    """Return every language's conventions and the common ones, joined into one."""
    from hexacore.languages.base.conventions import COMMON, joined

    return joined([*(language.conventions for language in all_languages().values()), COMMON])


def project_support(name: str | None) -> "ProjectSupport":
    """Return the support for a stack's `language`. A stack without one works from its YAML alone."""
    from hexacore.languages.base.project import ProjectSupport

    language = all_languages().get(name or "")
    return language.project if language else ProjectSupport()


def renaming_of(path: str) -> "Renaming | None":
    """Return the renaming rules for a file, or None if it is in no language."""
    language = languages_by_suffix().get(suffix_of(path))
    return language.renaming if language else None
