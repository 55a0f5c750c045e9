"""The constants of a Ruby program, and Ruby's way of looking one up."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hexacore.languages.base.imports import Declaration

Name = tuple[str, ...]
"""A constant's full name, in segments. The empty one is Object."""
Scope = tuple[str, ...]
"""The enclosing classes and modules as they are written, outermost first."""
Lineage = Callable[[Name], list[Name]]

DEFINING = ("class", "module", "namespace", "constant")
NOT_ROOTS = "views|assets|javascript|admin|overrides|decorators"
AUTOLOADED = re.compile(rf"(?:^|/)app/(?!(?:{NOT_ROOTS})/)[^/]+/(?:concerns/)?([\w/]+)\.rb$")


class Definition(NamedTuple):
    path: str
    kind: str
    value: str = ""
    """The superclass, or the constant that this is another name for."""
    scope: Scope = ()


class Constants:
    def __init__(self, files: Mapping[str, Sequence[Declaration]]) -> None:
        self.definitions: dict[Name, list[Definition]] = {}
        self.implied: dict[Name, list[str]] = {}
        """For each namespace, the files that define something in it. Zeitwerk needs no more than a folder."""
        self.mixins: dict[Name, list[Declaration]] = {}
        self._parents: dict[Name, list[Name]] = {}
        declared = [(path, item) for path, items in files.items() for item in items]
        # What `class A::B` means inside a module depends on where `A` is, so the plain ones go first.
        declared.sort(key=lambda pair: sum("::" in name for name in (*pair[1].scope, pair[1].name)[1:]))
        for path, item in declared:
            if item.kind in DEFINING:
                self._define(path, item)
        for path in (path for path, items in files.items() if not items):
            for item in _by_file_name(path):
                if tuple(item.name.split("::")) not in self.definitions:
                    self._define(path, item)
        for _, item in declared:
            if item.kind == "mixin":
                self.mixins.setdefault(self.nesting(item.scope)[-1], []).append(item)

    def _define(self, path: str, item: Declaration) -> None:
        name = self.nesting((*item.scope, item.name))[-1]
        self.definitions.setdefault(name, []).append(Definition(path, item.kind, item.value, item.scope))
        for length in range(1, len(name)):
            self.implied.setdefault(name[:length], []).append(path)

    def _exists(self, name: Name) -> bool:
        return name in self.definitions or name in self.implied

    def nesting(self, scope: Scope) -> list[Name]:
        """Object, then the full name of each enclosing body. In `class A::B`, `A` is not one of them."""
        names: list[Name] = [()]
        for written in scope:
            head, *rest = written.split("::")
            if not head:
                names.append(tuple(rest))
            elif not rest:
                names.append((*names[-1], head))
            else:
                outer = next((name for name in reversed(names) if self._exists((*name, head))), ())
                names.append((*outer, head, *rest))
        return names

    def find(self, written: str, scope: Scope, defining: str = "") -> tuple[Name, Name]:
        """The longest start of a constant path that is known, and the segments that are left.

        What is being defined does not exist yet: `class User < User` inherits from an outer one.
        """
        return self._find(written, scope, defining, self._ancestors)

    def _find(self, written: str, scope: Scope, defining: str, ancestors: Lineage) -> tuple[Name, Name]:
        head, *rest = written.split("::")
        nesting = self.nesting(scope)
        if not head:
            head, *rest = rest
            nesting = [()]
        unborn = self.nesting((*scope, defining))[-1] if defining else None
        owners = (*nesting[:0:-1], *ancestors(nesting[-1]), *ancestors(()))
        found = next((name for o in owners if (name := (*o, head)) != unborn and self._exists(name)), None)
        return self.descend(found, tuple(rest), ancestors) if found else ((), (head, *rest))

    def descend(self, name: Name, rest: Name, ancestors: Lineage | None = None) -> tuple[Name, Name]:
        while rest:
            members = ((*owner, rest[0]) for owner in (ancestors or self._ancestors)(name))
            member = next(filter(self._exists, members), None)
            if member is None:
                break
            name, rest = member, rest[1:]
        return name, rest

    def _ancestors(self, name: Name) -> list[Name]:
        """The class or module itself, then its mixins and superclasses, as far as they are known."""
        found: dict[Name, None] = {}
        waiting = [name]
        while waiting:
            if (current := waiting.pop()) not in found:
                found[current] = None
                waiting += reversed(self._parents_of(current))
        return list(found)

    def _parents_of(self, name: Name) -> list[Name]:
        if name not in self._parents:
            written = [(item.name, item.scope, "") for item in reversed(self.mixins.get(name, []))]
            for definition in self.definitions.get(name, []):
                if definition.value and definition.kind != "constant":
                    written.append((definition.value, definition.scope, "::" + "::".join(name)))
            # Parents are found by lexical scope alone, which cannot go round in a circle.
            found = (self._find(*parent, lambda owner: [owner]) for parent in written)
            self._parents[name] = [parent for parent, rest in found if not rest]
        return self._parents[name]


def _by_file_name(path: str) -> Iterator[Declaration]:
    """What Zeitwerk expects of a file in which no definition can be seen."""
    if match := AUTOLOADED.search(path):
        segments = ("".join(map(str.capitalize, part.split("_"))) for part in match[1].split("/"))
        yield Declaration("::".join(segments), "class")
