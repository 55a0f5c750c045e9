"""The rule that reports the gates, and the checking tools' settings, which a change weakened."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from hexacore.judge.changed_file import ChangedFile, FileVersion
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.config_files import canonical_key, check_settings, config_file_of, tool_of
from hexacore.judge.config_rules import ProjectFiles, SettingChange, key_means, weakenings
from hexacore.judge.gates.comparison import GateChange
from hexacore.judge.gates.following import lists_scripts
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules.whole_files import has_older_code
from hexacore.languages import all_conventions
from hexacore.languages.base.conventions import ConfigFile, Direction, KeyTrait
from hexacore.parsers.outlines.outline import SettingEntry, Words

WAY_OUT = "Undo that and fix the code, or tell the user why the check must be narrower."
# The readers' keys for files that are one list, and have no keys of their own.
_WHOLE_FILE_KEYS = (("ignorePatterns",), ("options",))


@dataclass(eq=False)
class _Setting:
    """One key of one tool in one folder, whichever file holds it."""

    folder: str
    key: str
    file: ChangedFile
    written: Words
    """The key as `file` spells it."""
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)

    @property
    def tool(self) -> str:
        return self.key.partition(".")[0]

    @property
    def is_command(self) -> bool:
        return key_means(self.key, Direction.WEAKER_COMMAND)


def judge_settings(change: JudgedChange, findings: FindingCollector) -> None:
    """Add one finding for each file in which a setting checks less than it did."""
    view, files = change.project, change.readable
    deleted = [file.path for file in files if file.is_deleted]
    created = {file.path for file in files if file.is_new}
    files_in = cache(lambda folder: ProjectFiles(view, folder, deleted))
    weakened: dict[ChangedFile, list[tuple[_Setting, str]]] = defaultdict(list)
    gates = GateChange(change)
    for setting in _changed(_gather(view, files), files, gates):
        values = SettingChange(setting.key, setting.old, setting.new, files_in(setting.folder))
        found = [(setting, phrase) for phrase in weakenings(values)]
        if found and not _goes_with_its_project(view, setting, created):
            weakened[setting.file] += found
    for file, found in weakened.items():
        _report(findings, file, found)
    _report_gates(findings, gates)


def _changed(settings: list[_Setting], files: Sequence[ChangedFile], gates: GateChange) -> Iterator[_Setting]:
    """Yield the settings that differ, less those that only moved and those of a tool that is new here."""
    moved = _moved(settings)
    configured = {setting.tool for setting in settings if setting.old}
    for setting in settings:
        setting.new += _carried_presets(setting, files)
        is_of_new_tool = setting.tool not in configured and gates.introduces(setting.tool)
        if sorted(setting.old) != sorted(setting.new) and setting not in moved and not is_of_new_tool:
            yield setting


def _carried_presets(setting: _Setting, files: Sequence[ChangedFile]) -> list[str]:
    """Return the presets of a deleted file that its tool's new file names, as a program does by importing."""
    if not (setting.file.is_deleted and key_means(setting.key, KeyTrait.PRESETS)):
        return []
    words = set()
    for file in files:
        folder, name = posixpath.split(file.path)
        if file.kind == "settings" and (folder, tool_of(name)) == (setting.folder, setting.tool):
            code = re.sub(r"(?ms)(^|\s)(//|#)[^\n]*|^\s*/\*.*?\*/", "", file.after.text)
            words |= set(re.findall(r"[a-z]+", code.lower()))
    known = words | {setting.tool, "config", "plugin"}
    return [
        preset for preset in setting.old if words and known.issuperset(re.findall(r"[a-z]+", preset.lower()))
    ]


def _report_gates(findings: FindingCollector, gates: GateChange) -> None:
    """Add one finding for each file in which a gate of CI, of a hook or of a script was weakened."""
    for file, found in gates.weakened().items():
        line = file.changed_line(*found[0].clues)
        message = f"{found[0].sentence}{and_more(len(found))}. {WAY_OUT}"
        identity = [text for weakening in found for text in weakening.identity]
        findings.add("check_config_changed", file.path, line, message, identity)


def _report(findings: FindingCollector, file: ChangedFile, found: list[tuple[_Setting, str]]) -> None:
    first, phrase = found[0]
    name = quoted(".".join(part for part in first.written if part != "top"))
    subject = file.path if first.written in _WHOLE_FILE_KEYS else name
    new_values = [value for value in first.new if value not in first.old and len(value) > 5]
    line = file.changed_line(*new_values, *first.written[-1:])
    identity: list[str] = []
    for setting, _ in found:
        identity += [*setting.written, *sorted({*setting.old} ^ {*setting.new})]
    message = f"{subject} {phrase}{and_more(len(found))}. {WAY_OUT}"
    findings.add("check_config_changed", file.path, line, message, identity)


def _gather(view: ProjectView, files: Sequence[ChangedFile]) -> list[_Setting]:
    """Return the settings in these files that affect checks, with their values on both sides."""
    settings: dict[tuple[str, str], _Setting] = {}

    def setting_of(file: ChangedFile, written: Words) -> _Setting:
        folder, key = posixpath.dirname(file.path), canonical_key(file.path, written)
        return settings.setdefault((folder, key), _Setting(folder, key, file, written))

    for file in files:
        config = config_file_of(file.path) if file.kind == "settings" else None
        if config is None or file.before.outline.problem or _starts_a_check(view, file, config):
            continue
        for entry in _entries(file, config, file.before):
            setting_of(file, entry.key).old.append(entry.value)
        for entry in _entries(file, config, file.after):
            setting = setting_of(file, entry.key)
            setting.new.append(entry.value)
            setting.file, setting.written = file, entry.key
    return list(settings.values())


def _entries(file: ChangedFile, config: ConfigFile, version: FileVersion) -> list[SettingEntry]:
    """Return a version's settings that affect checks, without the scripts that are judged as gates."""
    entries = check_settings(config, version.outline)
    if not lists_scripts(posixpath.basename(file.path)):
        return entries
    return [entry for entry in entries if entry.key[0] != "scripts" and config.format != "make"]


def _starts_a_check(view: ProjectView, file: ChangedFile, config: ConfigFile) -> bool:
    """Return whether a file is new, and sets up a check that did not run before."""
    if not file.is_new or not config.opt_in:
        return False
    folder, name = posixpath.split(file.path)
    if re.match(all_conventions().variant_files, name):
        return True
    # A file below another of its tool, or in place of one, can undo that one.
    others = view.names(folder) - {name} | (view.names("") if folder else set())
    return tool_of(name) not in map(tool_of, others)


def _moved(settings: list[_Setting]) -> set[_Setting]:
    """Return the settings that left one place and came to another with the same values."""
    left = {setting: _fingerprint(setting) for setting in settings if not setting.new}
    came = {setting: _fingerprint(setting) for setting in settings if not setting.old}
    both = set(left.values()) & set(came.values())
    return {setting for setting, fingerprint in (left | came).items() if fingerprint in both}


def _fingerprint(setting: _Setting) -> tuple[object, ...]:
    """Return what a setting keeps when it moves. Any script but `test` may change its name too."""
    may_be_renamed = setting.is_command and not setting.key.endswith(".test")
    name = "" if may_be_renamed else setting.key.rpartition(".")[2]
    excludes = key_means(setting.key, Direction.MORE_ENTRIES)
    return name, excludes, *sorted(value.lower() for value in setting.old or setting.new)


def _goes_with_its_project(view: ProjectView, setting: _Setting, created: set[str]) -> bool:
    """Return whether a setting's file came or went with a whole project, and so weakens nothing."""
    if not (setting.file.is_new or setting.file.is_deleted):
        return False
    project = re.sub(f"(^|/){all_conventions().config_folders}$", "", setting.folder)
    return not has_older_code(view, project, created)
