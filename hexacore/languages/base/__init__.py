"""The interface that every language implements.

A language has one module for each part of `Language`, under that property's name. The module of the same name
in this package says what the part must do. Parts are imported on first use, to keep start-up short.

What the packages below this one need is data: `folders.toml` has the suffixes and the tools' folders, and
`reports.toml` the formats that `reports.py` parses (see `hexacore.parsers.reports`).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from hexacore.parsers.language_tables import language_tables

if TYPE_CHECKING:
    from hexacore.languages.base.conventions import Conventions
    from hexacore.languages.base.copying import CopySupport
    from hexacore.languages.base.impact import ImplicitDeps
    from hexacore.languages.base.imports import Facts
    from hexacore.languages.base.probes import Probing
    from hexacore.languages.base.project import ProjectSupport
    from hexacore.languages.base.renaming import Renaming
    from hexacore.languages.base.resolver import ResolverSpec
    from hexacore.languages.base.scaffold import HostFacts
    from hexacore.parsers.outlines.dialect import Dialect


@dataclass(frozen=True)
class Language:
    name: str
    """Its folder's name, and the value of `language` in `stacks.yaml`."""
    install_locations: dict[str, tuple[str, ...]] = field(hash=False)
    """For each program that a stack's `toolchain` can name, globs for its installed packages and for where a
    version manager notes what its shim starts. A change there ends the reuse of cached results.

    A glob may start with `~`, `$VARIABLE` or `{prefix}`, the folder above the program's own. A relative one
    is looked for in the project and above it. An ending of `/.` compares a folder's times, not its entries.
    """
    package_caches: tuple[str, ...] = ()
    """Folders that running a check leaves among those packages. They don't end the reuse."""
    incidental_variables: tuple[str, ...] = ()
    """Environment variables that its tools set, and that say nothing of how a check will end."""
    colour_variables: tuple[str, ...] = ()
    """Environment variables that force its tools to colour their output. No check inherits them."""
    links_packages: bool = False
    """Whether it has a `copying` module. Without one, a scratch copy gets whole copies of its packages."""
    distinctive_suffixes: tuple[str, ...] = ()
    """Those of `suffixes` that can tell one failure from another. Lessons are matched without the rest."""
    crash_words: tuple[str, ...] = ()
    """Words that its runtime prints with every crash. Lessons are matched without them."""
    code_opener: str = ""
    """What must precede code, where a file's text is otherwise taken for output."""
    inline_test_start: str | None = None
    """A regular expression, without groups, for what precedes the `{` of tests inside a source file."""
    stack_aliases: tuple[tuple[str, str], ...] = ()
    """Other names that rules and lessons use for its stacks, in lower case, each with the stack's own."""

    @cached_property
    def suffixes(self) -> tuple[str, ...]:
        """The suffixes of the code that the audit reads, from `folders.toml`.

        They are its `source_suffixes`, and the `component_suffixes` of files that hold markup as well.
        """
        table = language_tables("folders.toml")[self.name]
        return (*table["source_suffixes"], *table.get("component_suffixes", ()))

    @cached_property
    def stub_suffixes(self) -> tuple[str, ...]:
        """The suffixes of code that the audit doesn't read, from `folders.toml`."""
        return tuple(language_tables("folders.toml")[self.name].get("stub_suffixes", ()))

    @cached_property
    def imports(self) -> "Callable[[bytes, str], Facts]":
        """Read what a file imports and declares, from its content and its suffix."""
        return cast("Callable[[bytes, str], Facts]", self._load("imports", "extract"))

    @cached_property
    def resolver(self) -> "ResolverSpec":
        """How the audit finds the file that an import means."""
        return cast("ResolverSpec", self._load("resolver", "RESOLVER"))

    @cached_property
    def impact(self) -> "ImplicitDeps":
        """How code depends on other code without an import, for choosing the tests that a change affects."""
        return cast("ImplicitDeps", self._load("impact", "IMPLICIT_DEPS"))

    @cached_property
    def outline(self) -> "Dialect":
        """How tests, assertions and suppressions are written. Its type is in `parsers.outlines.dialect`."""
        return cast("Dialect", self._load("outline", "DIALECT"))

    @cached_property
    def conventions(self) -> "Conventions":
        """How tests are named and found, and how the tools are configured, for the judge."""
        return cast("Conventions", self._load("conventions", "CONVENTIONS"))

    @cached_property
    def probes(self) -> "Probing":
        """How to find the functions that a change touches, and to put probes and faults into them."""
        return cast("Probing", self._load("probes", "PROBING"))

    @cached_property
    def project(self) -> "ProjectSupport":
        """How a project's checks are fitted to it and run."""
        return cast("ProjectSupport", self._load("project", "PROJECT"))

    @cached_property
    def scaffold(self) -> "HostFacts":
        """Find the variables that a stack's templates see."""
        return cast("HostFacts", self._load("scaffold", "host_facts"))

    @cached_property
    def copying(self) -> "CopySupport":
        """How a scratch copy gets the installed packages."""
        from hexacore.languages.base.copying import CopySupport

        return cast(CopySupport, self._load("copying", "COPYING")) if self.links_packages else CopySupport()

    @cached_property
    def renaming(self) -> "Renaming":
        """What changes in a slice's code when it is moved or cloned."""
        return cast("Renaming", self._load("renaming", "RENAMING"))

    def _load(self, module: str, name: str) -> Any:
        return getattr(import_module(f"hexacore.languages.{self.name}.{module}"), name)
