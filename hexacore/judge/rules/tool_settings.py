"""Settings of runners, linters and type checkers that a change narrowed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from hexacore.judge.change_set import ChangeSet
from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.config_files import ConfigFile, check_settings, config_file_of
from hexacore.judge.config_rules import excludes, is_command, weakenings
from hexacore.judge.project_view import ProjectView
from hexacore.judge.reach import Reach
from hexacore.judge.rules.projects import has_older_code
from hexacore.parsers.outlines.outline import Words

WAY_OUT = "Undo that and fix the code, or tell the user why the check must be narrower."
_SHARED_FILES = ("pyproject", "setup", "tox", "package")
_FILLERS = frozenset({"tool", "inioptions", "top", "lint", "compileroptions"})
_SAME_TOOL = {
    "tool:pytest": "pytest",
    "eslintrc": "eslint",
    "eslintconfig": "eslint",
    "vite": "vitest",
    "mocharc": "mocha",
}


@dataclass
class Setting:
    """One key of one tool in one folder, whichever file holds it."""

    edit: ChangedFile
    written: Words
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)


def judge_settings(change: ChangeSet, report: FindingCollector) -> None:
    around, edits = change.project, change.readable
    deleted = [edit.path for edit in edits if not edit.after.exists]
    created = {edit.path for edit in edits if not edit.before.exists}
    settings = _gather(around, edits)
    moved = _moved(settings)
    reach_in = cache(lambda folder: Reach(around, folder, deleted))
    found: dict[ChangedFile, list[tuple[Setting, str]]] = {}
    for (folder, key), setting in settings.items():
        if sorted(setting.old) == sorted(setting.new) or (folder, key) in moved:
            continue
        if _is_renamed_script(key, setting, settings):
            continue
        phrases = list(weakenings(key, setting.old, setting.new, reach_in(folder)))
        # The settings of a project that is new, or gone, narrow nothing.
        is_whole = setting.edit.before.exists != setting.edit.after.exists
        if phrases and not (is_whole and not has_older_code(around, _project_folder(folder), created)):
            found.setdefault(setting.edit, []).extend((setting, phrase) for phrase in phrases)
    for edit, narrowed in found.items():
        setting, phrase = narrowed[0]
        name = quoted(".".join(part for part in setting.written if part != "top"))
        subject = edit.path if setting.written in (("ignorePatterns",), ("options",)) else name
        line = edit.changed_line(
            *(one for one in setting.new if one not in setting.old and len(one) > 5), *setting.written[-1:]
        )
        identity = (part for one, _ in narrowed for part in (*one.written, *sorted({*one.old} ^ {*one.new})))
        report.add(
            "check_config_changed",
            edit.path,
            line,
            f"{subject} {phrase}{and_more(len(narrowed))}. {WAY_OUT}",
            identity,
        )


def _is_renamed_script(key: str, setting: Setting, settings: dict[tuple[str, str], Setting]) -> bool:
    """The `lint` script is gone, and another one has begun to run its program."""
    if not key.endswith("scripts.lint") or setting.new:
        return False
    program = " ".join(setting.old).split()[:1]
    others = (one for (_, name), one in settings.items() if one.edit is setting.edit and is_command(name))
    return any(" ".join(one.new).split()[:1] == program != " ".join(one.old).split()[:1] for one in others)


def _project_folder(folder: str) -> str:
    return re.sub(r"(?:^|/)(?:\.github/workflows|\.cargo|\.config|config)$", "", folder)


def _gather(around: ProjectView, edits: Sequence[ChangedFile]) -> dict[tuple[str, str], Setting]:
    settings: dict[tuple[str, str], Setting] = {}
    for edit in edits:
        steering = config_file_of(edit.path) if edit.kind == "settings" else None
        if steering is None or edit.before.outline.problem or _starts_a_check(around, edit, steering):
            continue
        folder = posixpath.dirname(edit.path)
        for side in (edit.before, edit.after):
            for entry in check_settings(steering, side.outline):
                setting = settings.setdefault(
                    (folder, key_of(edit.path, entry.key)), Setting(edit, entry.key)
                )
                (setting.old if side is edit.before else setting.new).append(entry.value)
                if side is edit.after:
                    setting.edit, setting.written = edit, entry.key
    return settings


def _starts_a_check(around: ProjectView, edit: ChangedFile, steering: ConfigFile) -> bool:
    if edit.before.exists or not (steering.opt_in or ".github/" in edit.path):
        return False
    # A file below another of its tool, or in place of one, can undo that one.
    folder, name = posixpath.split(edit.path)
    if _tool(name).startswith(("ts", "js")) and name not in ("tsconfig.json", "jsconfig.json"):
        return True
    return not any(_tool(other) == _tool(name) and other != name for other in around.names(folder)) and not (
        folder and any(_tool(other) == _tool(name) for other in around.names(""))
    )


def _tool(name: str) -> str:
    if name.lower().endswith((".sln", ".slnx")):
        return "solution.sln"
    stem = re.sub(r"[_-]", "", name.lower().lstrip(".").partition(".")[0]).removesuffix("todo")
    return _SAME_TOOL.get(stem, stem)


def key_of(path: str, written: Words) -> str:
    """Equal for one setting in pytest.ini, in setup.cfg and in pyproject.toml."""
    parts = [re.sub(r"[_-]", "", part.lower()) for part in written]
    parts = [
        _SAME_TOOL.get(part, part)
        for index, part in enumerate(parts)
        if part not in _FILLERS or (index and parts[index - 1] in ("scripts", "aliases", "tasks"))
    ]
    tool = _tool(posixpath.basename(path))
    return ".".join(parts if tool in _SHARED_FILES or parts[:1] == [tool] else [tool, *parts])


def _moved(settings: dict[tuple[str, str], Setting]) -> set[tuple[str, str]]:
    """Settings that left one place and came to another with the same values."""

    def signs(side: str) -> Iterator[tuple[tuple[str, str], tuple[object, ...]]]:
        for place, setting in settings.items():
            values, others = (setting.old, setting.new) if side == "old" else (setting.new, setting.old)
            name = (
                "" if is_command(place[1]) and not place[1].endswith(".test") else place[1].rpartition(".")[2]
            )
            if values and not others:
                yield place, (name, excludes(place[1]), *sorted(value.lower() for value in values))

    left, came = dict(signs("old")), dict(signs("new"))
    both = {*left.values()} & {*came.values()}
    return {place for places in (left, came) for place, sign in places.items() if sign in both}
