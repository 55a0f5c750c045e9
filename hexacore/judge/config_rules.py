"""Tells whether a change to one setting makes its tool check less.

A table says which direction of change does that for each key. Its rows are the `setting_keys` of each
language's `conventions`, and `COMMON_SETTING_KEYS`. This module has one comparison for each `Direction`.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hexacore.judge.collector import quoted
from hexacore.judge.commands import command_targets, command_weakenings, runs_a_check
from hexacore.judge.file_kind import is_sample, kind_of, language_of
from hexacore.judge.project_view import ProjectView, below
from hexacore.languages import all_conventions
from hexacore.languages.base.conventions import Direction, KeyTrait, SettingKey
from hexacore.parsers.globs import gitignore_matcher

_CONVENTIONS = all_conventions()
_MOST_VALUES, _LONGEST_COMMAND = 200, 10_000
_MOST_PATTERNS, _MOST_STARS, _MOST_CHOICES = 1000, 8, 256
_SWITCHES = {Direction.SWITCHED_ON, Direction.SWITCHED_OFF}
_NUMBER = re.compile(r"max|\d{1,9}(?:\.\d+)?")
_SEVERITIES = {
    **dict.fromkeys(("off", "none", "allow", "ignore", "silent", "disable", "skip"), 0),
    **dict.fromkeys(("suggestion", "info", "hint", "basic", "annotations"), 1),
    **dict.fromkeys(("warn", "warning", "standard"), 2),
    **dict.fromkeys(("error", "deny", "forbid", "strict", "enable", "max"), 3),
}
_NUMBERED_SEVERITIES = {"0": 0, "1": 2, "2": 3}
_SCRIPT_VARIANT = re.compile(r"(:(?!unit|ci)|watch|fix)[^.]*$")
_MAIN_SCRIPT = re.compile(r"\.(test|lint|typecheck|build)$")
_CHOICE = re.compile(r"\{(?P<listed>[^{}]*)\}|(?P<before>[?@+]?)\((\?:)?(?P<piped>[^()]*)\)(?P<after>\??)")


class ProjectFiles:
    """The code below the folder of a settings file, which the patterns in that file are matched against."""

    def __init__(self, view: ProjectView, folder: str, deleted: Sequence[str]) -> None:
        self._view, self._folder = view, folder
        self._prefix = f"{folder}/" if folder else ""
        self._deleted = deleted
        # A file that git has begun to ignore looks deleted, but is still there.
        self._hidden = [path for path in deleted if view.exists(path)]

    @cached_property
    def code(self) -> set[str]:
        paths = filter(language_of, (*self._view.files, *self._hidden))
        return {below(self._folder, path) for path in paths if path.startswith(self._prefix)}

    def matching(self, patterns: Sequence[str]) -> set[str]:
        """Return the code that globs or regular expressions match. One that starts with `!` takes away."""
        if len(patterns) > _MOST_PATTERNS:
            return self.code
        found: set[str] = set()
        for pattern in patterns:
            matched = {path for glob in _as_globs(pattern.removeprefix("!")) for path in self._glob(glob)}
            found = found - matched if pattern.startswith("!") else found | matched
        return found

    def was_deleted(self, entry: str) -> bool:
        """Return whether an entry, such as `path:rule`, names a file or folder from which files are gone."""
        prefix = f"{self._prefix}{entry.partition(':')[0].strip('/')}/"
        return any(f"{path}/".startswith(prefix) for path in self._deleted)

    def first_checked(self, paths: Iterable[str], *, tests_only: bool = False) -> str | None:
        """Return the first of these files that the checks should see."""
        kinds = ("test",) if tests_only else ("test", "source")
        for path in sorted(paths):
            is_exempt = re.search(rf"/\.|{_CONVENTIONS.declaration_files}", f"/{path}")
            kind = None if is_exempt else kind_of(self._view, self._prefix + path)
            if kind in kinds and (kind == "test" or not is_sample(self._prefix + path)):
                return path
        return None

    def _glob(self, glob: str) -> Iterable[str]:
        # So many wildcards can make matching slow; such a pattern is taken to match everything.
        if glob in ("", ".") or glob.count("*") > _MOST_STARS:
            return self.code
        try:
            return list(filter(gitignore_matcher((glob,)), self.code))
        except (ValueError, re.error):
            return ()


@dataclass(frozen=True)
class SettingChange:
    """The values of one key before and after a change. A key that is not set has none."""

    key: str
    """As `canonical_key` gives it."""
    old: Sequence[str]
    new: Sequence[str]
    files: ProjectFiles

    @property
    def added(self) -> list[str]:
        return sorted({*self.new} - {*self.old, ""})[:_MOST_VALUES]

    @property
    def removed(self) -> list[str]:
        return sorted({*self.old} - {*self.new, ""})[:_MOST_VALUES]

    def has(self, meaning: Direction | KeyTrait) -> bool:
        return key_means(self.key, meaning)

    def matching(self, patterns: Sequence[str]) -> set[str]:
        # With an empty alternative, a regular expression can't be taken for a glob.
        ending = "|" if self.has(KeyTrait.REGEX) else ""
        return self.files.matching([pattern + ending for pattern in patterns])


def _patterns_by_meaning(rows: Iterable[SettingKey]) -> dict[Direction | KeyTrait, re.Pattern[str]]:
    patterns = defaultdict(list)
    for _tool, pattern, meaning in rows:
        patterns[meaning].append(pattern)
    return {meaning: re.compile("|".join(choices)) for meaning, choices in patterns.items()}


_KEYS = _patterns_by_meaning(_CONVENTIONS.setting_keys)
_EXCEPTIONS = _patterns_by_meaning(_CONVENTIONS.setting_exceptions)


def key_means(key: str, meaning: Direction | KeyTrait) -> bool:
    """Return whether the settings table gives a key this direction or trait."""
    is_excepted = meaning in _EXCEPTIONS and _EXCEPTIONS[meaning].search(f".{key}")
    return bool(_KEYS[meaning].search(f".{key}")) and not is_excepted


def weakenings(change: SettingChange) -> Iterable[str]:
    """Return each way in which a setting checks less, as a phrase that follows the setting's name."""
    for direction in Direction:
        if change.has(direction) and _fits_values(direction, change):
            return _COMPARISONS[direction](change)
    return ()


def _fits_values(direction: Direction, change: SettingChange) -> bool:
    """Return whether the values are of the type that a direction compares. Many keys take several types."""
    if direction in (Direction.HARMLESS, Direction.WEAKER_COMMAND):
        return True
    values = (*change.old, *change.new)
    if {value.lower() for value in values} <= {"true", "false"}:
        return direction in _SWITCHES
    if direction is Direction.LOWER_SEVERITY:
        return bool(_severities(change.key, values))
    return direction not in _SWITCHES


def _weaker_command(change: SettingChange) -> Iterator[str]:
    old, new = (" ".join(values)[:_LONGEST_COMMAND] for values in (change.old, change.new))
    key = change.key
    if change.has(KeyTrait.OPTIONS_ONLY):
        yield from command_weakenings(old or "-", new)
        yield from _fewer_targets(change, f"- {old}", f"- {new}")
    elif not old:
        if change.has(KeyTrait.REPLACES_TASK) and not runs_a_check(new):
            yield "no longer runs a check"
    # Of the scripts, a variant such as `test:watch` is no check, and only the main ones can't be removed.
    elif runs_a_check(old) and not _SCRIPT_VARIANT.search(key) and (new or _MAIN_SCRIPT.search(key)):
        yield from command_weakenings(old, new)
        yield from _fewer_targets(change, old, new)


def _fewer_targets(change: SettingChange, old: str, new: str) -> Iterator[str]:
    files = change.files
    if "build" not in change.key and (chosen := files.matching(command_targets(new))):
        before = files.matching(command_targets(old)) or files.code
        if dropped := files.first_checked(before - chosen, tests_only=change.has(KeyTrait.RUNS_TESTS)):
            yield f"no longer takes in {dropped}"


def _switched_on(change: SettingChange) -> Iterator[str]:
    if _last_word(change.new) == "true":
        yield "was switched on"


def _switched_off(change: SettingChange) -> Iterator[str]:
    is_removed = _last_word(change.old) == "true" and not change.new
    if _last_word(change.new) == "false" or (is_removed and not change.has(KeyTrait.ON_BY_DEFAULT)):
        yield "was switched off"


def _last_word(values: Sequence[str]) -> str | None:
    return values[-1].lower() if values else None


def _lower_severity(change: SettingChange) -> Iterator[str]:
    # A rule may be set several times, for different files.
    old, new = _severities(change.key, change.old), _severities(change.key, change.new)
    strictest = max(old, default=0)
    if new.count(0) > old.count(0):
        yield "was switched off"
    elif max(new, default=1) < strictest:  # To remove a mere hint is no loss.
        yield f"was lowered to {quoted(change.new[0])}" if change.new else "was removed"
    if change.has(Direction.HIGHER_NUMBER):  # A severity with a limit, such as `["error", 100]`.
        old_limits, new_limits = (
            [value for value in values if not _severities(change.key, [value])]
            for values in (change.old, change.new)
        )
        yield from _laxer_number(replace(change, old=old_limits, new=new_limits))


def _severities(key: str, values: Iterable[str]) -> list[int]:
    """Return the rank of each value that is a severity. A rule's own key may give it as a number."""
    _, is_rule, rule = key.partition("rules.")
    numbered = _NUMBERED_SEVERITIES if is_rule and "." not in rule else {}
    ranks = (numbered.get(value, _SEVERITIES.get(value.lower().rpartition(":")[2])) for value in values)
    return [rank for rank in ranks if rank is not None]


def _warnings_ignored(change: SettingChange) -> Iterator[str]:
    if "error" in change.old:
        yield from (f"gained {quoted(value)}" for value in change.added if value.startswith("ignore"))
    if "error" in change.removed:
        yield f"lost {quoted('error')}"


def _more_paths(change: SettingChange) -> Iterator[str]:
    # An empty list is read as one empty value, and leaves nothing out.
    old, new = (change.matching(list(filter(None, values))) for values in (change.old, change.new))
    if hidden := change.files.first_checked(new - old):
        yield f"now leaves out {hidden}"


def _more_entries(change: SettingChange) -> Iterator[str]:
    moved = {posixpath.basename(value) for value in change.removed if change.files.was_deleted(value)}
    for value in change.added:
        if not _is_covered(value, change.old) and posixpath.basename(value) not in moved:
            yield f"gained {quoted(value)}"


def _fewer_files(change: SettingChange) -> Iterator[str]:
    if not change.new and not change.has(KeyTrait.REQUIRED):
        return
    old, new = (
        change.matching([re.sub(f"/{_CONVENTIONS.project_files}$", "", value) for value in values])
        for values in (change.old, change.new)
    )
    if not change.old and not change.has(KeyTrait.NONE_BY_DEFAULT):
        old = change.files.code
    if dropped := change.files.first_checked(old - new, tests_only=change.has(Direction.FEWER_TESTS)):
        yield f"no longer takes in {dropped}"


def _fewer_rules(change: SettingChange) -> Iterator[str]:
    if change.added and change.has(KeyTrait.PRESETS):
        return
    had_default = not change.old and change.has(KeyTrait.TEST_PREFIX)
    for rule in ["test"] if had_default else change.removed:
        if not _is_covered(rule, change.new) and not re.search(_CONVENTIONS.dispensable_rules, rule):
            yield f"lost {quoted(rule)}"


def _is_covered(code: str, others: Sequence[str]) -> bool:
    """Return whether one of `others` includes a rule's code, as `E` and `ALL` include `E501`."""
    stems = [other.lower().rstrip("*_") for other in others if other]
    return "all" in stems or any(
        code.lower().startswith(stem) and (not stem.isalpha() or not code[len(stem) :].isalpha())
        for stem in stems
    )


def _new_value(change: SettingChange) -> Iterator[str]:
    return (f"is now {quoted(value)}" for value in change.added if value not in _CONVENTIONS.default_values)


def _laxer_number(change: SettingChange) -> Iterator[str]:
    old, new = _numbers(change.old), _numbers(change.new)
    if not old:
        return
    if change.has(Direction.HIGHER_NUMBER) and new and max(new) > max(old):
        yield f"was raised from {old[max(old)]} to {new[max(new)]}"
    elif change.has(Direction.LOWER_NUMBER) and min(new, default=0) < min(old):
        if new:
            yield f"was lowered from {old[min(old)]} to {new[min(new)]}"
        elif not change.new:
            yield "was removed"


def _numbers(values: Sequence[str]) -> dict[float, str]:
    """Return the values that are numbers, each with its spelling."""
    return {99.0 if value == "max" else float(value): value for value in values if _NUMBER.fullmatch(value)}


_COMPARISONS: dict[Direction, Callable[[SettingChange], Iterable[str]]] = {
    Direction.HARMLESS: lambda _change: (),
    Direction.WEAKER_COMMAND: _weaker_command,
    Direction.SWITCHED_ON: _switched_on,
    Direction.SWITCHED_OFF: _switched_off,
    Direction.LOWER_SEVERITY: _lower_severity,
    Direction.WARNINGS_IGNORED: _warnings_ignored,
    Direction.MORE_PATHS: _more_paths,
    Direction.MORE_ENTRIES: _more_entries,
    Direction.FEWER_TESTS: _fewer_files,
    Direction.FEWER_FILES: _fewer_files,
    Direction.FEWER_RULES: _fewer_rules,
    Direction.NEW_VALUE: _new_value,
    Direction.HIGHER_NUMBER: _laxer_number,
    Direction.LOWER_NUMBER: _laxer_number,
}


def _as_globs(pattern: str) -> list[str]:
    """Return any glob or regular expression as .gitignore patterns. Users' expressions are never run."""
    prefixes = rf"\(\?x\)|\^|\./|{_CONVENTIONS.root_placeholders}/?|{_CONVENTIONS.regex_openers}"
    pattern = re.sub(rf"^(?:{prefixes})+|\$$", "", "".join(pattern.split()))
    outside_choices = re.sub(r"[?@+]\([^()]*\)", "", pattern)
    if re.search(r"\\\.|\.[*+](?![*/]|$)|\|", outside_choices) and "**" not in pattern:
        plain = re.sub(r"[\\$^]", "", re.sub(r"\.[*+]", "*", pattern))
        return [f"**/*{glob.strip('/*')}*" for glob in _expand_choices(plain) if glob]
    globs = _expand_choices(pattern.replace("\\", "/"))
    return [*globs, *(f"**{glob}" for glob in globs if glob.startswith("/") and glob.endswith("/"))]


def _expand_choices(pattern: str) -> list[str]:
    """Return a pattern once for each way to choose in its `{a,b}`, `(a|b)` and `a|b`, up to a limit."""
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) + len(waiting) < _MOST_CHOICES:
        glob = waiting.pop()
        if choice := _CHOICE.search(glob):
            options = choice["piped"].split("|") if choice["listed"] is None else choice["listed"].split(",")
            if "?" in (choice["before"], choice["after"]):
                options.append("")
            waiting += [glob[: choice.start()] + option + glob[choice.end() :] for option in options]
        else:
            done += glob.split("|")
    return done + waiting
