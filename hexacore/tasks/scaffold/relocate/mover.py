"""What a language must change in a slice's text, and add around it, when its folders move."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

from hexacore.languages.base.codebase import join, parent
from hexacore.languages.base.project import Host
from hexacore.models.templates import EditRule, FileRule
from hexacore.tasks.scaffold.relocate.placement import Placement


class Mover:
    """The base of each language's mover in `MOVERS`."""

    capitals: ClassVar[bool] = False
    """Folders are in PascalCase."""
    relative_path: ClassVar[str] = r"(?!)"
    """Matches a path from one file to another."""
    relative_prefix: ClassVar[str] = ""
    statement: ClassVar[str] = r"(?!)"
    """An import with its line end. Linters want these in order."""

    def __init__(self, host: Host, placement: Placement, variables: Mapping[str, Any]) -> None:
        self.host, self.placement, self.variables = host, placement, variables

    def module_of(self, folder: str) -> str | None:
        """What the code calls a folder. It raises if the code can't reach it."""
        return None

    def drops(self, path: str) -> bool:
        """A shared file that only the templates' own place needs."""
        return False

    def skips(self, insert: str) -> bool:
        """The same for an edit."""
        return False

    def glue(self, paths: list[str]) -> Iterator[FileRule | EditRule]:
        """What makes the new folders importable."""
        return iter(())

    @cached_property
    def modules(self) -> dict[str, str]:
        pairs = ((self.module_of(old), self.module_of(new)) for old, new in self.placement.folders.items())
        return {old: new for old, new in pairs if old and new}

    def rewrite(self, text: str, path: str) -> str:
        """`path` is where the templates would have put the text."""

        def moved(found: re.Match[str]) -> str:
            target = self.placement.move(join(parent(path), found[0]))
            relative = posixpath.relpath(f"/{target}", f"/{parent(self.placement.move(path))}")
            return relative if relative.startswith("../") else self.relative_prefix + relative

        return self._in_order(_replaced(re.sub(self.relative_path, moved, text), self.modules))

    def rewrite_advice(self, text: str) -> str:
        return _replaced(text, self.placement.folders | self.modules)

    def _in_order(self, text: str) -> str:
        def is_own(statement: str) -> bool:
            return any(module in statement for module in self.modules.values())

        def sort(block: re.Match[str]) -> str:
            statements = re.findall(self.statement, block[0], re.MULTILINE)
            own = iter(sorted(filter(is_own, statements), key=_sort_key))
            return "".join(next(own) if is_own(one) else one for one in statements)

        return re.sub(f"(?:{self.statement})+", sort, text, flags=re.MULTILINE)


def _sort_key(statement: str) -> list[str]:
    return re.findall(r"\w+", statement.partition('"')[2] or statement.partition(" import ")[0])


def _replaced(text: str, names: Mapping[str, str]) -> str:
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{choices})(?![\w-])", lambda found: names[found[0]], text) if names else text
