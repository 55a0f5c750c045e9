"""Following a change backwards through everything that uses it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from hexacore.audit.graph import ImportGraph
from hexacore.audit.impact.implicit_deps import HABITS, Habits
from hexacore.languages.base.codebase import ancestors, join, parent, reachable
from hexacore.workspace.context import Context
from hexacore.workspace.disk import read_text


@dataclass(frozen=True)
class Impact:
    files: set[str]
    """The changed files, and all that uses them."""
    everywhere: str | None
    """One of them that acts on code which doesn't import it, so that the graph is no guide."""


class ImpactGraph:
    """All code, generated and ignored files too, since a change passes through those as well."""

    def __init__(self, context: Context, survey: ImportGraph) -> None:
        self._context = context
        self.sources = survey.inventory.sources
        self.reports = survey.reports | survey.unjudged
        self._texts: dict[str, str] = {}

    def is_understood(self, path: str) -> bool:
        return path in self.reports and self.sources[path].language in HABITS

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = read_text(self._context.workspace.root / path) if path in self.reports else ""
        return self._texts[path]

    def used_by(self, starts: Iterable[str]) -> set[str]:
        """These files, and all that they are seen to use."""
        return reachable(starts, self._uses)

    def reach(self, starts: Iterable[str], changed: Collection[str], documents: Collection[str]) -> Impact:
        """What `changed` reaches of `starts` and their imports. A document reaches the code that names it."""
        users, blind = self._users(starts)
        names = [re.compile(one) for one in {one for path in documents for one in _ways_to_name(path)}]
        readers = (path for path in users if any(name.search(self.text(path)) for name in names))
        seeds = {*changed, *(path for path in readers if not self._habits(path).never_built(self.text(path)))}
        if any(path not in self.reports or not self.reports[path].test for path in changed):
            seeds.update(caller for path in blind for caller in self._callers(path, users))
        for path in changed:
            seeds.update(self._former_users(path, users))
        found = reachable(seeds, lambda node: (*users.get(node, ()), *self._borrowers(node, users)))
        files = {path for path in found if path in self.sources}
        return Impact(files, next(filter(self._acts_everywhere, sorted(files)), None))

    def _users(self, starts: Iterable[str]) -> tuple[dict[str, set[str]], set[str]]:
        """Who uses each file or folder, and the files that may use anything."""
        users: dict[str, set[str]] = {path: set() for path in starts}
        pending, blind = list(users), set()
        while pending:
            self._context.raise_if_stopped()
            node = pending.pop()
            if node in self.sources and self._habits(node).never_built(self.text(node)):
                continue
            if node in self.sources and self._is_blind(node):
                blind.add(node)
            for used in self._uses(node):
                if used not in users:
                    pending.append(used)
                users.setdefault(used, set()).add(node)
        return users, blind

    def _uses(self, node: str) -> Iterator[str]:
        if node.endswith("/"):
            yield from (path for path in self._in_folder[node.strip("/")] if not self._is_unit_test(path))
        if node not in self.reports:
            return
        habits, report = self._habits(node), self.reports[node]
        yield from (edge.target for edge in report.edges)
        if habits.folder_is_unit:
            yield from self._in_folder[parent(node)] if self._is_unit_test(node) else [f"{parent(node)}/"]
        names = habits.enclosing + (habits.enclosing_tests if self._is_test_code(node) else ())
        above = (join(folder, name) for folder in ancestors(node) for name in names)
        yield from (path for path in above if path in self.sources)
        for dotted in set(habits.names_modules.findall(self.text(node))) if habits.names_modules else ():
            yield from self._modules_named(dotted, node)

    def _modules_named(self, dotted: str, user: str) -> list[str]:
        """For `patch("shop.mail.send")`, a plug-in's name and the like."""
        parts = dotted.split(".")
        if len(parts) == 1 and not re.search(
            rf"(import_module|__import__|plugins)\b.*\b{dotted}\b", self.text(user)
        ):
            return []
        starts = (".".join(parts[:end]) for end in range(len(parts), min(2, len(parts)) - 1, -1))
        return next(filter(None, map(self._by_dotted_name.get, starts)), [])

    def _borrowers(self, node: str, users: Iterable[str]) -> list[str]:
        lends = self._habits(node).lends if node in self.sources else None
        return self._mentioning(set(map("".join, lends.findall(self.text(node)))), users) if lends else []

    def _callers(self, path: str, users: Iterable[str]) -> list[str]:
        """A helper that starts a program matters to those who call it, not to all who import its package."""
        habits, text = self._habits(path), self.text(path)
        if not text or self._has_lost_imports(path):
            return [path]
        others = [other for other in users if other != path]
        if habits.starting_fixtures and path.rpartition("/")[2] in habits.enclosing_tests:
            # If no file asks for them, a plug-in may.
            return self._mentioning(habits.starting_fixtures(text), others) or [path]
        if not habits.declares or self.reports[path].test:
            return [path]
        names = set(habits.declares.findall(text))
        return [path] if names & {"", "_", "init", "main"} else self._mentioning(names, others)

    def _mentioning(self, names: set[str], files: Iterable[str]) -> list[str]:
        patterns = [re.compile(rf"{name}(?<!\w{name})\b") for name in names]
        return [path for path in files if any(one.search(self.text(path)) for one in patterns)]

    def _former_users(self, path: str, users: Iterable[str]) -> Iterator[str]:
        """Once a file no longer declares what it is named after, references to that lead nowhere."""
        stem = _folded(path.rpartition("/")[2].partition(".")[0])
        if self._habits(path).found_by_name and not any(
            stem in _words(one.name) for one in self.reports[path].scan.facts.declarations
        ):
            for user in (user for user in users if user in self.reports):
                if any(stem in _words(one.name) for one in self.reports[user].scan.facts.references):
                    yield user

    def _is_blind(self, path: str) -> bool:
        if not self.is_understood(path):
            return True
        habits, text = self._habits(path), self.text(path)
        return bool(
            self._has_lost_imports(path)
            or habits.loads_anything(text)
            or (self._is_test_code(path) and habits.starts_programs(text))
        )

    def _has_lost_imports(self, path: str) -> bool:
        return not all(self._habits(path).imports_nothing(name) for _, name in self.reports[path].unresolved)

    def _acts_everywhere(self, path: str) -> bool:
        habits = self._habits(path)
        inner = path.removeprefix(f"{self.sources[path].project}/")
        return bool(habits.preloaded(inner) or habits.acts_everywhere(self.text(path)))

    def _is_test_code(self, path: str) -> bool:
        return self.reports[path].test or "test" in path.removeprefix(self.sources[path].project).lower()

    def _is_unit_test(self, path: str) -> bool:
        """It is in its package's folder, and no part of what others import."""
        return self._habits(path).folder_is_unit and self.sources[path].test

    def _habits(self, path: str) -> Habits:
        return HABITS.get(self.sources[path].language or "") or Habits()

    @cached_property
    def _in_folder(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self.sources:
            files[parent(path)].append(path)
        return files

    @cached_property
    def _by_dotted_name(self) -> dict[str, list[str]]:
        """Each ending of a module's path, as where the import path starts is not known here."""
        modules = defaultdict(list)
        for path in self.sources:
            if (habits := self._habits(path)).names_modules:
                folder, _, name = path.rpartition("/")
                parts = (folder if name in habits.enclosing else path.rpartition(".")[0]).split("/")
                for start in range(len(parts)):
                    modules[".".join(parts[start:])].append(path)
        return modules


def _ways_to_name(document: str) -> Iterator[str]:
    """One among the code, such as a prompt or a template, may be read by its folder or a computed name."""
    *folders, name = document.split("/")
    yield re.escape(name)
    stem, _, suffix = name.rpartition(".")
    if folders and stem and not re.search(r"(?i)(^|/)(docs?/|\.|(readme|change|licen[cs]e)[^/]*$)", document):
        yield rf"""[}}*"']\.{re.escape(suffix)}\b"""
        yield rf"""(?:["'/]|embed ){re.escape(folders[-1])}(?:/?["'\n]|/[*{{$])"""


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _words(name: str) -> list[str]:
    return re.split(r"\W+", _folded(name))
