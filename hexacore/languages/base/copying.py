"""How a language's installed packages get into a scratch copy, and how its programs are guarded there.

By default packages are copied whole, and no guard is needed. A language whose packages are too slow to copy
has them linked instead. Those can lead back to the workspace, so it must bring a guard.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from hexacore.languages.base.project import Invocation

SUPPORT_FOLDER = Path(__file__).parents[2] / "support"

Lending = Literal["folder", "link", "script", "fixed"] | bytes
"""What a copy holds for a path of an environment.

A `script` is copied if it is small, so that the paths in it are rewritten. A `fixed` file is linked instead.
Either stays a link if it is one to a file beside it. Bytes are the content of a new file.
"""


@dataclass
class GuardSettings:
    """What the guards are told about the real tree."""

    real_top: Path
    shared: set[Path]
    """The real folders that the copy uses in place, and must not change."""
    installed: set[str] = field(default_factory=set)
    """The files that were built from the real tree and installed, which a check must not run."""


class CopySupport:
    never_copied: tuple[str, ...] = ()
    """Names that a copy never borrows, at any depth."""
    cache_suffixes: tuple[str, ...] = ()
    """Of the ignored files that a copy makes for itself."""
    package_folder: str | None = None
    """The name of a folder of installed packages that may be linked one by one."""
    package_caches: tuple[str, ...] = ()
    """The names in `package_folder` that tools write to, and that a copy does without."""

    def is_slow_to_copy(self, package_folder: str) -> bool:
        """Return whether the packages in a real `package_folder` are so many that they are linked."""
        return False

    def is_package_group(self, name: str) -> bool:
        """Return whether a folder of this name in `package_folder` holds packages, and is none itself."""
        return False

    def is_environment(self, real: str) -> bool:
        """Return whether an ignored path is an interpreter's environment, with its own packages."""
        return False

    def lend_environment(self, path: str, real_top: Path, copy_top: Path) -> Iterator[tuple[str, Lending]]:
        """Yield the paths that a copy holds for an environment. All are relative to the tops."""
        yield path, "link"

    def add_guard(self, invocation: "Invocation", settings: GuardSettings) -> None:
        """Make this language's programs load a guard, and add to the settings what it must know.

        Every command gets every guard, since a program may start one of another language.
        """
