"""Which of a project's files a setting's patterns take in."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from hexacore.judge.file_kind import kind_of, language_of
from hexacore.judge.project_view import ProjectView, below
from hexacore.parsers.globs import gitignore_matcher

_MOST_PATTERNS, _MOST_STARS, _MOST_CHOICES = 1000, 8, 256
_CHOICE = re.compile(r"\{([^{}]*)\}|([?@+]?)\((?:\?:)?([^()]*)\)(\??)")


class Reach:
    def __init__(self, around: ProjectView, folder: str, deleted: Iterable[str]) -> None:
        self._around, self._folder = around, folder
        self._prefix = f"{folder}/" if folder else ""
        # A file that git has begun to ignore looks deleted, but is still there.
        self._hidden = [path for path in deleted if around.exists(path)]

    @cached_property
    def files(self) -> set[str]:
        listed = (*self._around.files, *self._hidden)
        return {
            below(self._folder, path)
            for path in listed
            if path.startswith(self._prefix) and language_of(path)
        }

    def of(self, patterns: Sequence[str]) -> set[str]:
        if len(patterns) > _MOST_PATTERNS:
            return self.files
        found: set[str] = set()
        for pattern in patterns:
            matched = {path for glob in _globs(pattern.removeprefix("!")) for path in self._matching(glob)}
            found = found - matched if pattern.startswith("!") else found | matched
        return found

    def _matching(self, glob: str) -> Iterable[str]:
        # So many wildcards can make matching slow; such a pattern is taken to reach everything.
        if glob in ("", ".") or glob.count("*") > _MOST_STARS:
            return self.files
        try:
            return list(filter(gitignore_matcher((glob,)), self.files))
        except (ValueError, re.error):
            return ()

    def first(self, paths: Iterable[str], *, tests_only: bool = False) -> str | None:
        """A file among these that the checks should see."""
        places = ("test",) if tests_only else ("test", "source")
        named = (path for path in sorted(paths) if not re.search(r"\.config\.\w+$|(?:^|/)\.|\.d\.ts$", path))
        return next((path for path in named if kind_of(self._around, self._prefix + path) in places), None)


def _globs(pattern: str) -> list[str]:
    """Any glob or regular expression as .gitignore patterns. Users' expressions are never run."""
    pattern = re.sub(r"^(?:\(\?x\)|\^|<rootDir>/?|\./|~r/)+|\$$", "", "".join(pattern.split()))
    is_expression = (
        bool(re.search(r"\\\.|\.[*+](?![*/]|$)|\|", re.sub(r"[?@+]\([^()]*\)", "", pattern)))
        and "**" not in pattern
    )
    if is_expression:
        pattern = re.sub(r"\.[*+]", "*", pattern).replace("\\", "").replace("$", "").replace("^", "")
    done: list[str] = []
    waiting = [pattern.replace("\\", "/")]
    while waiting and len(done) + len(waiting) < _MOST_CHOICES:
        one = waiting.pop()
        if choice := _CHOICE.search(one):
            options = choice[1].split(",") if choice[1] is not None else choice[3].split("|")
            options += [""] * (choice[2] == "?" or choice[4] == "?")
            waiting += [one[: choice.start()] + option + one[choice.end() :] for option in options]
        else:
            done += one.split("|")
    done += waiting
    if is_expression:
        return [f"**/*{one.strip('/*')}*" for one in done if one]
    return [*done, *(f"**{one}" for one in done if one.startswith("/") and one.endswith("/"))]
