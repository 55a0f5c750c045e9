"""The `impact` part of a language: the ways in which its code depends on other code without an import.

A language's `impact.py` defines `IMPLICIT_DEPS`. The choice of the tests that a change affects relies on it,
so every pattern errs towards matching: a needless match costs time, and a missed one gives a false green.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

Matcher = Callable[[str], object]


def any_of(*patterns: str) -> Matcher:
    """Return a search for any of these regular expressions, in which `^` and `$` match at each line."""
    return re.compile("|".join(patterns), re.MULTILINE).search


def _never(_text: str) -> bool:
    return False


@dataclass(frozen=True)
class ImplicitDeps:
    loads_anything: Matcher = _never
    """Matches the text of a file that finds code by reflection or a computed name, or starts an application
    that does."""
    starts_programs: Matcher = _never
    """Matches the text of a file that starts a program. In test code, that is likely the project's own."""
    acts_everywhere: Matcher = _never
    """Matches the text of a file that changes the behaviour of code which never names it."""
    never_built: Matcher = _never
    """Matches the text of a file that the test check neither compiles nor loads."""
    preloaded: Matcher = _never
    """Matches the path, in its project, of a file that the runner loads for every test."""
    runner_settings: Matcher = _never
    """Matches the name of a file in which the runner can be told to preload a helper. Not needed for TOML,
    INI and `*.config.*` files, which are always read."""
    imports_nothing: Matcher = _never
    """Matches the name of a module that a build writes and that uses no other, so it needn't be found."""
    enclosing_files: tuple[str, ...] = ()
    """The names of files that run before any code in or below their folder."""
    enclosing_test_files: tuple[str, ...] = ()
    """The same, for tests alone."""
    program_fixtures: Callable[[str], set[str]] | None = None
    """From the text of one of those, the names by which a test has it start a program. Empty if any may."""
    entry_names: Callable[[str], set[str] | None] | None = None
    """From a file's text, the names without which none of its code can run. None if some runs anyway."""
    modules_in_strings: Callable[[str], set[str]] | None = None
    """From a file's text, the strings that may be the dotted name of a module or of something in one."""
    global_names: re.Pattern[str] | None = None
    """Finds the names that any file may use without importing this one, such as extension methods."""
    folder_is_package: bool = False
    """The files of a folder use each other without imports."""
    found_by_name: bool = False
    """A reference is resolved by what files declare, and by custom a file is named after that."""
