"""What the paths of a workspace say about which files are named after a slice."""

import re
from fnmatch import fnmatch
from functools import cached_property
from posixpath import basename

from hexacore.audit.graph import ImportGraph
from hexacore.languages.base.codebase import ancestors, parent
from hexacore.languages.base.resolver import Slice
from hexacore.parsers.globs import gitignore_matcher
from hexacore.tasks.scaffold.clone.spellings import Spellings, words_of
from hexacore.tasks.scaffold.names import folded
from hexacore.tasks.scaffold.relocate.placement import SYNONYMS
from hexacore.workspace.projects import Project

# Words that say what a file is to its slice, and so make no other slice's name.
_ROLES = re.compile(
    r"(test|spec|it|e|unit|integration|fixture|factor(y|ie)|mock|fake|stub|helper|snap|model|entit(y|ie)|dto"
    r"|schema|type|service|use|case|usecase|handler|controller|route|router|view|api|http|json|html|request"
    r"|response|resource|serializer|validat(ion|or)|polic(y|ie)|repo|repositor(y|ie)|store|dao|mapper|module"
    r"|provider|form|page|screen|error|i|create|get|list|update|delete|feature|interface|endpoint|template"
    rf"|crud|{'|'.join(word for words in SYNONYMS.values() for word in words)})s?"
)


def is_role(name: str) -> bool:
    return all(map(_ROLES.fullmatch, words_of(name)))


class Naming:
    def __init__(self, survey: ImportGraph, project: Project, spellings: Spellings) -> None:
        self._survey, self._inventory, self._spellings = survey, survey.inventory, spellings
        self._project = project
        self.prefix = project.prefix
        self._is_test = gitignore_matcher(tuple(project.settings.tests))
        self.is_source = gitignore_matcher(tuple(project.settings.sources))

    @cached_property
    def slices(self) -> dict[str, Slice]:
        """By the layout. One without {slice} makes the whole application a slice, which counts for none."""
        inventory = self._inventory
        sample = next(filter(self.is_source, inventory.sources), "")
        frame = inventory.custom.frame if inventory.custom else None
        places = ((path, inventory.place(path, sample)) for path in inventory.files)
        return {
            path: one.slice for path, one in places if one and one.slice != frame and one.slice.name in path
        }

    @cached_property
    def slices_with_code(self) -> set[Slice]:
        return {one for path, one in self.slices.items() if not self.is_test(path)}

    def is_test(self, path: str) -> bool:
        if report := self._survey.reports.get(path):
            return report.test
        return bool(self._is_test(path.removeprefix(self.prefix)))

    def anchor(self, path: str) -> str | None:
        """The outermost part of a path that is named after the slice, and not after the application."""
        if not self._spellings.occurs_in(path):
            return None
        if (one := self.slices.get(path)) and self._spellings.is_name(one.name):
            match = self._inventory.match(path, path[path.rfind(".") :])
            if match and one.name in basename(match.slice_folder):
                return match.slice_folder
        parts = [path, *ancestors(path)][-2::-1]
        named = (one for one in parts if self._spellings.occurs_in(basename(one)))
        return next((one for one in named if one not in self._surroundings), None)

    def is_plainly_named(self, path: str) -> bool:
        """As tags/, TagController.php and test_tags.py are, and html_tag.py is not."""
        anchor = self.anchor(path) or ""
        parts = basename(anchor).split(".")
        parts = parts[:-1] if anchor == path and parts[1:] else parts
        name = " ".join(part for part in parts if not self.is_source(f"_.{part}"))
        for one in reversed(list(self._spellings.find(name))):
            name = f"{name[: one.start]} {name[one.end :]}"
        return bool(anchor) and is_role(name)

    def starts_with_name(self, path: str) -> bool:
        return any(one.start == 0 for one in self._spellings.find(basename(self.anchor(path) or "")))

    def names_a_rival(self, path: str) -> bool:
        name = "".join(words_of(basename(self.anchor(path) or "")))
        return any("".join(words).removesuffix("s") in name for words in self._rivals)

    def holds_a_namesake(self, folder: str) -> bool:
        """As the package `orders` does, whose slice is orders/orders."""
        below = (one for one in self._named_folders if one.startswith(f"{folder}/"))
        return any(
            folded(basename(one)) == folded(basename(folder)) and not self.is_test(f"{one}/_")
            for one in below
            if any(path.startswith(f"{one}/") for path in self._inventory.sources)
        )

    @cached_property
    def _named_folders(self) -> list[str]:
        return [one for one in self._inventory.folders if self._spellings.is_name(basename(one))]

    @cached_property
    def _rivals(self) -> list[list[str]]:
        """The longer names that hold this one, such as order_items beside orders."""
        names = {one.name for one in self.slices_with_code}
        is_slice = {tuple(words_of(name)) for name in names}
        holders = set(map(parent, self._named_folders))
        is_slice |= {
            tuple(words_of(basename(one))) for one in self._inventory.folders if parent(one) in holders
        }
        for path in self._inventory.sources:
            if not self.is_test(path) and path not in self.slices:
                names |= {basename(path).rpartition(".")[0], basename(parent(path))}
        longer = [words_of(name) for name in names if self._spellings.occurs_in(name)]
        found = [
            [word for word in words if not is_role(word) or self._spellings.is_name(word)] for words in longer
        ]
        return [
            words
            for words in found
            if len(words) > len(self._spellings.name.words)
            and (tuple(words) in is_slice or found.count(words) > 1)
        ]

    @cached_property
    def _surroundings(self) -> set[str]:
        """Folders that only happen to hold the name, as todo_app/ and Todo.Tests/ do around todos/."""
        inventory, is_name = self._inventory, self._spellings.is_name
        exact = self._named_folders + [
            one for one in inventory.sources if is_name(basename(one).partition(".")[0])
        ]
        markers = self._project.settings.detect.files
        named = (path for path in inventory.files if self._spellings.occurs_in(parent(path)))
        projects = {parent(path) for path in named if any(fnmatch(basename(path), one) for one in markers)}
        return {
            folder
            for folder in projects.union(*map(ancestors, exact))
            if not is_name(basename(folder)) or self.holds_a_namesake(folder)
        }
